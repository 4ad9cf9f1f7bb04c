"""The small U-Net behind both the stroke network and the locator."""

from itertools import pairwise
from pathlib import Path
from typing import Self

import numpy as np
import torch
from numpy.typing import NDArray
from safetensors.torch import load_file, save
from torch import Tensor, nn
from torch.nn import functional as F

from inkproof.files import replacing

WIDTHS = (16, 32, 48, 64)
Logits = NDArray[np.float32]


class UNet(nn.Module):
    """A U-Net that gives logits for each pixel, and one for the whole image. Sides must be multiples of 8 patches.

    It has no normalisation layers: Muon trains it without them, and there is then nothing to fold for speed.
    With `sees_whole`, each pixel also learns from a summary of the whole image.
    """

    def __init__(self, inputs: int, outputs: int, patch: int, sees_whole: bool = False) -> None:
        super().__init__()
        self.patch = patch
        self.stem = _convolution(inputs * patch**2, WIDTHS[0])
        self.shrink = nn.ModuleList(_convolution(fine, coarse, stride=2) for fine, coarse in pairwise(WIDTHS))
        self.encode = nn.ModuleList(_convolution(width, width) for width in WIDTHS[:-1])
        self.context = nn.ModuleList(_convolution(WIDTHS[-1], WIDTHS[-1], dilation=gap) for gap in (1, 2, 4))
        self.narrow = nn.ModuleList(nn.Conv2d(coarse, fine, 1) for fine, coarse in pairwise(WIDTHS))
        self.decode = nn.ModuleList(_convolution(width, width) for width in WIDTHS[:-1])
        self.pixel_head = nn.Conv2d(WIDTHS[0], outputs * patch**2, 1)
        self.image_head = nn.Sequential(nn.Linear(2 * WIDTHS[-1], 32), nn.ReLU(), nn.Linear(32, 1))
        self.broadcast = nn.Linear(2 * WIDTHS[-1], WIDTHS[-1]) if sees_whole else None

    def forward(self, images: Tensor) -> tuple[Tensor, Tensor]:
        """Return the pixels' logits and each image's."""
        maps = F.pixel_unshuffle(images, self.patch).contiguous(memory_format=torch.channels_last)
        maps, skips = self.stem(maps).relu_(), []
        for encode, shrink in zip(self.encode, self.shrink, strict=True):
            skips.append(encode(maps).relu_())
            maps = shrink(skips[-1]).relu_()
        for context in self.context:
            maps = maps + context(maps).relu_()
        summary = torch.cat([maps.mean((2, 3)), maps.amax((2, 3))], 1)
        if self.broadcast:
            maps = maps + self.broadcast(summary)[..., None, None]
        for narrow, decode in zip(self.narrow[::-1], self.decode[::-1], strict=True):
            maps = decode(F.interpolate(narrow(maps), scale_factor=2).add_(skips.pop())).relu_()
        return F.pixel_shuffle(self.pixel_head(maps), self.patch), self.image_head(summary)[:, 0]

    @torch.inference_mode()
    def predict(self, channels: NDArray[np.uint8]) -> tuple[Logits, float]:
        """Return the logits of one image, given as (channels, height, width) bytes."""
        pixels, whole = self(torch.from_numpy(channels)[None] / 255)
        return pixels[0].float().contiguous().numpy(), whole.item()

    def save(self, path: Path) -> None:
        """Write the weights in half precision, which keeps both networks under 1 MB together."""
        with replacing(path) as partial:
            partial.write_bytes(save({name: each.half().contiguous() for name, each in self.state_dict().items()}))

    def load(self, path: Path) -> Self:
        """Load weights from a file, and return the network ready for inference."""
        self.load_state_dict(load_file(path))
        return self.to(memory_format=torch.channels_last).eval()


def _convolution(inputs: int, outputs: int, stride: int = 1, dilation: int = 1) -> nn.Conv2d:
    return nn.Conv2d(inputs, outputs, 3, stride, padding=dilation, dilation=dilation)
