"""A document as layers of ink, and its scan."""

from dataclasses import dataclass
from typing import Any, Self

import cv2
import numpy as np
from numpy.random import Generator

from inkproof.data.synthetic.documents.drawing import blank, log_uniform, paste, smooth_noise
from inkproof.data.synthetic.documents.pen import Writing
from inkproof.imaging.decode import Pixels


@dataclass
class Sheet:
    """A sheet of paper as separate layers of print and pen, from which the training targets follow."""

    printed: Pixels
    pen: Pixels
    coverage: Pixels  # where any pen went
    signatures: Pixels  # the number of the signature that each pixel belongs to, from 1
    count: int  # of signatures

    @classmethod
    def empty(cls, height: float, width: float) -> Self:
        """Return a blank sheet."""
        return cls.of([blank(height, width) for _ in range(4)], 0)

    @classmethod
    def of(cls, layers: list[Any], count: int) -> Self:
        """Build a sheet from its four layers and its number of signatures."""
        printed, pen, coverage, signatures = layers
        return cls(printed, pen, coverage, signatures, count)

    @property
    def layers(self) -> list[Pixels]:
        """The four layers, in the order that `of` takes them."""
        return [self.printed, self.pen, self.coverage, self.signatures]

    def write(self, writing: Writing, x: float, y: float) -> None:
        """Add handwriting with its top left corner at (x, y)."""
        paste(self.pen, writing.ink, x, y)
        paste(self.coverage, writing.coverage, x, y)

    def sign(self, writing: Writing, x: float, y: float) -> None:
        """Add handwriting, and mark it as a signature."""
        self.write(writing, x, y)
        self.count += 1
        paste(self.signatures, (writing.coverage > 30) * np.uint8(self.count), x, y)

    def skewed(self, degrees: float) -> Self:
        """Return the sheet turned by a few degrees."""
        height, width = self.printed.shape
        turn = cv2.getRotationMatrix2D((width / 2, height / 2), degrees, 1)
        layers = zip(self.layers, [cv2.INTER_LINEAR] * 3 + [cv2.INTER_NEAREST], strict=True)
        return self.of([cv2.warpAffine(layer, turn, (width, height), flags=flag) for layer, flag in layers], self.count)

    def turned(self, quarters: int) -> Self:
        """Return the sheet turned by some quarter turns."""
        return self.of([np.ascontiguousarray(np.rot90(layer, quarters)) for layer in self.layers], self.count)


def scan(rng: Generator, sheet: Sheet) -> tuple[Pixels, Pixels]:
    """Return the grey scan or photograph of a sheet, and a mask of the pixels whose darkness is the pen's."""
    blur, shape = log_uniform(rng, 0.3, 1.2), sheet.pen.shape
    printed, pen, coverage = (cv2.GaussianBlur(layer, (5, 5), blur) for layer in sheet.layers[:3])
    is_pen = (coverage > 70) | ((coverage > 2) & (pen >= printed))
    light = cv2.multiply(255 - printed, 255 - pen, scale=1 / 255).astype(np.float32)
    if rng.random() < 0.4:  # bilevel, with ragged edges and broken or clogged strokes
        palest = min(np.quantile(layer[layer > 25], 0.6) if (layer > 25).any() else 200 for layer in (pen, printed))
        cut = max(20, palest * rng.uniform(0.35, 0.95))
        ragged = cut * (1 + rng.uniform(0, 0.25) * smooth_noise(rng, shape, rng.uniform(1, 2.5))).clip(0.3)
        return (255 - light < ragged) * np.uint8(255), is_pen.view(np.uint8)

    if rng.random() < 0.6:
        light *= rng.uniform(0.7, 1) * (1 + rng.uniform(0, 0.08) * smooth_noise(rng, shape, max(shape) / 2))
        light += rng.uniform(0, 4) * smooth_noise(rng, shape, rng.uniform(1.3, 3))
    if rng.random() < 0.1:  # a shadow with an edge, or a tinted panel
        light *= 1 - rng.uniform(0.1, 0.5) * (smooth_noise(rng, shape, max(shape)) * rng.uniform(3, 200)).clip(0, 1)
    if rng.random() < 0.06:
        _lay_on_desk(rng, light)
    grey = light.clip(0, 255).astype(np.uint8)
    if rng.random() < 0.35:
        data = cv2.imencode(".jpg", grey, [cv2.IMWRITE_JPEG_QUALITY, int(rng.integers(25, 90))])[1]
        grey = np.asarray(cv2.imdecode(data, cv2.IMREAD_GRAYSCALE))
    return grey, is_pen.view(np.uint8)


def _lay_on_desk(rng: Generator, light: np.ndarray) -> None:
    """Show a grained desk beyond the paper's edges, as a photograph does."""
    size, paper = np.array(light.shape[::-1]), blank(*light.shape)
    corners = abs(np.array([(0, 0), (1, 0), (1, 1), (0, 1)]) - rng.uniform(0, 0.07, (4, 2))) * size
    cv2.fillConvexPoly(paper, corners.astype(np.int32), 1)
    grain = cv2.resize(rng.standard_normal(rng.integers(8, 200, 2).tolist(), np.float32), light.shape[::-1])
    np.copyto(light, rng.uniform(20, 180) * (1 + rng.uniform(0, 0.3) * grain), where=paper == 0)
