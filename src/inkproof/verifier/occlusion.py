"""Measure what drove a pair's score, by erasing each part in turn and scoring the pair again."""

import cv2
import numpy as np
from PIL import Image

from inkproof.imaging.decode import Pixels
from inkproof.models.base import SignatureModel
from inkproof.models.inference import compare_all, encode
from inkproof.scores import Scores, logit

GRID, PANEL = (4, 8), (440, 220)
FOR, AGAINST = (40, 110, 255), (255, 60, 30)


def occlusion_maps(network: SignatureModel, reference: Pixels, query: Pixels) -> Scores:
    """Return how far the pair's logit falls as each cell of GRID is erased in each image. The strongest change is 1."""
    references, queries = (encode(network, _with_each_part_erased(ink)) for ink in (reference, query))
    first, second = (
        logit(compare_all(network, *sides)).ravel() for sides in ((references, queries[:1]), (references[:1], queries))
    )
    falls = np.stack([first[0] - first[1:], second[0] - second[1:]]).reshape(2, *GRID)
    return np.asarray(falls / (abs(falls).max() or 1))


def _with_each_part_erased(ink: Pixels) -> Pixels:
    """Return the whole image, and then a copy for each erased part. A soft edge adds no ends of strokes."""
    down, across = (
        np.exp(-((np.linspace(0, cells, size) - np.arange(cells)[:, None] - 0.5) ** 4) / 0.15)
        for cells, size in zip(GRID, ink.shape, strict=True)
    )
    erasers = np.einsum("ay,bx->abyx", down, across).reshape(-1, *ink.shape)
    return np.concatenate([ink[None], np.rint(ink * (1 - erasers)).astype(np.uint8)])


def coloured(ink: Pixels, heat: Scores) -> Image.Image:
    """Draw ink over its heat map."""
    smooth = cv2.resize(heat, PANEL, interpolation=cv2.INTER_CUBIC).clip(-1, 1)[..., None]
    paper = 255 + 0.8 * abs(smooth) * (np.where(smooth > 0, FOR, AGAINST) - 255)
    return Image.fromarray((paper * (1 - cv2.resize(ink, PANEL)[..., None] / 255)).astype(np.uint8))
