"""MSN as the paper draws it and ports run it: four branches for every pair.

It borrows an MSN's layers, and none of its forward code: the tests hold the two against each other.
"""

from typing import Any

import torch
from torch import Tensor
from torch.nn import functional as F

ORIGINAL, INVERSE = 0, 1


def forward(msn: Any, reference: Tensor, query: Tensor) -> Tensor:
    """Two batches of inverse images -> the logits of the four contrastive pairs."""
    original_reference, inverse_reference = two_branches(msn, reference)
    original_query, inverse_query = two_branches(msn, query)
    pairs = [
        (inverse_reference, original_query),
        (original_reference, original_query),
        (original_reference, inverse_query),
        (inverse_reference, inverse_query),
    ]
    return torch.cat([msn.output(F.relu(msn.hidden(torch.cat(pair, 1)))) for pair in pairs], 1)


def two_branches(msn: Any, inverse: Tensor) -> tuple[Tensor, Tensor]:
    original = 1 - inverse
    for index, stage in enumerate(msn.stages):
        first = F.relu(stage.first.norms[ORIGINAL](stage.first.conv(original)))
        if index == 0:
            primary = first
        original = F.relu(stage.second.norms[ORIGINAL](F.max_pool2d(stage.second.conv(first), 2)))

        o = F.relu(stage.first.norms[INVERSE](stage.first.conv(inverse)))
        s = torch.sigmoid(stage.attention.spatial(F.interpolate(original, o.shape[2:])))
        m = s * o + o
        average, maximum = F.adaptive_avg_pool2d(m, 1).flatten(1), F.adaptive_max_pool2d(m, 1).flatten(1)
        c = torch.sigmoid(stage.attention.channel(average) + stage.attention.channel(maximum))
        inverse = F.relu(stage.second.norms[INVERSE](F.max_pool2d(stage.second.conv(m * c[:, :, None, None]), 2)))

        if index < len(msn.guides):
            original = original + msn.guides[index](F.interpolate(primary, original.shape[2:]))
    return _pooled(msn, original, ORIGINAL), _pooled(msn, inverse, INVERSE)


def _pooled(msn: Any, maps: Tensor, branch: int) -> Tensor:
    vector: Tensor = msn.pooled_norms[branch](F.adaptive_avg_pool2d(maps, 1).flatten(1))
    return vector / (vector.square().mean(1, keepdim=True) + 1e-6).sqrt()
