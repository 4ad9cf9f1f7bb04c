"""Two synthetic signatures that a model carries, so that it notices when an upgrade would change its scores."""

import base64

import cv2
import numpy as np

from inkproof.config import Profile
from inkproof.data.synthetic.handwriting import NATURAL, Hand, scan
from inkproof.imaging.background import darkness, marks
from inkproof.imaging.decode import Pixels, decode
from inkproof.imaging.preprocess import finds_signatures, fitted, ink_of, preprocess_decoded
from inkproof.imaging.signatures import as_signature

TOLERANCE = 0.05  # in logits
RULE = slice(120, 122)  # the rows of the line that the query lies on


def probe_files() -> tuple[str, str]:
    """Draw the probe's two files, in base64. The query lies in a shadow and on a ruled line."""
    rng = np.random.default_rng(0)
    hand = Hand.invent(rng)
    reference, query = (scan(hand.varied(rng, NATURAL), rng) for _ in range(2))
    query = (query * np.linspace(0.6, 1, query.shape[1])).astype(np.uint8)
    query[RULE] = 50
    first, second = (cv2.imencode(".jpg", page, [cv2.IMWRITE_JPEG_QUALITY, 70])[1] for page in (reference, query))
    return base64.b64encode(first.data).decode(), base64.b64encode(second.data).decode()


def probe_input(file: str, profile: Profile) -> Pixels:
    """Preprocess a probe's file without the stroke network, whose improvements must not make a stored model fail."""
    grey = decode(base64.b64decode(file))
    if not finds_signatures(profile):
        return preprocess_decoded(grey, profile)
    dark = darkness(grey)
    if len(dark) > RULE.stop + 1 and np.median(dark[RULE]) > 128:
        _erase_rule(dark)
    return fitted(ink_of(as_signature(dark, marks(dark), profile.min_component), profile), profile)


def _erase_rule(dark: Pixels) -> None:
    """Fill the line from the rows on either side, exactly as was done for the probe scores of stored models."""
    rows = range(RULE.start - 1, RULE.stop + 1)
    above, below = (np.pad(dark[row], 12) for row in (rows.start - 1, rows.stop))
    at, slants = np.arange(dark.shape[1]) + 12, np.arange(-6, 7)[:, None]
    for row, depth in zip(rows, np.arange(1, 5) / 5, strict=True):
        up, down = at - np.rint(slants * depth).astype(int), at + np.rint(slants * (1 - depth)).astype(int)
        crossing, touching = np.minimum(above[up], below[down]).max(0), (above if depth < 0.5 else below)[at]
        dark[row] = np.minimum(dark[row], np.maximum(crossing, touching))
