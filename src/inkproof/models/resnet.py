"""The first three stages of ResNet-18 (He et al., 2016), for one channel, with the layers' usual names."""

import torch
from torch import Tensor, nn
from torch.nn import functional as F

CHANNELS = (128, 256)  # of the two maps that it returns
STRIDE = 8  # of the first


class Block(nn.Module):
    """A residual block of two convolutions."""

    def __init__(self, inputs: int, outputs: int) -> None:
        super().__init__()
        stride = outputs // inputs
        self.conv1, self.bn1 = nn.Conv2d(inputs, outputs, 3, stride, 1, bias=False), nn.BatchNorm2d(outputs)
        self.conv2, self.bn2 = nn.Conv2d(outputs, outputs, 3, 1, 1, bias=False), nn.BatchNorm2d(outputs)
        self.downsample = nn.Sequential()
        if stride > 1:
            self.downsample.extend([nn.Conv2d(inputs, outputs, 1, stride, bias=False), nn.BatchNorm2d(outputs)])

    def forward(self, x: Tensor) -> Tensor:
        """Apply the block."""
        return F.relu(self.bn2(self.conv2(self.bn1(self.conv1(x)).relu_())) + self.downsample(x), inplace=True)


class Stage(nn.Sequential):
    """A pair of residual blocks at one resolution."""

    def __init__(self, inputs: int, outputs: int) -> None:
        super().__init__(Block(inputs, outputs), Block(outputs, outputs))

    def named_maps(self, output: Tensor) -> dict[str, Tensor]:
        """Label this stage's output for the report."""
        return {"backbone": output}


class ResNet(nn.Module):
    """The stem and the first three stages of ResNet-18."""

    def __init__(self) -> None:
        super().__init__()
        # The edge filters are not trained: their gradient, at full size, would be the dearest of all.
        self.conv1 = nn.Conv2d(1, 64, 7, 2, 3, bias=False).requires_grad_(False)
        self.bn1 = nn.BatchNorm2d(64).requires_grad_(False)
        self.layer1, self.layer2, self.layer3 = Stage(64, 64), Stage(64, CHANNELS[0]), Stage(*CHANNELS)

    def forward(self, ink: Tensor) -> tuple[Tensor, Tensor]:
        """Return the maps of the second and the third stage."""
        fine = self.layer2(self.layer1(F.max_pool2d(self.bn1(self.conv1(ink)), 3, 2, 1).relu_()))
        return fine, self.layer3(fine)

    @torch.no_grad()
    def adopt(self, weights: dict[str, Tensor]) -> None:
        """Take the weights of a whole ResNet-18 for colour photographs. Ink is dark on paper, but high in our input."""
        # Summed in a fixed order, so that every machine gets the same bits.
        grey = -sum(torch.split(weights["conv1.weight"], 1, 1))
        self.load_state_dict({name: weights[name] for name in self.state_dict()} | {"conv1.weight": grey})
