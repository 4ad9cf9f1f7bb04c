"""Measures of the pen rather than of the hand. Public datasets reward them, and a bank cannot rely on them."""

import torch
from torch import Tensor
from torch.nn import functional as F

PEN_CUES = 7


def pen_cues(ink: Tensor) -> Tensor:
    """Return (images, PEN_CUES) logarithms of the strokes' width, amount and tone."""

    def total(values: Tensor) -> Tensor:
        return values.sum((1, 2, 3)) + 1e-3

    across, down = total((ink[..., 1:] - ink[..., :-1]).abs()), total((ink[:, :, 1:] - ink[:, :, :-1]).abs())
    area, cores = total(ink), F.max_pool2d(ink, 5, 1, 2)
    tone = total(ink * cores) / area
    unevenness = (total(ink * cores**2) / area - tone**2).clamp(min=0).sqrt() + 0.02
    darkest = total(ink**8) / total(ink**7)
    return torch.stack([area / across, area / down, across / down, area / tone, tone, darkest, unevenness], 1).log()
