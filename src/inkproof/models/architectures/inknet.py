"""inknet: describe each small cell of a signature, and ask how well every inked cell finds its like in the other."""

from typing import Annotated, Any, ClassVar

import torch
from pydantic import Field
from torch import Tensor, nn
from torch.nn import functional as F
from torch.optim.swa_utils import update_bn

from inkproof.config import ModelConfig
from inkproof.models.base import START_BATCH, SignatureModel
from inkproof.models.catalog import register
from inkproof.models.pretrained import BACKBONE, load_backbone
from inkproof.models.resnet import CHANNELS, STRIDE, ResNet

DESCRIPTOR = 64
REACH = (0.5, 1.0)  # cells lie from minus this to this, down and across; a match loses their squared distance
MONOTONY_WEIGHT = 0.3
LOGITS_PER_COSINE, EVEN_ODDS = 36.0, 0.45
MATCHES_IN_CACHE = 1 << 20
STRANGERS_LOGIT = -7.0  # at the start; it puts even odds about where skilled forgeries end


class InknetConfig(ModelConfig):
    """The settings of inknet. It trains gently, so that it keeps what its backbone knows."""

    train_defaults: ClassVar[dict[str, Any]] = {
        "writers_per_batch": 4,
        "genuine_per_writer": 4,
        "strangers_per_reference": 2,
        "learning_rate": 0.0005,
        "muon_learning_rate": 0.0007,
        "weight_decay": 0.0,
        "ranking_weight": 1.0,
        "augmentation": 1.5,
        "new_writers": True,
        "pen_variation": 0.65,
        "start_scale": 1.0,
    }
    max_pixels: ClassVar[int] = 256 * 512  # a batch's tables of matches grow with the square of this, to 2 GB here

    profile: str = "wide"
    backbone: Annotated[str, Field(min_length=1)] | None = BACKBONE


@register("inknet", InknetConfig)
class InkNet(SignatureModel):
    """A ResNet that describes each cell of a signature, and a matching of the cells of two signatures."""

    embedding_size = 0

    def __init__(self, config: InknetConfig) -> None:
        super().__init__()
        self.backbone = ResNet()
        self.fine, self.coarse = (nn.Conv2d(channels, DESCRIPTOR, 1, bias=False) for channels in CHANNELS)
        self.centre = nn.Parameter(torch.zeros(DESCRIPTOR, 1, 1))
        self.even_odds = nn.Parameter(torch.tensor(EVEN_ODDS))
        self.register_load_state_dict_pre_hook(_upgrade_format_4)  # type: ignore[no-untyped-call]

    def load_pretrained(self, source: str) -> None:
        """Load a ResNet-18 into the backbone."""
        load_backbone(self.backbone, source)

    def portable_key(self) -> float:
        """Return the norm of the backbone's first layer, which no training changes."""
        return float(self.backbone.conv1.weight.norm())

    def logit_offset(self) -> float:
        """Return what this network subtracts from every logit, beyond what a new one does."""
        return LOGITS_PER_COSINE * (self.even_odds.item() - EVEN_ODDS)

    @torch.no_grad()
    def start(self, ink: Tensor) -> None:
        """Make the descriptors the principal components of the backbone's maps, which keeps what the backbone knows."""
        update_bn(torch.split(ink, START_BATCH), self.backbone)
        self.eval()
        fine, coarse = (
            torch.cat(maps) for maps in zip(*map(self.backbone, torch.split(ink, START_BATCH)), strict=True)
        )
        maps = torch.cat([fine, F.interpolate(coarse, fine.shape[2:], mode="bilinear")], 1)
        cells, mass = maps.transpose(0, 1).flatten(1), _ink_mass(ink).flatten()
        covariance = torch.cov(cells, aweights=mass).double()
        # Both maps get the same total variance, and so the same say.
        gains = torch.cat([part.sum().rsqrt().expand_as(part) for part in torch.split(covariance.diag(), [*CHANNELS])])
        components = torch.linalg.eigh(gains[:, None] * covariance * gains)[1].T[-DESCRIPTOR:]
        weights = (components * gains / gains.mean()).to(cells)
        for layer, part in zip((self.fine, self.coarse), torch.split(weights, [*CHANNELS], 1), strict=True):
            layer.weight.copy_(part[..., None, None])
        self.centre.copy_((weights @ cells @ mass / mass.sum())[:, None, None])
        self.even_odds.add_((self(ink[: 2 * START_BATCH]).mean() - STRANGERS_LOGIT) / LOGITS_PER_COSINE)

    def encode(self, ink: Tensor) -> Tensor:
        """Return, for each cell of each image, a unit descriptor and its share of the ink."""
        fine, coarse = self.backbone(ink)
        context = F.interpolate(self.coarse(coarse).to(ink.dtype), fine.shape[2:], mode="bilinear")
        descriptors = F.normalize(self.fine(fine) + context - self.centre)
        mass = _ink_mass(ink)
        return torch.cat([descriptors, mass / mass.sum((2, 3), keepdim=True)], 1).permute(0, 2, 3, 1).contiguous()

    def compare(self, reference: Tensor, query: Tensor) -> Tensor:
        """Return a logit for how well each image's cells find their like in the other.

        Nothing depends on the query alone.
        """
        (first, first_ink), (second, second_ink) = _cells(reference), _cells(query)
        forth, back = best_matches(first, second, _detours(reference))
        likeness = (forth[:, None] @ first_ink + back[:, None] @ second_ink) / 2
        # A signature whose cells all look alike is easy to match by chance, so it must be matched more closely.
        monotony = (first_ink.mT @ first).square().sum(2, keepdim=True)
        return LOGITS_PER_COSINE * (likeness - MONOTONY_WEIGHT * monotony - self.even_odds).flatten(1)

    def style(self, ink: Tensor, features: Tensor) -> Tensor:
        """Return the mean descriptor of the ink."""
        descriptors, shares = _cells(features)
        return (shares.mT @ descriptors)[:, 0]

    def pairs_at_once(self, features: Tensor) -> int:
        """Return how many pairs' tables of matches fit a CPU's cache."""
        return max(1, MATCHES_IN_CACHE // features.shape[1:3].numel() ** 2)


def best_matches(first: Tensor, second: Tensor, detours: Tensor) -> tuple[Tensor, Tensor]:
    """Return, for each cell of either image, the best cosine that a cell of the other offers, less the detour to it."""
    table = torch.baddbmm(detours, first.detach(), second.detach().mT, beta=-1)
    if not torch.is_grad_enabled():
        return table.amax(2), table.amax(1)

    # The same, with a gradient that passes through the winners alone rather than through the whole table.
    def against(own: Tensor, other: Tensor, winners: Tensor) -> Tensor:
        return (own * other.take_along_dim(winners[..., None], 1)).sum(2) - detours.gather(0, winners)

    return against(first, second, table.max(2).indices), against(second, first, table.max(1).indices)


def _ink_mass(ink: Tensor) -> Tensor:
    return F.avg_pool2d(ink, STRIDE, ceil_mode=True) + 1e-4


def _upgrade_format_4(module: nn.Module, weights: dict[str, Tensor], prefix: str, *_: Any) -> None:
    """Fold the batch normalisation that model format 4 has after its projections into them and the centre."""
    if (variance := weights.pop(f"{prefix}norm.running_var", None)) is not None:
        del weights[f"{prefix}norm.num_batches_tracked"]
        scale = (variance + 1e-5).rsqrt()[:, None, None]
        weights[f"{prefix}centre"] = weights.pop(f"{prefix}norm.running_mean")[:, None, None] * scale
        for name in (f"{prefix}fine.weight", f"{prefix}coarse.weight"):
            weights[name] = weights[name] * scale[..., None]


def _cells(features: Tensor) -> tuple[Tensor, Tensor]:
    """Split features into (images, cells, descriptor) and (images, cells, share of the ink)."""
    cells = features.flatten(1, 2)
    return cells[..., :DESCRIPTOR], cells[..., DESCRIPTOR:]


def _detours(features: Tensor) -> Tensor:
    down, across = (
        torch.linspace(-reach, reach, cells, dtype=features.dtype, device=features.device)
        for reach, cells in zip(REACH, features.shape[1:3], strict=True)
    )
    rows, columns = ((places[:, None] - places).square() for places in (down, across))
    return (rows[:, None, :, None] + columns[None, :, None, :]).flatten(2).flatten(0, 1)
