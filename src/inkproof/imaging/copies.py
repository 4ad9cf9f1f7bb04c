"""Recognise a copy of a signature. Nobody signs twice along the same lines."""

from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

from inkproof.imaging.decode import Pixels
from inkproof.imaging.ink import resize

SKETCH, GLANCE = (48, 128), (12, 32)
FRAME_IN_SPREADS = (4.2, 5)
# Correlations of two sketches. At a glance, they say whether to look closer; aligned and sharp, they decide.
WORTH_ALIGNING, COPY = 0.7, 0.91
MIN_OVERLAP = 0.4
_STOP = (cv2.TERM_CRITERIA_COUNT | cv2.TERM_CRITERIA_EPS, 15, 5e-4)


def sketch(ink: Pixels) -> Pixels:
    """Of one size whatever the model's input, so that what counts as a copy is the same for every model.

    Enrolments store sketches, so a change here is a change of their format.
    """
    ink = resize(ink, 2 * SKETCH[0], 2 * SKETCH[1])
    # Framed by its moments, which one stray mark barely moves, and which undo any stretch or shear.
    moments = cv2.moments(ink)
    spread = np.array([[moments["mu20"], moments["mu11"]], [moments["mu11"], moments["mu02"]]]) / moments["m00"]
    size = np.array(ink.shape[::-1])
    axes = np.linalg.cholesky(spread + np.eye(2)) * FRAME_IN_SPREADS / size
    corner = np.array([moments["m10"], moments["m01"]]) / moments["m00"] - axes @ size / 2
    return resize(_warped(ink, np.column_stack([axes, corner])), *SKETCH)


def is_copy(first: Pixels, second: Pixels, thorough: bool = False) -> bool:
    """A thorough look takes a millisecond, and also finds a copy whose end was cut off."""
    if not thorough and cv2.computeECC(_glance(first), _glance(second)) < WORTH_ALIGNING:
        return False
    return likeness(first, second) >= COPY


def likeness(first: Pixels, second: Pixels) -> float:
    """The sketches' correlation where they overlap, after the affine map that undoes another crop, scale or skew."""
    warp: NDArray[Any] = np.eye(2, 3, dtype=np.float32)
    try:
        for blur, step in ((3, 4), (1, 2)):
            fixed, moved = (_blurred(image, blur)[::step, ::step].copy() for image in (first, second))
            warp[:, 2] /= step
            _, warp = cv2.findTransformECC(fixed, moved, warp, cv2.MOTION_AFFINE, _STOP)
            warp[:, 2] *= step
    except cv2.error:  # it is how OpenCV says that the two do not converge
        return 0.0
    overlap = _warped(np.ones_like(second), warp) & _inked_columns(first) & _inked_columns(_warped(second, warp))
    if overlap.mean() < MIN_OVERLAP:
        return 0.0
    return float(cv2.computeECC(_blurred(first, 0.6), _warped(_blurred(second, 0.6), warp), overlap))


def _inked_columns(image: Pixels) -> NDArray[np.bool_]:
    """From the first to the last."""
    inked = image.max(0) > image.max() // 4
    return np.asarray(np.logical_or.accumulate(inked) & np.logical_or.accumulate(inked[::-1])[::-1])


def _warped(image: NDArray[Any], sources: NDArray[Any]) -> NDArray[Any]:
    return np.asarray(cv2.warpAffine(image, sources, image.shape[::-1], flags=cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP))


def _glance(image: Pixels) -> Pixels:
    return np.asarray(cv2.resize(image, GLANCE[::-1], interpolation=cv2.INTER_AREA))


def _blurred(image: Pixels, sigma: float) -> NDArray[np.float32]:
    return np.asarray(cv2.GaussianBlur(image.astype(np.float32), (0, 0), sigma), np.float32)
