"""Tell marks from paper, whatever its tint, lighting and polarity."""

import math

import cv2
import numpy as np

from inkproof.imaging.decode import Pixels
from inkproof.imaging.strokes import grown

MIN_CONTRAST = 24  # of 255, against the paper nearby; grain and JPEG blocks stay below it
WHITE = 250  # brighter paper counts as pure white, so that adding a white margin changes no pixel
MIN_SHARE_OF_PEAK = 0.22  # fainter marks are show-through, ringing or a cheque's background
# Lighting is measured on a copy with about this shorter side. Darkness broader than the window is shade, not ink.
LIGHTING_SIDE, LIGHTING_WINDOW = 300, 51
DEEPEST_SHADE = 0.3  # of the brightest paper; anything darker is the desk, whose grain must not be amplified


def darkness(grey: Pixels) -> Pixels:
    """Measure each pixel against the paper around it: 0 is paper, and 255 is ink that takes all of the light."""
    step = max(1, min(grey.shape) // LIGHTING_SIDE)
    if _is_light_on_dark(grey[::step, ::step]):
        grey = np.asarray(255 - grey)
    paper = _without_strokes(grey[::step, ::step])
    paper[paper >= WHITE] = 255
    on_desk = np.asarray(paper < DEEPEST_SHADE * paper.max(), np.uint8)
    # The darker neighbour counts, so that the sampling leaves no rim along a shadow's edge.
    light = cv2.resize(cv2.erode(paper * (1 - on_desk), np.ones((3, 3), np.uint8)), grey.shape[::-1])
    dark = cv2.divide(cv2.subtract(light, grey), light, scale=255)
    # The closing follows the brightest grain, so plain paper is still a little dark.
    grain = np.median(dark[::step, ::step][::3, ::3])
    return np.asarray(cv2.subtract(dark, np.full(4, grain)) if grain > 255 - WHITE else dark)


def marks(dark: Pixels, reach: int = 5) -> Pixels:
    """Return a mask of each mark within its own half-darkness outline, so pale and black ink are both sharp."""
    faintest = max(MIN_CONTRAST, math.ceil(MIN_SHARE_OF_PEAK * peak_darkness(dark)))
    return np.asarray((dark > grown(dark, reach) // 2) & (dark >= faintest)).view(np.uint8)


def peak_darkness(dark: Pixels) -> int:
    """Return the darkness that only 2 % of the inked pixels exceed."""
    counts = np.bincount(dark[dark >= MIN_CONTRAST], minlength=256)[MIN_CONTRAST:].cumsum(dtype=np.float32)
    return MIN_CONTRAST + int(counts.searchsorted(0.98 * counts[-1]))


def _without_strokes(grey: Pixels) -> Pixels:
    """Estimate the bare paper. A dark stretch along an edge is carried on beyond it, so that it counts as desk."""
    padded = np.pad(grey, LIGHTING_WINDOW, "edge")
    for image in (padded, padded.T):
        for outside in (image[:LIGHTING_WINDOW], image[-LIGHTING_WINDOW:]):
            outside[:] = _closed(outside[:1], 1, 2 * image.shape[1] // 3 | 1)
    inside = slice(LIGHTING_WINDOW, -LIGHTING_WINDOW)
    return _closed(padded, LIGHTING_WINDOW, LIGHTING_WINDOW)[inside, inside]


def _closed(grey: Pixels, height: int, width: int) -> Pixels:
    return np.asarray(cv2.morphologyEx(np.ascontiguousarray(grey), cv2.MORPH_CLOSE, np.ones((height, width), np.uint8)))


def _is_light_on_dark(grey: Pixels) -> bool:
    """Return whether the image is a negative. Ink is the long tail of the differences from the surroundings."""
    if np.median(grey[::3, ::3]) >= 128:
        return False
    detail = grey.astype(np.float32) - cv2.medianBlur(np.ascontiguousarray(grey), 21)
    return bool((detail**3).sum() > 0)
