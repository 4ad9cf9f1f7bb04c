"""Grey pixels to the signature alone, level and cropped: 0 is paper and 255 the darkest stroke."""

import cv2
import numpy as np

from inkproof.errors import UnusableImage
from inkproof.imaging.backdrop import erase_surroundings, without_pattern
from inkproof.imaging.decode import Pixels
from inkproof.imaging.form import signature_in
from inkproof.imaging.paper import darkness, marks
from inkproof.imaging.strokes import grown, pen_width

FINEST_PEN, BROADEST_PEN = 3, 8  # pixels; other scans are enlarged or reduced
MARGIN = 12


def extract_ink(grey: Pixels, min_component: int, even_tone: bool) -> Pixels:
    dark, mask = signature_in(*_marked_part(without_pattern(darkness(grey))), min_component)
    return _levelled(_toned(dark, mask, even_tone))


def resize(ink: Pixels, height: int, width: int) -> Pixels:
    # An axis at a time: OpenCV averages areas only if no axis grows, and otherwise skips thin strokes.
    for size in ((width, len(ink)), (width, height)):
        shrinks = size[0] * size[1] < ink.size
        ink = np.asarray(cv2.resize(ink, size, interpolation=cv2.INTER_AREA if shrinks else cv2.INTER_LINEAR))
    return ink


def _marked_part(dark: Pixels) -> tuple[Pixels, Pixels]:
    """Without the empty margins, and no finer than the pen needs. Returns the darkness and its marks."""
    mask = marks(dark)
    if erase_surroundings(dark, mask):
        mask = marks(dark)
    left, top, width, height = cv2.boundingRect(mask)
    if not width:
        raise UnusableImage("the image is blank")
    # Some margin is put back, so that a stroke's end is not taken for a line that leaves the image.
    margins = np.minimum([(top, len(mask) - top - height), (left, mask.shape[1] - left - width)], MARGIN)
    dark, mask = (image[top : top + height, left : left + width] for image in (dark, mask))
    shrink = 1 / (int(pen_width(mask) / BROADEST_PEN) + 1)
    if shrink < 1 and min(width, height) * shrink >= 32:
        dark = np.asarray(cv2.resize(dark, None, fx=shrink, fy=shrink, interpolation=cv2.INTER_AREA))
        mask = marks(dark)
    return np.pad(dark, margins), np.pad(mask, margins)


def _toned(dark: Pixels, mask: Pixels, even: bool) -> Pixels:
    """`even` keeps the strokes' outline alone: their shade and the softness of their edges describe pen and scanner."""
    if pen_width(mask) < FINEST_PEN:  # the grey edges hold the outline more finely than the pixels do
        near = cv2.resize(grown(mask, 3), None, fx=2, fy=2, interpolation=cv2.INTER_NEAREST)
        dark = np.asarray(cv2.resize(dark, None, fx=2, fy=2, interpolation=cv2.INTER_CUBIC) * near, np.uint8)
        mask = marks(dark, reach=7)
    return mask * (np.uint8(255) if even else dark)


def _levelled(ink: Pixels) -> Pixels:
    """Turn the ink by the slope of its own moments, so that the scan's skew drops out, and crop it."""
    moments = cv2.moments(ink)
    angle = np.arctan(moments["mu11"] / max(moments["mu20"], moments["mu02"]))
    turn = np.array([[np.cos(angle), np.sin(angle)], [-np.sin(angle), np.cos(angle)]])
    contours, _ = cv2.findContours(ink, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)
    outline = np.concatenate(contours).reshape(-1, 2) @ turn.T
    size = np.ceil(np.ptp(outline, axis=0) + 1).astype(int)
    return np.asarray(cv2.warpAffine(ink, np.column_stack([turn, -outline.min(0)]), size.tolist()))
