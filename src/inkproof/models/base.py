"""What every architecture offers: encode each image once, then compare any number of pairs."""

from abc import ABC, abstractmethod

import torch
from torch import Tensor, nn
from torch.optim.swa_utils import update_bn

from inkproof.models.texture import stroke_texture

START_BATCH = 32


class SignatureModel(nn.Module, ABC):
    embedding_size: int  # 0 if an image alone is not described

    @property
    def device(self) -> torch.device:
        return next(self.parameters()).device

    @abstractmethod
    def encode(self, ink: Tensor) -> Tensor:
        """(images, 1, height, width), paper 0 and ink up to 1 -> each image's features."""

    @abstractmethod
    def compare(self, reference: Tensor, query: Tensor) -> Tensor:
        """The features of each pair's two images -> (pairs, heads) logits."""

    def compare_rows(self, features: Tensor, references: Tensor, queries: Tensor) -> Tensor:
        """The same for pairs that name rows of `features`, which lets a model share work between them."""
        # Unlike indexing, index_select sums its gradient in a fixed order on the CPU.
        return self.compare(features.index_select(0, references), features.index_select(0, queries))

    def pairs_at_once(self, features: Tensor) -> int:
        """As many as `compare` should be given on a CPU."""
        return 2048

    def score(self, logits: Tensor) -> Tensor:
        """The vote: more than half of the heads pass a threshold exactly when the lower median does."""
        return logits.sort(-1).values[:, (logits.shape[1] - 1) // 2].sigmoid()

    def embed(self, features: Tensor) -> Tensor:
        """(images, streams, embedding_size), for the identity loss."""
        return features

    def style(self, ink: Tensor, features: Tensor) -> Tensor:
        """One vector for each image, which tells one kind of handwriting from another.

        By default it ignores the features: a network that was trained from scratch makes strange input look ordinary.
        """
        return stroke_texture(ink)

    def start(self, ink: Tensor) -> None:
        """Fit whatever needs no labels to some signatures, before training."""
        update_bn(torch.split(ink, START_BATCH), self)

    def forward(self, ink: Tensor) -> Tensor:
        """Each image against its neighbour: all that measuring the normalisation statistics needs."""
        features = self.encode(ink)
        return self.compare(features, features.roll(1, 0))
