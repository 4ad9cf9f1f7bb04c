"""Two synthetic signatures that a model carries, so that it notices when an upgrade would change its scores."""

import base64

import cv2
import numpy as np

from inkproof.data.handwriting import NATURAL, Hand, scan

# In logits. It is meant to admit TF32 convolutions on a GPU, which has not been measured.
TOLERANCE = 0.05


def probe_files() -> tuple[str, str]:
    """In base64. The query lies in a shadow and on a line, so that all of preprocessing is on trial."""
    rng = np.random.default_rng(0)
    hand = Hand.invent(rng)
    reference, query = (scan(hand.varied(rng, NATURAL), rng) for _ in range(2))
    query = (query * np.linspace(0.6, 1, query.shape[1])).astype(np.uint8)
    query[120:122] = 50
    first, second = (cv2.imencode(".jpg", page, [cv2.IMWRITE_JPEG_QUALITY, 70])[1] for page in (reference, query))
    return base64.b64encode(first.data).decode(), base64.b64encode(second.data).decode()
