"""inknet: describe each small cell of a signature, and ask how well every inked cell finds its like in the other."""

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from inkproof.config import Inknet
from inkproof.models.base import SignatureModel
from inkproof.models.resnet import CHANNELS, STRIDE, ResNet

DESCRIPTOR = 64
REACH = (0.5, 1.0)  # cells lie from minus this to this, down and across; a match loses their squared distance
MONOTONY_WEIGHT = 0.3
LOGITS_PER_COSINE = 36.0
MATCHES_IN_CACHE = 1 << 20


class InkNet(SignatureModel):
    embedding_size = 0

    def __init__(self, design: Inknet) -> None:
        super().__init__()
        self.backbone = ResNet()
        self.fine, self.coarse = (nn.Conv2d(channels, DESCRIPTOR, 1, bias=False) for channels in CHANNELS)
        self.norm = nn.BatchNorm2d(DESCRIPTOR, affine=False)
        self.even_odds = nn.Parameter(torch.tensor(0.45))

    def encode(self, ink: Tensor) -> Tensor:
        """(images, rows, columns, a unit descriptor and then the cell's share of the ink)."""
        fine, coarse = self.backbone(ink)
        context = F.interpolate(self.coarse(coarse).to(ink.dtype), fine.shape[2:], mode="bilinear")
        descriptors = F.normalize(self.norm(self.fine(fine) + context))
        mass = F.avg_pool2d(ink, STRIDE, ceil_mode=True) + 1e-4
        return torch.cat([descriptors, mass / mass.sum((2, 3), keepdim=True)], 1).permute(0, 2, 3, 1).contiguous()

    def compare(self, reference: Tensor, query: Tensor) -> Tensor:
        """Nothing is asked of the query alone: it counts only by how it matches the reference."""
        (first, first_ink), (second, second_ink) = _cells(reference), _cells(query)
        forth, back = best_matches(first, second, _detours(reference))
        likeness = (forth[:, None] @ first_ink + back[:, None] @ second_ink) / 2
        # A signature whose cells all look alike is easy to match by chance, so it must be matched more closely.
        monotony = (first_ink.mT @ first).square().sum(2, keepdim=True)
        return LOGITS_PER_COSINE * (likeness - MONOTONY_WEIGHT * monotony - self.even_odds).flatten(1)

    def pairs_at_once(self, features: Tensor) -> int:
        return max(1, MATCHES_IN_CACHE // features.shape[1:3].numel() ** 2)


def best_matches(first: Tensor, second: Tensor, detours: Tensor) -> tuple[Tensor, Tensor]:
    """For each cell of either image, the best cosine that a cell of the other offers, less the detour to it."""
    table = torch.baddbmm(detours, first.detach(), second.detach().mT, beta=-1)
    if not torch.is_grad_enabled():
        return table.amax(2), table.amax(1)

    # The same, with a gradient that passes through the winners alone rather than through the whole table.
    def against(own: Tensor, other: Tensor, winners: Tensor) -> Tensor:
        return (own * other.take_along_dim(winners[..., None], 1)).sum(2) - detours.gather(0, winners)

    return against(first, second, table.max(2).indices), against(second, first, table.max(1).indices)


def _cells(features: Tensor) -> tuple[Tensor, Tensor]:
    """(images, cells, descriptor) and (images, cells, share of the ink)."""
    cells = features.flatten(1, 2)
    return cells[..., :DESCRIPTOR], cells[..., DESCRIPTOR:]


def _detours(features: Tensor) -> Tensor:
    down, across = (
        torch.linspace(-reach, reach, cells, dtype=features.dtype, device=features.device)
        for reach, cells in zip(REACH, features.shape[1:3], strict=True)
    )
    rows, columns = ((places[:, None] - places).square() for places in (down, across))
    return (rows[:, None, :, None] + columns[None, :, None, :]).flatten(2).flatten(0, 1)
