"""An architecture from outside the package, in one file: the correlation of two blurred signatures.

It scores well with no training and has no random weights, so tests that use it do not depend on luck.
"""

import torch
from torch import nn
from torch.nn import functional as F

from inkproof.config import ModelConfig
from inkproof.models.base import SignatureModel
from inkproof.models.catalog import register

ROWS, COLUMNS = 16, 24


class BlurConfig(ModelConfig):
    sharpness: float = 20.0


@register("blur", BlurConfig)
class Blur(SignatureModel):
    def __init__(self, config):
        super().__init__()
        self.sharpness = config.sharpness
        self.emphasis = nn.Parameter(torch.zeros(ROWS * COLUMNS))

    def encode(self, ink):
        pixels = F.interpolate(F.avg_pool2d(ink, 3, 1, 1), (ROWS, COLUMNS), mode="bilinear").flatten(1)
        return F.normalize((pixels - pixels.mean(1, keepdim=True)) * (4 * self.emphasis).exp())

    def compare(self, reference, query):
        return self.sharpness * ((reference * query).sum(1, keepdim=True) - 0.7)
