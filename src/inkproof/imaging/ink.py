"""Grey pixels to clean, cropped ink: 0 is paper and 255 the darkest stroke."""

import cv2
import numpy as np

from inkproof.errors import UnusableImage
from inkproof.imaging.decode import Pixels

MIN_CONTRAST = 20  # grey levels between ink and paper; Otsu splits a blank page's grain at about 5
# Marks closer than JOIN form a group. Only a group that is long and heavy enough can move the crop.
JOIN_IN_PEN_WIDTHS = 2
MIN_LENGTH_IN_PEN_WIDTHS = 5
MIN_SHARE_OF_INK = 0.015
RULED_ASPECT = 40  # no hand draws a line this straight and level: it is a form's, or the edge of the scanner


def extract_ink(grey: Pixels, min_component: int, even_tone: bool) -> Pixels:
    darkness, mask = _separate_from_paper(grey)
    mask = _without_small_components(mask, min_component)
    box = _signature_box(mask)
    darkness, mask = darkness[box], mask[box]
    if even_tone:
        darkness = _equalised(darkness, mask)
    return darkness * mask


def resize(ink: Pixels, height: int, width: int) -> Pixels:
    # An axis at a time: OpenCV averages areas only if no axis grows, and otherwise skips thin strokes.
    for size in ((width, len(ink)), (width, height)):
        shrinks = size[0] * size[1] < ink.size
        ink = np.asarray(cv2.resize(ink, size, interpolation=cv2.INTER_AREA if shrinks else cv2.INTER_LINEAR))
    return ink


def _separate_from_paper(grey: Pixels) -> tuple[Pixels, Pixels]:
    """Otsu's threshold. Ink is the rarer side, so white on black reads like black on white."""
    _, dark = cv2.threshold(grey, 0, 1, cv2.THRESH_BINARY_INV | cv2.THRESH_OTSU)
    light = 1 - dark
    dark_pixels = cv2.countNonZero(dark)
    if dark_pixels in (0, grey.size) or cv2.mean(grey, light)[0] - cv2.mean(grey, dark)[0] < MIN_CONTRAST:
        raise UnusableImage("the image is blank")
    return (255 - grey, np.asarray(dark)) if 2 * dark_pixels <= grey.size else (grey, np.asarray(light))


def _without_small_components(mask: Pixels, min_area: int) -> Pixels:
    _, labels, stats, _ = cv2.connectedComponentsWithStats(mask)
    keep = stats[:, cv2.CC_STAT_AREA] >= min_area
    keep[0] = False
    if not keep.any():
        raise UnusableImage("the image is blank but for specks")
    return np.asarray(keep.astype(np.uint8).take(np.asarray(labels, np.int32)))


def _signature_box(mask: Pixels) -> tuple[slice, slice]:
    """The box around the pen strokes. Dots inside it stay, and dust outside it does not widen it."""
    area = cv2.countNonZero(mask)
    outline = area - cv2.countNonZero(cv2.erode(mask, np.ones((2, 2), np.uint8), borderValue=(0,)))
    pen_width = area / outline
    reach = round(JOIN_IN_PEN_WIDTHS * pen_width) | 1
    _, groups, stats, _ = cv2.connectedComponentsWithStats(cv2.dilate(mask, np.ones((reach, reach), np.uint8)))

    inked = np.flatnonzero(mask.view(bool))
    group = groups.ravel()[inked]
    breadth, length = np.sort(stats[:, [cv2.CC_STAT_WIDTH, cv2.CC_STAT_HEIGHT]]).T - (reach - 1)
    weight = np.bincount(group, minlength=len(stats))
    is_stroke = (length >= MIN_LENGTH_IN_PEN_WIDTHS * pen_width) & (weight >= MIN_SHARE_OF_INK * area)
    is_stroke &= length < RULED_ASPECT * breadth
    if not is_stroke.any():
        raise UnusableImage("the image holds dots or ruled lines, but no pen strokes")
    rows, columns = np.divmod(inked[is_stroke[group]], mask.shape[1])
    return slice(rows.min(), rows.max() + 1), slice(columns.min(), columns.max() + 1)


def _equalised(darkness: Pixels, mask: Pixels) -> Pixels:
    """Replace each tone by its rank, so that pressure within a signature shows and the pen's shade does not."""
    counts = np.bincount(darkness[mask.view(bool)], minlength=256)
    rank = (counts.cumsum() - counts / 2) / counts.sum()
    return np.asarray(cv2.LUT(darkness, np.rint(128 + 127 * rank).astype(np.uint8)))
