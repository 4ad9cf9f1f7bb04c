"""Find printed text and barcodes: rows of small marks whose tops and bottoms line up as no hand's do."""

from collections.abc import Iterator

import cv2
import numpy as np
from numpy.typing import NDArray

from inkproof.errors import UnusableImage
from inkproof.imaging.decode import Pixels
from inkproof.imaging.strokes import Boxes, Labels, components, grown

MAX_MARKS = 1500
MAX_GLYPHS = 250  # more is a page, not the box around a signature
MIN_GLYPH_HEIGHT = 5
MIN_ROW, MIN_ALIGNED_SHARE, MAX_GLYPH_ASPECT = 4, 0.6, 1.4
# Type fills more of its bounding box than small handwriting does, so a lighter row must show more aligned glyphs.
MIN_GLYPH_FILL, FILLS, ALIGNED_GLYPHS = 0.15, (0.34, 0.45), (10, 3)
# Unless it is far smaller than the signature, or no larger than other print.
SMALL_BESIDE_TALLEST, SMALL_BESIDE_PRINT = 0.3, 1.3
MIN_PROMPT_FILL = 0.22
NOT_A_SIGNATURE = "this is a whole page, not a signature: give the `box` around the signature"


def erase_print(dark: Pixels, mask: Pixels, known: list[int]) -> list[int]:
    """Change `dark` in place, and return the height of each line erased. Letters that the pen touches stay.

    `known` are the heights of lines found before.
    """
    labels, boxes = components(mask)
    printed, lines = np.zeros(len(boxes), bool), []
    tallest = boxes[1:, cv2.CC_STAT_HEIGHT].max(initial=0)
    small = max(SMALL_BESIDE_TALLEST * tallest, SMALL_BESIDE_PRINT * min(known, default=0))
    for row in _rows_of_marks(boxes):
        if (found := _printed_along(boxes, row, small)) is not None:
            lines.append(int(boxes[row, cv2.CC_STAT_HEIGHT].max()))
            printed |= found
    printed[0] = False
    if printed.sum() > MAX_GLYPHS:
        raise UnusableImage(NOT_A_SIGNATURE)
    if lines:
        _erase_marks(dark, mask, printed, labels)
    return lines


def erase_prompt(dark: Pixels, mask: Pixels, start: tuple[float, float]) -> bool:
    """Erase the `X` or `By:` at a rule's `start`, a column and a row: too short to line up, but small and bold."""
    labels, boxes = components(mask)
    left, top, width, height, area = boxes.T
    near = (left + width <= start[0] + 2.5 * height) & (left >= start[0] - 6 * height)
    near &= abs(top + height - start[1]) <= height
    prompt = near & (area >= MIN_PROMPT_FILL * width * height) & (height >= MIN_GLYPH_HEIGHT)
    prompt[0] = False
    tallest = height[1:][~prompt[1:]].max(initial=0)
    if not prompt.any() or 0.5 < height[prompt].max() / max(1, tallest) < 2:  # it is as tall as the writing
        return False
    _erase_marks(dark, mask, prompt, labels)
    return True


def _erase_marks(dark: Pixels, mask: Pixels, chosen: NDArray[np.bool_], labels: Labels) -> None:
    """With their blurred edges, but without a pixel of any other mark."""
    glyphs = chosen.astype(np.uint8).take(labels)
    dark[grown(glyphs, 7) > mask - glyphs] = 0


def _rows_of_marks(boxes: Boxes) -> Iterator[NDArray[np.int64]]:
    """Chains of marks of like size, each beside the next."""
    _, _, width, height, area = boxes.T
    marks = 1 + np.flatnonzero(((height >= MIN_GLYPH_HEIGHT) & (area >= MIN_GLYPH_FILL * width * height))[1:])
    if len(marks) > MAX_MARKS:
        raise UnusableImage(NOT_A_SIGNATURE)
    left, top, width, height, _ = boxes[marks].T
    taller, shorter = np.maximum.outer(height, height), np.minimum.outer(height, height)
    gap = np.maximum.outer(left, left) - np.minimum.outer(left + width, left + width)
    overlap = np.minimum.outer(top + height, top + height) - np.maximum.outer(top, top)
    beside = (gap <= 2 * taller) & (overlap >= 0.6 * shorter) & (taller <= 2 * shorter)
    chain = np.arange(len(marks))
    while len(marks) and ((joined := np.where(beside, chain, len(marks)).min(1)) != chain).any():
        chain = joined[joined]
    for name in np.flatnonzero(np.bincount(chain) >= MIN_ROW):
        yield marks[chain == name]


def _printed_along(boxes: Boxes, row: NDArray[np.int64], small: float) -> NDArray[np.bool_] | None:
    """If the row is print, which of all the marks belong to it, its dots and commas included."""
    left, top, width, height, area = boxes.T
    middle, size = left + width / 2, np.median(height[row])
    fill = np.median(area[row] / (width[row] * height[row]))
    needed = MIN_ROW - 1 if size <= small else np.interp(fill, FILLS, ALIGNED_GLYPHS)
    if len(row) < needed or np.median(width[row] / height[row]) > MAX_GLYPH_ASPECT:
        return None
    x, bottom = middle[row], (top + height)[row]
    tolerance = 1 + 0.01 * size

    # The baseline is the line, a little tilted at most, on which the most marks stand.
    tilts = np.linspace(-0.1, 0.1, 2 * min(100, int(0.1 * np.ptp(x))) + 1)
    levels = bottom - tilts[:, None] * x
    anchors = levels[:, :: 1 + len(row) // 30]
    misses = abs(levels[:, None] - anchors[..., None])
    tilt, anchor = np.unravel_index(np.maximum(0, 1.5 - misses / tolerance).sum(-1).argmax(), anchors.shape)
    standing = misses[tilt, anchor] <= tolerance
    # Type has two heights, that of x and that of capitals, and a third for t.
    heights = height[row][standing]
    aligned = int(((abs(heights[:, None] - heights) <= tolerance).sum(1) >= 2).sum())
    aligned += standing.all()  # which makes up for a short word's odd height
    if aligned < max(needed, MIN_ALIGNED_SHARE * len(row)):
        return None

    tallest, baseline = heights.max(), anchors[tilt, anchor] + tilts[tilt] * middle
    within = (top >= baseline - 1.45 * tallest) & (top + height <= baseline + 0.5 * tallest)
    return np.asarray(within & (left >= left[row].min() - 2 * size) & (middle <= (left + width)[row].max() + 2 * size))
