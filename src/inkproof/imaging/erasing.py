"""Erase what the stroke network did not take for pen ink, at the scan's own resolution."""

import cv2
import numpy as np

from inkproof.imaging.background import marks
from inkproof.imaging.decode import Pixels
from inkproof.imaging.strokes import grown, pen_width
from inkproof.imaging.unet import Logits

SURE, CERTAIN = 2.5, 4.5  # logits, either way; real print mostly reaches the second, and neat handwriting does not
# Shares of the ink that is surely not a pen's. Below the first, a scan is clean and nothing is erased. Below the
# second, only whole marks are: the network's doubts about parts of strokes are then more likely its own errors.
CLEAN, CLUTTERED = 0.01, 0.04
MIN_PRINT_SHARE = 0.4  # a stretch with less of sure print is a doubtful part of a stroke, and stays
MIN_PEN_SHARE = 0.2  # a stroke with less of sure pen ink is a remnant of print
MIN_LETTERS = 4  # so many separate printed marks are text
LARGE = 0.07  # of the ink; so large a mark needs only to be likely a pen's, as a word on a stamp is


def without_solid_shapes(view: Pixels, logits: Logits) -> Logits:
    """Return the logits, with doubtful marks that are far broader than the sure strokes, such as a logo's, made sure
    print.
    """
    inked = (view > 80).view(np.uint8)
    side = max(7, round(3 * pen_width(inked & (logits > SURE)))) | 1
    solid = cv2.erode(inked & (logits < 1), np.ones((side, side), np.uint8), borderValue=(0,))
    return np.where((grown(np.asarray(solid), 3 * side) > 0) & (logits < 1), np.float32(-2 * SURE), logits)


def clutter_share(view: Pixels, logits: Logits) -> float:
    """Return the share of a view's ink that is surely not a pen's."""
    inked = logits[view > 80]
    return float(np.mean(inked < -SURE)) if inked.size else 1.0


def shows_print(view: Pixels, logits: Logits) -> bool:
    """Return whether the view really holds print, and not just a neat word or a straight stroke that resembles it."""
    inked = view > 80
    printed = inked & (logits < -SURE)
    if np.mean(logits[inked] > SURE) < MIN_PEN_SHARE or np.sum(logits[inked] < -CERTAIN) >= printed.sum() / 2:
        return True
    letters, _ = cv2.connectedComponents(_components_with(inked.view(np.uint8), logits < -2, 0.7, min_area=12))
    return letters > MIN_LETTERS or _is_a_rule(printed)


def _is_a_rule(mask: np.ndarray) -> bool:
    """Return whether the mask is one line from side to side, straighter than a hand draws."""
    rows, columns = np.nonzero(mask)
    if np.ptp(columns) < 0.75 * mask.shape[1]:
        return False
    counts = np.bincount(columns)
    at = np.flatnonzero(counts)
    middles = np.bincount(columns, rows)[at] / counts[at]
    return bool(np.median(abs(np.polyval(np.polyfit(at, middles, 1), at) - middles)) < 0.5)


def doubtful_share(view: Pixels, logits: Logits) -> float:
    """Of the ink that may be a pen's, the share that the network is unsure about."""
    inked = logits[(view > 80) & (logits > -SURE)]
    return float(np.mean(inked < 1)) if inked.size else 1.0


def pen_ink(dark: Pixels, mask: Pixels, logits: Logits, clutter: float) -> tuple[Pixels, Pixels]:
    """Return the darkness and the mask of the pen strokes alone. The logits may be at any resolution."""
    if clutter < CLEAN:
        return dark, mask
    logits = np.asarray(cv2.resize(logits, dark.shape[::-1]))
    if clutter < CLUTTERED:
        kept = mask - _components_with(mask, logits < -1, 0.7)
    else:
        # Pale ink that crosses black print must not be measured against the print's darkness.
        if (tones := dark[(logits > SURE) & mask.view(bool)]).size:
            dark = np.minimum(dark, int(np.quantile(tones, 0.9)))
        mask = marks(dark)
        rest = mask - _components_with(mask & (logits <= -1), logits < -SURE - 0.5, MIN_PRINT_SHARE)
        kept = _components_with(rest, logits > SURE, MIN_PEN_SHARE)
        if np.count_nonzero(logits[rest.view(bool)] > 1.5) >= MIN_PEN_SHARE / 2 * (area := cv2.countNonZero(rest)):
            kept |= _components_with(rest, logits > 0, 0.4, min_area=LARGE * area)
    # The strokes keep their blurred edges, except where those are another mark's.
    dark = dark * (kept | (grown(kept, 5) > grown(mask - kept, 3)))
    return dark, marks(dark) & grown(kept, 3)


def _components_with(mask: Pixels, evidence: np.ndarray, min_share: float, min_area: float = 0) -> Pixels:
    """Return the components of the mask in which at least this share of the pixels shows the evidence."""
    _, labels = cv2.connectedComponents(mask)
    inked = np.flatnonzero(mask.view(bool))
    label = np.asarray(labels, np.int32).ravel()[inked]
    areas = np.bincount(label)
    is_chosen = (np.bincount(label, evidence.ravel()[inked]) >= min_share * areas) & (areas >= min_area)
    chosen = np.zeros(mask.shape, np.uint8)
    chosen.flat[inked[is_chosen[label]]] = 1
    return chosen
