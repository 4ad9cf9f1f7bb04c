"""Pen strokes among the marks, as opposed to dust."""

import cv2
import numpy as np
from numpy.typing import NDArray

from inkproof.errors import Unsigned
from inkproof.imaging.decode import Pixels

# Marks closer than JOIN form a group. Only a group that is long and heavy enough can move the crop.
JOIN_IN_PEN_WIDTHS = 2
MIN_LENGTH_IN_PEN_WIDTHS = 5
MIN_SHARE_OF_INK = 0.015
RULED_ASPECT = 40  # no hand draws a line this straight and upright: it is a form's, or the edge of the scanner


Labels = NDArray[np.int32]
Boxes = NDArray[np.int64]  # a row for each label: left, top, width, height, area


def grown(image: Pixels, reach: int) -> Pixels:
    """Dilate an image: each pixel takes the highest value in a square of this side."""
    return np.asarray(cv2.dilate(image, np.ones((reach, reach), np.uint8)), np.uint8)


def components(mask: Pixels) -> tuple[Labels, Boxes]:
    """Label a mask's connected components, and return their boxes.

    Label 0 is the paper. OpenCV's own statistics visit the paper too, at thrice the cost.
    """
    count, labels = cv2.connectedComponents(mask)
    inked = np.flatnonzero(mask.view(bool))
    label, rows = labels.ravel()[inked].astype(np.intp), inked // mask.shape[1]
    first, last = np.full((2, count), mask.size), np.full((2, count), -1)
    for axis, places in enumerate((inked - rows * mask.shape[1], rows)):
        np.minimum.at(first[axis], label, places)
        np.maximum.at(last[axis], label, places)
    first[:, 0] = 0
    return np.asarray(labels, np.int32), np.vstack([first, last - first + 1, np.bincount(label, minlength=count)]).T


def pen_width(mask: Pixels) -> float:
    """Estimate the width of a mask's strokes, in pixels."""
    area = cv2.countNonZero(mask)
    return area / max(1, area - cv2.countNonZero(cv2.erode(mask, np.ones((2, 2), np.uint8), borderValue=(0,))))


def without_small_components(mask: Pixels, min_area: int, reach: int) -> Pixels:
    """Remove specks. Marks that meet when grown to `reach` pixels count together, as a faint stroke's pieces do."""
    count, labels = cv2.connectedComponents(grown(mask, reach))
    inked = np.flatnonzero(mask.view(bool))
    label = np.asarray(labels, np.int32).ravel()[inked]
    keep = np.bincount(label, minlength=count)[label] >= min_area
    if not keep.any():
        raise Unsigned("the image is blank but for specks")
    cleaned = np.zeros(mask.shape, np.uint8)
    cleaned.flat[inked[keep]] = 1
    return cleaned


def signature_box(mask: Pixels, flattest: float) -> tuple[slice, slice]:
    """Return the box around the pen strokes. Dots inside it stay, and dust outside it does not widen it.

    `flattest` is the greatest ratio of width to height that a stroke may have.
    """
    area, pen = cv2.countNonZero(mask), pen_width(mask)
    reach = round(JOIN_IN_PEN_WIDTHS * pen) | 1
    groups, boxes = components(grown(mask, reach))

    inked = np.flatnonzero(mask.view(bool))
    group = groups.ravel()[inked]
    width, height = boxes.T[2:4] - (reach - 1)
    weight = np.bincount(group, minlength=len(boxes))
    is_stroke = (np.maximum(width, height) >= MIN_LENGTH_IN_PEN_WIDTHS * pen) & (weight >= MIN_SHARE_OF_INK * area)
    is_stroke &= (width < flattest * height) & (height < RULED_ASPECT * width)
    if not is_stroke.any():
        raise Unsigned("the image holds dots or ruled lines, but no pen strokes")
    rows, columns = np.divmod(inked[is_stroke[group]], mask.shape[1])
    return slice(rows.min(), rows.max() + 1), slice(columns.min(), columns.max() + 1)
