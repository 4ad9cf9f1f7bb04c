"""Preprocessing as MSN's paper gives it (section 3.1). It keeps the canvas and the ink's tone, which can leak."""

import cv2
import numpy as np

from inkproof.errors import UnusableImage
from inkproof.imaging.decode import Pixels
from inkproof.imaging.strokes import without_small_components

HEIGHT, WIDTH = 155, 220
MIN_CONTRAST = 20  # grey levels between ink and paper; Otsu splits a blank page's grain at about 5


def extract_ink(grey: Pixels, min_component: int) -> Pixels:
    """Remove the background and specks, and resize, as the paper does. The numbers are its equations."""
    darkness, mask = _separated(grey)  # (1), (4)
    ink = darkness * without_small_components(mask, min_component, reach=1)  # (2), (3)
    return np.asarray(cv2.resize(ink, (WIDTH, HEIGHT), interpolation=cv2.INTER_LINEAR))


def _separated(grey: Pixels) -> tuple[Pixels, Pixels]:
    """Return the darkness and the ink's mask by Otsu's threshold. Ink is the rarer side, so a negative reads alike."""
    _, dark = cv2.threshold(grey, 0, 1, cv2.THRESH_BINARY_INV | cv2.THRESH_OTSU)
    light = 1 - dark
    dark_pixels = cv2.countNonZero(dark)
    if dark_pixels in (0, grey.size) or cv2.mean(grey, light)[0] - cv2.mean(grey, dark)[0] < MIN_CONTRAST:
        raise UnusableImage("the image is blank")
    return (255 - grey, np.asarray(dark)) if 2 * dark_pixels <= grey.size else (grey, np.asarray(light))
