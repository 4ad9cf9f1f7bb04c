"""The stroke network, which tells pen strokes from all else that is dark on paper."""

import math
from functools import cache
from pathlib import Path

import cv2
import numpy as np

from inkproof.imaging.background import peak_darkness
from inkproof.imaging.decode import Pixels
from inkproof.imaging.ink import resize
from inkproof.imaging.unet import Logits, UNet

WEIGHTS = Path(__file__).with_suffix(".safetensors")
# A view's size follows from the image's shape and not from its resolution. There are few sizes, because PyTorch
# compiles its convolutions afresh for each.
CLOSE_UPS = [(96, 576), (128, 448), (160, 352), (192, 288), (240, 240), (288, 192), (352, 160), (448, 128)]
PAGE_SIDE, SMALL_PAGE_SIDE, PAGE_STEP = 1024, 640, 64


def untrained() -> UNet:
    """Build the stroke network. It gives a logit of pen ink for each pixel, and one of being a whole document."""
    return UNet(inputs=1, outputs=1, patch=2)


@cache
def network() -> UNet:
    """Load the stroke network that ships in the package."""
    return untrained().load(WEIGHTS)


def segment(view: Pixels) -> tuple[Logits, bool]:
    """Return each pixel's logit of being pen ink, and whether the view shows a document."""
    [pen], document = network().predict(view[None])
    return pen, document > 0


def close_up_view(dark: Pixels) -> Pixels:
    """Resize an image to the network's input for a single signature."""
    aspect = dark.shape[1] / len(dark)
    return _view(dark, *min(CLOSE_UPS, key=lambda shape: abs(math.log(shape[1] / shape[0] / aspect))))


def page_view(dark: Pixels) -> Pixels:
    """Resize an image to the network's input for a whole page."""
    side = PAGE_SIDE if max(dark.shape) > 1.1 * SMALL_PAGE_SIDE else SMALL_PAGE_SIDE
    height, width = (PAGE_STEP * max(2, round(each * side / max(dark.shape) / PAGE_STEP)) for each in dark.shape)
    return _view(dark, height, width)


def full_contrast(dark: Pixels) -> Pixels:
    """Stretch the tones to the darkest ink, and lift the pale ones, such as a pencil's beside black print."""
    tones = np.minimum(1, np.arange(256) / peak_darkness(dark)) ** 0.7
    return np.asarray(cv2.LUT(dark, (255 * tones).astype(np.uint8)))


def _view(dark: Pixels, height: int, width: int) -> Pixels:
    return full_contrast(resize(dark, height, width))
