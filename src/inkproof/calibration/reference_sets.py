"""Sets of one signer's references: how well they agree with each other, and their joint score for a query."""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
from numpy.typing import NDArray

from inkproof.bundle.card import Fusion
from inkproof.calibration.familiarity import Styles
from inkproof.scores import Scores, logit, sigmoid


@dataclass(frozen=True)
class ReferenceSets:
    """A batch of reference sets, all of one size, drawn from one signer's images."""

    members: NDArray[np.bool_]  # (sets, images)
    size: int
    standing: Scores  # (sets, images): a member's mean logit against the other members
    logits: Scores  # (images, images), symmetric, and 0 for an image with itself
    styles: Styles  # the mean of each set

    @classmethod
    def of(cls, members: NDArray[np.bool_], among: Scores, styles: Styles) -> Self:
        """Build the sets whose members are given.

        `among` holds the score of each of the signer's images with each other.
        """
        size, logits = int(members[0].sum()), logit(among) * ~np.eye(len(among), dtype=bool)
        logits = (logits + logits.T) / 2
        return cls(members, size, members @ logits / max(1, size - 1), logits, members @ styles / size)

    @property
    def agreement(self) -> Scores:
        """The mean logit among each set's members."""
        return np.asarray(self.standing.mean(1, where=self.members))

    @cached_property
    def spread(self) -> Scores:
        """The standard deviation of the logits among each set's members, as a column."""
        squares = (self.members @ self.logits**2).mean(1, where=self.members) / max(1, self.size - 1)
        return np.asarray(np.sqrt((squares - self.agreement**2).clip(0)))[:, None]

    @property
    def weakest(self) -> Scores:
        """The lowest mean score that any member of each set has against the others."""
        return sigmoid(self.standing.min(1, where=self.members, initial=np.inf))

    @cached_property
    def groups(self) -> tuple[NDArray[np.bool_], Scores]:
        """The division of each set into two unlike groups of two or more, as when it holds two people's signatures.

        Returns the members of the smaller group, or of both if they are equal, and the mean logit between the groups.
        """
        sets, size = len(self.members), self.size
        places = np.nonzero(self.members)[1].reshape(sets, size)
        logits = self.logits[places[:, :, None], places[:, None]]
        # Along the leading eigenvector of the centred scores, members of one group lie together.
        centring = np.eye(size) - 1 / size
        filled = logits + logits.max(2, keepdims=True, where=~np.eye(size, dtype=bool), initial=-np.inf) * np.eye(size)
        ranks = np.linalg.eigh(centring @ filled @ centring)[1][..., -1].argsort(1).argsort(1)
        counts = np.arange(2, size - 1)
        first = ranks[:, None] < counts[:, None]  # (sets, divisions, members)
        between = ((first @ logits) * ~first).sum(2) / (counts * (size - counts))
        best = between.argmin(1)
        first, between, count = first[np.arange(sets), best], between.min(1), counts[best]
        smaller = np.zeros_like(self.members)
        np.put_along_axis(smaller, places, np.where(2 * count[:, None] <= size, first, ~first), 1)
        return smaller | (self.members & (2 * count[:, None] == size)), between

    def fuse(self, scores: Scores, fusion: Fusion) -> Scores:
        """Turn (images, queries) pair scores into one score for each set and query.

        The better a set's references agree with each other, the better a query must match them.
        """
        return sigmoid(self.members @ logit(scores) / self.size - self.agreement_offset(fusion))

    def agreement_offset(self, fusion: Fusion) -> Scores:
        """Return what each set's own agreement subtracts from its queries' mean logit, as a column."""
        return fusion.weight * (self.agreement.clip(fusion.low, fusion.high) - fusion.typical)[:, None]
