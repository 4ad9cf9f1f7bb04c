"""The convolutional streams that MSN and IDN share. Equation numbers are those of MSN's paper.

Both papers draw four streams: reference and query, each on white and on black. These share their weights and the two
images meet only at the end, so here one image runs through its two.
"""

from itertools import pairwise
from typing import Literal

import torch
from torch import Tensor, nn
from torch.nn import functional as F

AttentionKind = Literal["mutual", "idn", "none"]
CHANNELS = (32, 64, 96, 128)
ON_WHITE, ON_BLACK = 0, 1


class Layer(nn.Module):
    """A shared 3x3 convolution. Each stream normalises on its own: one running average would fit neither."""

    def __init__(self, inputs: int, outputs: int, streams: int, pool: bool) -> None:
        super().__init__()
        self.conv = nn.Conv2d(inputs, outputs, 3, padding=1, bias=False)
        self.norms = nn.ModuleList(nn.BatchNorm2d(outputs) for _ in range(streams))
        self.pool = pool

    def forward(self, x: Tensor, stream: int) -> Tensor:
        """Apply the layer with one stream's normalisation."""
        x = self.conv(x)
        if self.pool:  # first, so that what follows touches a quarter of the pixels
            x = F.max_pool2d(x, 2)
        return F.relu(self.norms[stream](x), inplace=True)


class Attention(nn.Module):
    """One stream's module output gates the other's first layer. MSN adds the maximum to IDN's average."""

    def __init__(self, channels: int, with_maximum: bool) -> None:
        super().__init__()
        self.spatial = nn.Conv2d(channels, channels, 1)
        self.channel = nn.Linear(channels, channels)
        self.with_maximum = with_maximum

    def forward(self, gate: Tensor, gated: Tensor) -> Tensor:
        """Weight the `gated` map by place and by channel."""
        size = gated.shape[2:]
        # S*O + O. Pointwise operations commute with nearest upsampling, so they run on the small map.
        attended = gated * F.interpolate(1 + self.spatial(gate).sigmoid(), size)
        weights: Tensor = self.channel(attended.mean((2, 3)))
        if self.with_maximum:
            columns = F.max_pool2d(attended, (size[0], 1))  # in one step, a GPU would give a whole map to one thread
            weights = weights + self.channel(F.max_pool2d(columns, (1, size[1])).flatten(1))  # (6)
        return attended * weights.sigmoid()[..., None, None]

    def named_maps(self, output: Tensor) -> dict[str, Tensor]:
        """Label this module's output for the report."""
        return {"attention": output}


class ConvModule(nn.Module):
    """A pair of layers for each stream, with attention between the streams."""

    def __init__(self, inputs: int, outputs: int, streams: int, attention: AttentionKind, gated: int) -> None:
        super().__init__()
        self.first = Layer(inputs, outputs, streams, pool=False)
        self.second = Layer(outputs, outputs, streams, pool=True)
        self.attention = None if attention == "none" else Attention(outputs, with_maximum=attention == "mutual")
        self.gated = gated

    def forward(self, *streams: Tensor) -> tuple[list[Tensor], list[Tensor]]:
        """Return each stream's output, and that of its first layer."""
        firsts = [self.first(x, stream) for stream, x in enumerate(streams)]
        if self.attention is None:
            return [self.second(x, stream) for stream, x in enumerate(firsts)], firsts
        gate = self.second(firsts[1 - self.gated], 1 - self.gated)
        gated = self.second(self.attention(gate, firsts[self.gated]), self.gated)
        return [gate, gated] if self.gated else [gated, gate], firsts

    def named_maps(self, output: tuple[list[Tensor], list[Tensor]]) -> dict[str, Tensor]:
        """Label each stream's output for the report."""
        return dict(zip(["stream on white", "stream on black"][-len(output[0]) :], output[0], strict=True))


def conv_modules(streams: int, attention: AttentionKind, gated: int = ON_BLACK, inputs: int = 1) -> nn.ModuleList:
    """Build the four modules that both papers use."""
    return nn.ModuleList(ConvModule(*each, streams, attention, gated) for each in pairwise((inputs, *CHANNELS)))


def through(modules: nn.ModuleList, *streams: Tensor) -> tuple[Tensor, ...]:
    """Run the streams through the modules in turn."""
    for module in modules:
        streams = tuple(module(*streams)[0])
    return streams


def difference_weights(outputs: int, inputs: int) -> Tensor:
    """Return Q above -Q, with Q orthogonal, so that a ReLU layer with these weights gives |Q(r - q)|.

    A head that starts as such a distance must look at the reference. From a random start it learns to ignore it.
    """
    rows = min(inputs, outputs // 2)
    rotations = torch.cat([nn.init.orthogonal_(torch.empty(rows, inputs)) for _ in range(outputs // 2 // rows)])
    return torch.cat([rotations, -rotations])
