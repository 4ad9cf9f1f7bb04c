"""A pair's score, from 0 to 1, and its logit."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

Scores = NDArray[np.float64]


def logit(scores: Any) -> Scores:
    """Convert scores into logits, which stay finite at 0 and 1."""
    clipped = np.clip(scores, 1e-15, 1 - 1e-15)
    return np.asarray(np.log(clipped) - np.log1p(-clipped))


def sigmoid(logits: Any) -> Scores:
    """Convert logits into scores."""
    return np.asarray(np.exp(-np.logaddexp(0, -logits)))
