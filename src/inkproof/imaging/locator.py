"""The locator, which finds the signatures among a page's pen strokes."""

from functools import cache
from pathlib import Path
from typing import NamedTuple

import cv2
import numpy as np

from inkproof.imaging.decode import Pixels
from inkproof.imaging.segmentation import full_contrast, page_view, segment
from inkproof.imaging.strokes import grown
from inkproof.imaging.unet import Logits, UNet

WEIGHTS = Path(__file__).with_suffix(".safetensors")
MIN_CONFIDENCE = 0.65
# Among much print, real signatures are smaller than those that it learnt from, so such a page is enlarged.
ZOOM, MUCH_PRINT = 1.3, 4
MAX_SIGNATURES = 100  # the most that a page yields, which bounds the work on any image
INKED = 50  # of 255, in the locator's input
# In pixels of that input: how near to a core its strokes come, and how long a signature is at least.
REACH, SHORTEST = 14, 16
CORE, FAINT_CORE = 0.3, 0.12


class Located(NamedTuple):
    """A signature on a page. The masks cover the whole page, coarsely."""

    own: Pixels
    others: Pixels  # all other handwriting
    confidence: float


def untrained() -> UNet:
    """Build the locator. It marks a band along each signature's middle, called its core, and the signature's ink."""
    return UNet(inputs=2, outputs=2, patch=4, sees_whole=True)


@cache
def network() -> UNet:
    """Load the locator that ships in the package."""
    return untrained().load(WEIGHTS)


def locate(dark: Pixels) -> list[Located]:
    """Find the signatures on a page, given as its darkness. The most certain comes first."""
    view = page_view(dark)
    channels = inputs(view, segment(view)[0])
    core, signed = 1 / (1 + np.exp(-_predict(channels).clip(-20, 20)))
    written = (channels[1] > INKED).view(np.uint8)
    count, cores = cv2.connectedComponents(_bridged(core))
    if count == 1:
        return []
    owners, found = _owners(written, signed, np.asarray(cores)), []
    for number in np.argsort(-np.bincount(np.asarray(cores, int).ravel())[1:])[:MAX_SIGNATURES] + 1:
        own = owners == number
        if max(cv2.boundingRect(own.view(np.uint8))[2:]) >= SHORTEST:
            confidence = float(np.quantile(core[cores == number], 0.75) * signed[own].mean())
            found.append(Located(own.view(np.uint8), written * ~own, confidence))
    return sorted((each for each in found if each.confidence >= MIN_CONFIDENCE), key=lambda each: -each.confidence)


def _bridged(core: Logits) -> Pixels:
    """Return the cores' mask, joined along each row where the network only falters, as between a first name and a
    surname.
    """
    sure = (core > CORE).view(np.uint8)
    closed = cv2.morphologyEx(sure, cv2.MORPH_CLOSE, np.ones((1, 2 * REACH + 1), np.uint8))
    return np.asarray(sure | (closed & (core > FAINT_CORE)), np.uint8)


def _predict(channels: Pixels) -> Logits:
    printed, written = np.count_nonzero(channels > INKED, (1, 2))
    if printed < MUCH_PRINT * written:
        return network().predict(channels)[0]
    size = channels.shape[:0:-1]
    enlarged = [32 * round(ZOOM * side / 32) for side in size]
    logits, _ = network().predict(np.array([cv2.resize(channel, enlarged) for channel in channels]))
    return np.array([cv2.resize(channel, size) for channel in logits])


def _owners(written: Pixels, signed: Logits, cores: np.ndarray) -> np.ndarray:
    """Return, for each inked pixel, the number of the core whose signature it belongs to, or 0."""
    distance, seeds = cv2.distanceTransformWithLabels((cores == 0).view(np.uint8), cv2.DIST_L2, 3)
    numbers = np.zeros(seeds.max() + 1, int)
    numbers[seeds[cores > 0]] = cores[cores > 0]
    count, strokes = cv2.connectedComponents(grown(written, 2))
    inked = written.view(bool)
    stroke, nearest, belief, gap = strokes[inked], numbers[seeds[inked]], signed[inked], distance[inked]

    # A stroke goes whole to the one core that it touches. One that touches several, or a note, is divided.
    touches = np.zeros((count, cores.max() + 1), bool)
    touches[stroke[gap == 0], nearest[gap == 0]] = True
    nearest = np.where(touches.sum(1)[stroke] == 1, touches.argmax(1)[stroke], nearest)
    vote = (np.bincount(stroke, belief, count) / np.bincount(stroke, minlength=count).clip(1))[stroke]
    is_near = np.bincount(stroke, gap <= REACH, count)[stroke] > 0
    owners = np.zeros(written.shape, int)
    owners[inked] = nearest * (is_near & (vote + belief > 0.8))
    return owners


def inputs(view: Pixels, pen: Logits) -> Pixels:
    """Return the page's print and its pen strokes as two channels, at half the view's size."""
    strokes = cv2.convertScaleAbs(view * (0.5 + pen / 6).clip(0, 1))
    printed, written = (halved(each) for each in (cv2.subtract(view, strokes), strokes))
    return np.stack([printed, full_contrast(written)])


def halved(image: cv2.typing.MatLike) -> Pixels:
    """Halve an image's height and width."""
    return np.asarray(cv2.resize(image, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA))
