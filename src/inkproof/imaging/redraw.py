"""Redraw a signature as it would look turned, or written with another pen."""

from dataclasses import replace

import cv2
import numpy as np

from inkproof.imaging.background import marks, peak_darkness
from inkproof.imaging.signatures import Signature
from inkproof.imaging.strokes import grown, pen_width


def redrawn(signature: Signature, degrees: int, pen_factor: float) -> Signature:
    """Turn a signature anticlockwise, and make its strokes `pen_factor` times as broad."""
    return _turned(signature if pen_factor == 1 else _with_pen_scaled(signature, pen_factor), degrees)


def _turned(signature: Signature, degrees: int) -> Signature:
    if degrees % 90 == 0:  # this loses nothing
        dark, mask = (np.rot90(image, degrees // 90).copy() for image in (signature.dark, signature.mask))
        return replace(signature, dark=dark, mask=mask)
    height, width = signature.mask.shape
    turn = cv2.getRotationMatrix2D((0, 0), degrees, 1)
    corners = np.array([(0, 0), (width, 0), (0, height), (width, height)]) @ turn[:, :2].T
    turn[:, 2] = 2 - corners.min(0)
    size = (np.ptp(corners, axis=0) + 5).astype(int).tolist()
    dark = np.asarray(cv2.warpAffine(signature.dark * grown(signature.mask, 3), turn, size, flags=cv2.INTER_CUBIC))
    return replace(signature, dark=dark, mask=marks(dark))


def _with_pen_scaled(signature: Signature, factor: float) -> Signature:
    pen = pen_width(signature.mask)
    target = max(1.5, factor * pen)
    mask = np.pad(signature.mask, round(target))
    if factor > 1:
        inked = cv2.distanceTransform(1 - mask, cv2.DIST_L2, 5) <= (target - pen) / 2 + 0.5
    else:
        depth = cv2.distanceTransform(mask, cv2.DIST_L2, 5)
        deepest = cv2.dilate(depth, cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (round(pen) | 1,) * 2))
        inked = (depth > 0) & (depth >= np.minimum(deepest, pen / 2 + 0.5) - target / 2)
    return replace(signature, dark=inked * np.uint8(peak_darkness(signature.dark)), mask=inked.view(np.uint8))
