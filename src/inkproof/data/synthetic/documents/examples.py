"""Training examples for the stroke network and the locator, seen through the code that sees real scans."""

from collections.abc import Iterator
from typing import NamedTuple

import cv2
import numpy as np
from numpy.random import Generator

from inkproof.data.synthetic.documents.drawing import log_uniform, pick, smooth_noise
from inkproof.data.synthetic.documents.fields import signature_field
from inkproof.data.synthetic.documents.pages import LAYOUTS
from inkproof.data.synthetic.documents.sheet import Sheet, scan
from inkproof.imaging import locator
from inkproof.imaging.background import darkness, marks
from inkproof.imaging.decode import Pixels
from inkproof.imaging.ink import resize
from inkproof.imaging.segmentation import CLOSE_UPS, close_up_view, page_view
from inkproof.imaging.strokes import grown

Region = tuple[slice, slice]
FIELDS_PER_PAGE, PATCHES_PER_PAGE = 16, 5
UNKNOWN = -1.0


class Example(NamedTuple):
    """A training example for the stroke network or the locator."""

    inputs: Pixels  # (channels, height, width)
    targets: Pixels  # (outputs, height, width), where 255 is certain
    weights: Pixels  # how much each target counts
    is_document: float = UNKNOWN


def stroke_examples(rng: Generator) -> Iterator[Example]:
    """Yield an endless mix of signature fields, parts of pages and whole pages."""
    while True:
        for _ in range(FIELDS_PER_PAGE):
            zoom = log_uniform(rng, 1, 2.4)
            height, width = (int(zoom * side) for side in pick(rng, [*CLOSE_UPS[:5] * 2, *CLOSE_UPS[1:3], (288, 192)]))
            dark, pen = _scanned(rng, _turned(rng, signature_field(rng, height, width)))
            if rng.random() < 0.06:  # a thumbnail
                shrink = rng.uniform(60, 160) / max(dark.shape)
                dark, pen = (resize(each, *(1 + int(shrink * side) for side in dark.shape)) for each in (dark, pen))
            yield _close_up(dark, pen, _marked(dark), is_document=0)

        sheet = _turned(rng, pick(rng, LAYOUTS)(rng, int(rng.uniform(1000, 2000))))
        dark, pen = _scanned(rng, sheet)
        yield _close_up(dark, pen, _marked(dark), _is_document(sheet, _marked(dark)))
        for _ in range(2):
            region = _somewhere(rng, sheet, log_uniform(rng, 0.12, 0.7))
            yield _close_up(dark, pen, region, _is_document(sheet, region))
        page = _stroke_example(page_view(dark), dark, pen, UNKNOWN)
        for _ in range(PATCHES_PER_PAGE):
            rows, columns = _around(
                rng, page.weights[0] & pick(rng, [page.targets[0], page.weights[0]]), pick(rng, CLOSE_UPS[1:6])
            )
            inputs, targets, weights = (each[:, rows, columns].copy() for each in page[:3])
            yield Example(inputs, targets, weights)


def locator_examples(rng: Generator) -> Iterator[Example]:
    """Yield an endless mix of pages and large parts of them, with errors such as the stroke network makes."""
    while True:
        sheet = _turned(rng, pick(rng, LAYOUTS)(rng, int(rng.uniform(950, 1150))))
        dark, pen = _scanned(rng, sheet)
        region = _marked(dark) if rng.random() < 0.85 else _somewhere(rng, sheet, rng.uniform(0.25, 0.7))
        view = page_view(dark[region])
        truth = cv2.divide(resize(pen[region], *view.shape), resize(dark[region], *view.shape), dtype=cv2.CV_32F)
        errors = rng.uniform(0.5, 2.8) * smooth_noise(rng, view.shape, log_uniform(rng, 6, 50))
        inputs = locator.inputs(view, 13 * np.asarray(truth) - 6.5 + errors)
        core, ink = np.zeros((2, *inputs.shape[1:]), np.uint8)
        owners = cv2.resize(grown(sheet.signatures[region], 2), ink.shape[::-1], interpolation=cv2.INTER_NEAREST_EXACT)
        visible, whole = (np.bincount(each[each > 0]) for each in (sheet.signatures[region], sheet.signatures))
        for number in np.flatnonzero(visible > np.maximum(40, whole[: len(visible)] / 2)):
            if (own := owners == number).sum() > 4:
                ink[grown(own.view(np.uint8), 2) > 0] = 255
                cv2.fillConvexPoly(core, _core(np.argwhere(own)[:, ::-1]), 255)
        near_pen = grown(inputs[1], 9) // 2
        weights = np.maximum(near_pen, core // 2) + 4
        yield Example(inputs, np.stack([core, ink]), np.stack([weights, inputs[1]]))


def _core(points: np.ndarray) -> np.ndarray:
    """Return the corners of a band along the middle of a signature.

    Unlike their strokes, two signatures' cores never meet.
    """
    axes = np.linalg.eigh(np.cov(points.T))[1]
    across, along = (points @ axes).T
    (first, last), (low, high) = np.quantile(along, [0.03, 0.97]), np.quantile(across, [0.22, 0.78]) + np.array([-1, 1])
    corners = np.array([(low, first), (low, last), (high, last), (high, first)]) @ axes.T
    return np.asarray(np.rint(corners), np.int32)


def _turned(rng: Generator, sheet: Sheet) -> Sheet:
    return sheet.turned(0 if rng.random() < 0.87 else int(rng.integers(1, 4)))


def _scanned(rng: Generator, sheet: Sheet) -> tuple[Pixels, Pixels]:
    """Return the scan's darkness, and the part of it that is the pen's."""
    grey, is_pen = scan(rng, sheet)
    dark = darkness(grey)
    return dark, dark * is_pen


def _marked(dark: Pixels) -> Region:
    left, top, width, height = cv2.boundingRect(marks(dark))
    return (slice(top, top + height), slice(left, left + width)) if width else (slice(None), slice(None))


def _somewhere(rng: Generator, sheet: Sheet, share: float) -> Region:
    """Return a box such as a user might give, with sides of about this share of the sheet's."""
    side, aspect = share * max(sheet.pen.shape), log_uniform(rng, 1, 3.5)
    return _around(rng, sheet.signatures, (int(side / aspect**0.7), int(side * aspect**0.3)))


def _around(rng: Generator, mask: Pixels, shape: tuple[int, int]) -> Region:
    """Return a region of this shape, most often around a pixel of the mask."""
    inked = np.argwhere(mask[::4, ::4]) * 4
    point = inked[rng.integers(len(inked))] if len(inked) and rng.random() < 0.7 else rng.random(2) * mask.shape
    corner, last = point - rng.uniform(0.25, 0.75, 2) * shape, np.subtract(mask.shape, shape)
    inside = np.minimum(corner, last)
    top, left = np.maximum(0, inside)
    return slice(int(top), int(top) + shape[0]), slice(int(left), int(left) + shape[1])


def _is_document(sheet: Sheet, region: Region) -> float:
    """Return whether a region needs the locator: it is large, or holds much other handwriting than one signature."""
    owners = sheet.signatures[region]
    own = np.bincount(owners[owners > 0], minlength=1).max()
    other = np.count_nonzero(sheet.coverage[region] > 30) - own
    if owners.size > 0.3 * sheet.pen.size or other > 0.4 * own > 0:
        return 1
    return 0 if other <= 0.1 * own and owners.size < 0.06 * sheet.pen.size else UNKNOWN


def _close_up(dark: Pixels, pen: Pixels, region: Region, is_document: float) -> Example:
    example = _stroke_example(close_up_view(dark[region]), dark[region], pen[region], is_document)
    # The strokes of a document are marked in a larger view.
    return example._replace(weights=example.weights // 8) if is_document == 1 else example


def _stroke_example(view: Pixels, dark: Pixels, pen: Pixels, is_document: float) -> Example:
    share = np.asarray(cv2.divide(resize(pen, *view.shape), resize(dark, *view.shape), scale=255), np.uint8)
    weights = np.asarray(cv2.convertScaleAbs(view, alpha=2.5, beta=-50), np.uint8) * (
        view > 20
    )  # bare paper does not count
    return Example(view[None], share[None], weights[None], is_document)
