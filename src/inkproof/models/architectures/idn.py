"""IDN and its two baselines: Wei, Li and Hu, "Inverse Discriminative Networks for Handwritten Signature Verification",
CVPR 2019. docs/model.md lists where we depart from it.
"""

from typing import Literal

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from inkproof.config import ModelConfig
from inkproof.models.base import SignatureModel
from inkproof.models.catalog import register
from inkproof.models.streams import CHANNELS, ON_BLACK, ON_WHITE, conv_modules, difference_weights, through

KERNELS = 256
DISCRIMINATIVE, INVERSE = ON_BLACK, ON_WHITE
# The (reference, test) streams of the three pairs.
PAIRS = [(DISCRIMINATIVE, DISCRIMINATIVE), (INVERSE, DISCRIMINATIVE), (DISCRIMINATIVE, INVERSE)]


class IdnConfig(ModelConfig):
    """The settings of IDN: the published model, or one of its two baselines."""

    variant: Literal["full", "double_stream", "single_stream"] = "full"


class Merge(nn.Module):
    """The head for one pair of streams: two convolutions over their joined maps, pooling and a linear layer.

    The first convolution is a sum over the two halves of its input, so each half runs once an image, not once a pair.
    """

    def __init__(self) -> None:
        super().__init__()
        self.of_reference = nn.Conv2d(CHANNELS[-1], KERNELS, 3, padding=1)
        self.of_test = nn.Conv2d(CHANNELS[-1], KERNELS, 3, padding=1, bias=False)
        self.second = nn.Conv2d(KERNELS, KERNELS, 3, padding=1)
        self.output = nn.Linear(KERNELS, 1)
        self._start_as_a_distance()

    def forward(self, references: Tensor, tests: Tensor, reference_rows: Tensor, test_rows: Tensor) -> Tensor:
        """Return a logit for each pair of the given rows."""
        first = _picked(self.of_reference(references), reference_rows) + _picked(self.of_test(tests), test_rows)
        merged = F.max_pool2d(self.second(first.relu_()), 2).relu()
        logits: Tensor = self.output(merged.mean((2, 3)))
        return logits

    @torch.no_grad()
    def _start_as_a_distance(self) -> None:
        difference = difference_weights(KERNELS, self.of_test.weight[0].numel()).view_as(self.of_test.weight)
        self.of_reference.weight.copy_(difference)
        self.of_test.weight.copy_(-difference)
        nn.init.dirac_(self.second.weight)
        # Unrelated maps merge to about 1 in each channel, and equal ones to 0.
        self.output.weight.fill_(-8 / KERNELS)
        self.output.bias.fill_(6)


class IDN(SignatureModel):
    """The Inverse Discriminative Network. Without its inverse stream, it is the paper's Double Stream baseline."""

    embedding_size = CHANNELS[-1]

    def __init__(self, with_inverse: bool) -> None:
        super().__init__()
        self.pairs, streams = (PAIRS, 2) if with_inverse else ([(0, 0)], 1)
        self.stages = conv_modules(streams, "idn" if with_inverse else "none", DISCRIMINATIVE)
        self.map_norms = nn.ModuleList(nn.BatchNorm2d(CHANNELS[-1], affine=False) for _ in range(streams))
        self.merges = nn.ModuleList(Merge() for _ in self.pairs)

    def encode(self, ink: Tensor) -> Tensor:
        """Return (images, streams, height / 16, width / 16, 128) feature maps."""
        maps = through(self.stages, *[1 - ink, ink][-len(self.map_norms) :])
        return torch.stack(
            [norm(x.to(ink)).permute(0, 2, 3, 1) for norm, x in zip(self.map_norms, maps, strict=True)], 1
        )

    def embed(self, features: Tensor) -> Tensor:
        """Average each stream's map."""
        return features.mean((2, 3))

    def compare(self, reference: Tensor, query: Tensor) -> Tensor:
        """Return a logit for each pair of streams."""
        rows = torch.arange(reference.shape[0], device=reference.device)
        return self._merged(reference, query, rows, rows)

    def compare_rows(self, features: Tensor, references: Tensor, queries: Tensor) -> Tensor:
        """Compare pairs of rows, running each head's first convolution once for each image."""
        (references, reference_rows), (queries, query_rows) = (
            torch.unique(rows, return_inverse=True) for rows in (references, queries)
        )
        return self._merged(
            features.index_select(0, references), features.index_select(0, queries), reference_rows, query_rows
        )

    def pairs_at_once(self, features: Tensor) -> int:
        """Return how many pairs fit a CPU's cache."""
        return 256

    def _merged(self, references: Tensor, tests: Tensor, *rows: Tensor) -> Tensor:
        references, tests = (maps.permute(0, 1, 4, 2, 3) for maps in (references, tests))
        heads = zip(self.merges, self.pairs, strict=True)
        return torch.cat([merge(references[:, left], tests[:, right], *rows) for merge, (left, right) in heads], 1)


class SingleStream(SignatureModel):
    """The paper's Single Stream baseline, in which reference and query are two channels of one input."""

    embedding_size = 0

    def __init__(self) -> None:
        super().__init__()
        self.stages = conv_modules(1, "none", inputs=2)
        self.output = nn.Linear(CHANNELS[-1], 1)

    def encode(self, ink: Tensor) -> Tensor:
        """Return the images themselves, since nothing can be done before the two meet."""
        return ink

    def compare(self, reference: Tensor, query: Tensor) -> Tensor:
        """Run the whole network on each pair."""
        [maps] = through(self.stages, torch.cat([reference, query], 1))
        logits: Tensor = self.output(maps.mean((2, 3)))
        return logits

    def pairs_at_once(self, features: Tensor) -> int:
        """Return how many pairs fit a CPU's cache."""
        return 4


@register("idn", IdnConfig)
def idn(config: IdnConfig) -> SignatureModel:
    """Build the variant that the settings name."""
    return SingleStream() if config.variant == "single_stream" else IDN(with_inverse=config.variant == "full")


def _picked(maps: Tensor, rows: Tensor) -> Tensor:
    """Select rows, keeping the channels-last layout."""
    return maps.permute(0, 2, 3, 1).index_select(0, rows).permute(0, 3, 1, 2)
