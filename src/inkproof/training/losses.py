"""The paper's loss on pairs, one on their order, and one on single images that teaches the encoder who is who."""

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from inkproof.data.pairs import KINDS


def pair_loss(logits: Tensor, kinds: Tensor, random_share: float) -> Tensor:
    """Return the binary cross-entropy of the pairs, as in MSN's equation 8, with equal weights for the heads."""
    targets = (kinds == 0)[:, None].expand_as(logits).to(logits.dtype)
    losses = F.binary_cross_entropy_with_logits(logits, targets, reduction="none").mean(1)
    return losses @ _weights(kinds, random_share, logits.dtype)


def ranking_loss(logits: Tensor, references: Tensor, kinds: Tensor, random_share: float) -> Tensor:
    """Penalise each forgery that scores above a genuine query against the same reference."""
    scores, is_genuine = logits.mean(1), kinds == 0
    contests = is_genuine[:, None] & ~is_genuine & (references[:, None] == references)
    weights = contests * _weights(kinds, random_share, logits.dtype)
    return (weights * F.softplus(scores - scores[:, None])).sum() / weights.sum().clamp(min=1e-6)


def _weights(kinds: Tensor, random_share: float, dtype: torch.dtype) -> Tensor:
    """Weight the pairs so that each kind has a fixed share, however many there are."""
    membership = F.one_hot(kinds, len(KINDS)).to(dtype)
    counts = membership.sum(0)
    # At a share of 0, other people are drawn only for a batch without skilled forgeries, and must then count.
    shares = torch.tensor([1, 1 - random_share, random_share or 1]).to(counts.device, non_blocking=True) * (counts > 0)
    shares[1:] /= shares[1:].sum().clamp(min=1e-6)  # forgeries weigh as much as genuine pairs, even if of one kind
    return membership @ (shares / 2 / counts.clamp(min=1))


class IdentityLoss(nn.Module):
    """A cosine classifier with a margin over the training identities, thrown away after training.

    A batch's pairs contrast a few writers; this contrasts each image with all of them. The streams share the classes,
    which aligns them for the heads that compare one stream with another.
    """

    SCALE, MARGIN = 12.0, 0.1

    def __init__(self, identities: int, size: int) -> None:
        super().__init__()
        self.centres = nn.Parameter(0.02 * torch.randn(identities, size))

    def forward(self, features: Tensor, identities: Tensor) -> Tensor:
        """Return the loss of classifying each stream's embedding."""
        targets = identities.repeat_interleave(features.shape[1])
        cosines = F.normalize(features.flatten(0, 1)) @ F.normalize(self.centres).T
        return F.cross_entropy(self.SCALE * (cosines - self.MARGIN * F.one_hot(targets, len(self.centres))), targets)
