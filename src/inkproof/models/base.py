"""The interface of every architecture: encode each image once, then compare any number of pairs."""

from abc import ABC, abstractmethod

import torch
from torch import Tensor, nn
from torch.optim.swa_utils import update_bn

from inkproof.models.texture import stroke_texture

START_BATCH = 32


class SignatureModel(nn.Module, ABC):
    """The base class of the networks. A subclass must define `encode` and `compare`."""

    embedding_size = 0  # of what `embed` returns; with 0 there is no identity loss

    @property
    def device(self) -> torch.device:
        """The device that holds the weights."""
        return next(self.parameters()).device

    @abstractmethod
    def encode(self, ink: Tensor) -> Tensor:
        """Return each image's features. The input is (images, 1, height, width), with paper 0 and ink up to 1."""

    @abstractmethod
    def compare(self, reference: Tensor, query: Tensor) -> Tensor:
        """Return (pairs, heads) logits from the features of each pair's two images. Higher is more alike."""

    def compare_rows(self, features: Tensor, references: Tensor, queries: Tensor) -> Tensor:
        """Compare pairs that name rows of `features`. A model may override it to share work between pairs."""
        # Unlike indexing, index_select sums its gradient in a fixed order on the CPU.
        return self.compare(features.index_select(0, references), features.index_select(0, queries))

    def pairs_at_once(self, features: Tensor) -> int:
        """Return how many pairs `compare` should be given at once on a CPU."""
        return 2048

    def score(self, logits: Tensor) -> Tensor:
        """Turn the heads' logits into one score from 0 to 1.

        It is their lower median, which is a majority vote at any threshold.
        """
        return logits.sort(-1).values[:, (logits.shape[1] - 1) // 2].sigmoid()

    def embed(self, features: Tensor) -> Tensor:
        """Return (images, streams, embedding_size) vectors for the identity loss."""
        return features

    def style(self, ink: Tensor, features: Tensor) -> Tensor:
        """Return one vector for each image, which tells one kind of handwriting from another.

        By default it ignores the features: a network that was trained from scratch makes strange input look ordinary.
        """
        return stroke_texture(ink)

    def load_pretrained(self, source: str) -> None:
        """Load the weights that the settings name as `backbone`. Only a network with that setting needs this."""
        raise NotImplementedError

    def portable_key(self) -> float | None:
        """Return a number that tells whether the portable thresholds were measured on such a network, if any were."""
        return None

    def logit_offset(self) -> float:
        """Return by how much training has lowered all logits, which the portable thresholds must follow."""
        return 0

    def start(self, ink: Tensor) -> None:
        """Fit whatever needs no labels to some signatures, before training."""
        update_bn(torch.split(ink, START_BATCH), self)

    def forward(self, ink: Tensor) -> Tensor:
        """Compare each image with its neighbour in the batch, which is enough to measure batch-norm statistics."""
        features = self.encode(ink)
        return self.compare(features, features.roll(1, 0))
