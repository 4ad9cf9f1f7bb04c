"""What every architecture offers: encode each image once, then compare any number of pairs."""

from abc import ABC, abstractmethod

from torch import Tensor, nn


class SignatureModel(nn.Module, ABC):
    embedding_size: int

    @abstractmethod
    def encode(self, ink: Tensor) -> Tensor:
        """(images, 1, height, width), paper 0 and ink up to 1 -> (images, streams, embedding_size)."""

    @abstractmethod
    def compare(self, reference: Tensor, query: Tensor) -> Tensor:
        """The features of each pair's two images -> (pairs, heads) logits."""

    @abstractmethod
    def score(self, logits: Tensor) -> Tensor:
        """One score a pair; higher is more alike."""

    def forward(self, ink: Tensor) -> Tensor:
        return self.encode(ink)
