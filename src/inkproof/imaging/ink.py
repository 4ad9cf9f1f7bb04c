"""Normalise a signature's strokes: tone, level, crop and resize. 0 is paper and 255 the darkest stroke.

This is the versioned part of preprocessing, which a model's weights depend on.
"""

import cv2
import numpy as np
from numpy.typing import ArrayLike, NDArray

from inkproof.imaging.background import marks
from inkproof.imaging.decode import Pixels
from inkproof.imaging.strokes import grown, pen_width

FINEST_PEN = 3  # pixels; finer strokes are enlarged


def normalised(dark: Pixels, mask: Pixels, even_tone: bool) -> Pixels:
    """Return the strokes within `mask`, level and cropped."""
    return _levelled(_toned(dark, mask, even_tone))


def resize(ink: Pixels, height: int, width: int) -> Pixels:
    """Stretch ink to a size without losing thin strokes."""
    # An axis at a time: OpenCV averages areas only if no axis grows, and otherwise skips thin strokes.
    for size in ((width, len(ink)), (width, height)):
        shrinks = size[0] * size[1] < ink.size
        ink = np.asarray(cv2.resize(ink, size, interpolation=cv2.INTER_AREA if shrinks else cv2.INTER_LINEAR))
    return ink


def levelling_angle(across: ArrayLike, mixed: ArrayLike, down: ArrayLike) -> NDArray[np.float64]:
    """Return the slope of ink with these second moments, in radians."""
    longer = np.maximum(across, down)
    slope = np.divide(mixed, longer)
    angle: NDArray[np.float64] = np.arctan(slope)
    return angle


def _toned(dark: Pixels, mask: Pixels, even: bool) -> Pixels:
    """Keep the ink within the mask.

    `even` keeps the strokes' outline alone: their shade and the softness of their edges describe pen and scanner.
    """
    if pen_width(mask) < FINEST_PEN:  # the grey edges hold the outline more finely than the pixels do
        near = cv2.resize(grown(mask, 3), None, fx=2, fy=2, interpolation=cv2.INTER_NEAREST)
        dark = np.asarray(cv2.resize(dark, None, fx=2, fy=2, interpolation=cv2.INTER_CUBIC) * near, np.uint8)
        mask = marks(dark, reach=7)
    return mask * (np.uint8(255) if even else dark)


def _levelled(ink: Pixels) -> Pixels:
    """Turn the ink by the slope of its own moments, so that the scan's skew drops out, and crop it."""
    moments = cv2.moments(ink)
    angle = levelling_angle(moments["mu20"], moments["mu11"], moments["mu02"])
    cos, sin = np.cos(angle), np.sin(angle)
    turn = np.array([[cos, sin], [-sin, cos]])
    contours, _ = cv2.findContours(ink, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)
    outline = np.concatenate(contours).reshape(-1, 2) @ turn.T
    size = np.ceil(np.ptp(outline, axis=0) + 1).astype(int)
    return np.asarray(cv2.warpAffine(ink, np.column_stack([turn, -outline.min(0)]), size.tolist()))
