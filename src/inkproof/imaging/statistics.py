"""Plain facts about a scan that say nothing of whose hand it is. If they tell the label, a model can cheat."""

import cv2
import numpy as np

from inkproof.imaging.decode import Pixels

STATISTICS = [
    "width",
    "height",
    "paper",
    "ink_mean",
    "ink_spread",
    "kept_share",
    "kept_mean",
    "kept_spread",
    "kept_peak",
]


def statistics(grey: Pixels, processed: Pixels) -> dict[str, float]:
    """Measure a scan's size and tones, before and after preprocessing."""
    counts = cv2.calcHist([grey], [0], None, [256], [0, 256]).ravel()
    paper = counts.astype(np.float64).cumsum().searchsorted(grey.size / 2)
    _, dark = cv2.threshold(grey, 0, 1, cv2.THRESH_BINARY_INV | cv2.THRESH_OTSU)
    kept = (processed > 0).view(np.uint8)
    values = [
        *grey.shape[::-1],
        paper,
        *_tone(grey, np.asarray(dark)),
        kept.mean(),
        *_tone(processed, kept),
        processed.max(),
    ]
    return {name: round(float(value), 4) for name, value in zip(STATISTICS, values, strict=True)}


def _tone(image: Pixels, mask: Pixels) -> list[float]:
    return [each.item() for each in cv2.meanStdDev(image, mask=mask)]
