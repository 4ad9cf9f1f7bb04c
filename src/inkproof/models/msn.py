"""MSN: Xiong, Cheng, Ren and Zhang, "Attention-based multiple siamese networks with primary representation guiding for
offline signature verification", doi:10.1007/s10032-023-00455-6. Equation numbers are the paper's; docs/model.md lists
where we depart from it.

The paper draws four branches: reference and query, each original and inverse. They share their weights and the two
images meet only after global pooling, so `encode` runs one image's two branches and `compare` does the rest.
"""

from itertools import pairwise

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from inkproof.models.base import SignatureModel

CHANNELS = (32, 64, 96, 128)
HIDDEN = 512
ORIGINAL, INVERSE = 0, 1
# The four contrastive pairs, in the paper's order.
REFERENCE_BRANCHES = [INVERSE, ORIGINAL, ORIGINAL, INVERSE]
QUERY_BRANCHES = [ORIGINAL, ORIGINAL, INVERSE, INVERSE]


class Layer(nn.Module):
    """A shared 3x3 convolution. Each branch normalises on its own: one running average would fit neither."""

    def __init__(self, inputs: int, outputs: int, pool: bool) -> None:
        super().__init__()
        self.conv = nn.Conv2d(inputs, outputs, 3, padding=1, bias=False)
        self.norms = nn.ModuleList(nn.BatchNorm2d(outputs) for _ in (ORIGINAL, INVERSE))
        self.pool = pool

    def forward(self, x: Tensor, branch: int) -> Tensor:
        x = self.conv(x)
        if self.pool:  # first, so that what follows touches a quarter of the pixels
            x = F.max_pool2d(x, 2)
        return F.relu(self.norms[branch](x), inplace=True)


class MutualAttention(nn.Module):
    def __init__(self, channels: int) -> None:
        super().__init__()
        self.spatial = nn.Conv2d(channels, channels, 1)
        self.channel = nn.Linear(channels, channels)

    def forward(self, original: Tensor, inverse: Tensor) -> Tensor:
        size = inverse.shape[2:]
        # S*O + O. Pointwise operations commute with nearest upsampling, so they run on the small map.
        attended = inverse * F.interpolate(1 + self.spatial(original).sigmoid(), size)
        average, maximum = attended.mean((2, 3)), F.max_pool2d(attended, size).flatten(1)
        weights: Tensor = (self.channel(average) + self.channel(maximum)).sigmoid()  # (6)
        return attended * weights[..., None, None]


class ConvModule(nn.Module):
    def __init__(self, inputs: int, outputs: int) -> None:
        super().__init__()
        self.first = Layer(inputs, outputs, pool=False)
        self.second = Layer(outputs, outputs, pool=True)
        self.attention = MutualAttention(outputs)

    def forward(self, original: Tensor, inverse: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        """Both branches' outputs, and the original branch's first layer."""
        first = self.first(original, ORIGINAL)
        original = self.second(first, ORIGINAL)
        inverse = self.second(self.attention(original, self.first(inverse, INVERSE)), INVERSE)
        return original, inverse, first


class MSN(SignatureModel):
    embedding_size = CHANNELS[-1]

    def __init__(self) -> None:
        super().__init__()
        self.stages = nn.ModuleList(ConvModule(*channels) for channels in pairwise((1, *CHANNELS)))
        self.guides = nn.ModuleList(nn.Conv2d(CHANNELS[0], channels, 1) for channels in CHANNELS[:-1])
        self.pooled_norms = nn.ModuleList(nn.BatchNorm1d(CHANNELS[-1], affine=False) for _ in (ORIGINAL, INVERSE))
        self.hidden = nn.Linear(2 * CHANNELS[-1], HIDDEN)
        self.output = nn.Linear(HIDDEN, 1)
        self._start_head_as_a_distance()

    def encode(self, ink: Tensor) -> Tensor:
        original, inverse, primary = self.stages[0](1 - ink, ink)  # (4)
        for guide, stage in zip(self.guides, self.stages[1:], strict=True):
            original = original + guide(F.interpolate(primary, original.shape[2:]))  # (5)
            original, inverse, _ = stage(original, inverse)
        means = (x.mean((2, 3), dtype=ink.dtype) for x in (original, inverse))  # not in bf16
        pooled = [norm(mean) for norm, mean in zip(self.pooled_norms, means, strict=True)]
        return F.rms_norm(torch.stack(pooled, 1), [self.embedding_size], eps=1e-6)  # (7), normalised

    def compare(self, reference: Tensor, query: Tensor) -> Tensor:
        pairs = torch.cat([reference[:, REFERENCE_BRANCHES], query[:, QUERY_BRANCHES]], -1)
        logits: Tensor = self.output(self.hidden(pairs).relu())
        return logits.squeeze(-1)

    def score(self, logits: Tensor) -> Tensor:
        """Three of four probabilities pass a threshold exactly when the second lowest does (9)."""
        return logits.sort(-1).values[:, 1].sigmoid()

    @torch.no_grad()
    def _start_head_as_a_distance(self) -> None:
        """relu(Q(r - q)) + relu(Q(q - r)) is |Q(r - q)|. From a random start the head learns to ignore r."""
        size = self.embedding_size
        rotations = torch.cat([nn.init.orthogonal_(torch.empty(size, size)) for _ in range(HIDDEN // size // 2)])
        difference = torch.cat([rotations, -rotations], 1)
        self.hidden.weight.copy_(torch.cat([difference, -difference]))
        self.hidden.bias.zero_()
        # The logit starts as 8 - 10 * mean|Q(r - q)|: 8 for equal vectors, about -3 for unrelated ones.
        self.output.weight.fill_(-10 / len(rotations))
        self.output.bias.fill_(8)
