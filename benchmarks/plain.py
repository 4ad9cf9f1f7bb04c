"""MSN and IDN as the papers draw them and ports run them: four branches for every pair, in the default memory format.

They borrow a model's layers, and none of its forward code: the tests hold the two against each other.
"""

from typing import Any

import torch
from torch import Tensor
from torch.nn import functional as F

from inkproof.models.architectures.msn import MSN

ON_WHITE, ON_BLACK = 0, 1
BATCH = 32  # pairs


def forward(model: Any, reference: Tensor, query: Tensor) -> Tensor:
    """Two batches of ink on black -> the logits of the contrastive pairs."""
    (white_reference, black_reference), (white_query, black_query) = (_branches(model, x) for x in (reference, query))
    if isinstance(model, MSN):
        pairs = [
            (black_reference, white_query),
            (white_reference, white_query),
            (white_reference, black_query),
            (black_reference, black_query),
        ]
        return torch.cat([model.output(F.relu(model.hidden(torch.cat(pair, 1)))) for pair in pairs], 1)
    pairs = [(black_reference, black_query), (white_reference, black_query), (black_reference, white_query)]
    return torch.cat([_merged(merge, torch.cat(pair, 1)) for merge, pair in zip(model.merges, pairs, strict=True)], 1)


def learn(model: Any, optimiser: torch.optim.Optimizer, reference: Tensor, query: Tensor, is_genuine: Tensor) -> None:
    logits = forward(model.train(), reference, query)
    optimiser.zero_grad()
    torch.autograd.backward(
        F.binary_cross_entropy_with_logits(logits, is_genuine.to(logits)[:, None].expand_as(logits))
    )
    optimiser.step()


def _branches(model: Any, black: Tensor) -> tuple[Tensor, Tensor]:
    white, is_msn = 1 - black, isinstance(model, MSN)
    for index, stage in enumerate(model.stages):
        first = F.relu(stage.first.norms[ON_WHITE](stage.first.conv(white)))
        if index == 0:
            primary = first
        white = F.relu(stage.second.norms[ON_WHITE](F.max_pool2d(stage.second.conv(first), 2)))

        o = F.relu(stage.first.norms[ON_BLACK](stage.first.conv(black)))
        s = torch.sigmoid(stage.attention.spatial(F.interpolate(white, o.shape[2:])))
        m = s * o + o
        c = stage.attention.channel(F.adaptive_avg_pool2d(m, 1).flatten(1))
        if is_msn:
            c = c + stage.attention.channel(F.adaptive_max_pool2d(m, 1).flatten(1))
        attended = m * torch.sigmoid(c)[:, :, None, None]
        black = F.relu(stage.second.norms[ON_BLACK](F.max_pool2d(stage.second.conv(attended), 2)))

        if is_msn and index < len(model.guides):
            white = white + model.guides[index](F.interpolate(primary, white.shape[2:]))
    if is_msn:
        return _pooled(model, white, ON_WHITE), _pooled(model, black, ON_BLACK)
    return model.map_norms[ON_WHITE](white), model.map_norms[ON_BLACK](black)


def _pooled(msn: Any, maps: Tensor, branch: int) -> Tensor:
    vector: Tensor = msn.pooled_norms[branch](F.adaptive_avg_pool2d(maps, 1).flatten(1))
    return vector / (vector.square().mean(1, keepdim=True) + 1e-6).sqrt()


def _merged(merge: Any, joined: Tensor) -> Tensor:
    kernels = torch.cat([merge.of_reference.weight, merge.of_test.weight], 1)
    first = F.relu(F.conv2d(joined, kernels, merge.of_reference.bias, padding=1))
    logits: Tensor = merge.output(F.max_pool2d(F.relu(merge.second(first)), 2).mean((2, 3)))
    return logits
