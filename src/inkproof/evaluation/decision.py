"""From pair scores to one of three outcomes. Calibration, evaluation and the verifier all decide with this."""

from bisect import bisect_right
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from inkproof.data.pairs import FORGERY_KINDS, GENUINE_PAIR
from inkproof.errors import InputError
from inkproof.models.card import Calibration, Fusion, Level
from inkproof.models.scores import Scores, logit, sigmoid

GENUINE, REVIEW, FORGED = "genuine", "review", "forged"
IMITATED = "imitated"  # a kind of query, for calibration only
DEFAULT_RATE = 0.01
PLAIN_MEAN = Fusion(weight=0, typical=0, low=0, high=0)  # for a model with no calibration
RATES = [round(step * 10.0**power, 6) for power in range(-4, 0) for step in (1, 1.5, 2, 2.5, 3, 4, 5, 7.5)][:-1]


@dataclass(frozen=True)
class Panels:
    """Sets of references, all of one size, drawn from one signer's images."""

    members: NDArray[np.bool_]  # (sets, images)
    size: int
    standing: Scores  # (sets, images): a member's mean logit against the other members
    logits: Scores  # (images, images), symmetric, and 0 for an image with itself

    @classmethod
    def of(cls, members: NDArray[np.bool_], among: Scores) -> Self:
        """`among` holds the score of each of the signer's images with each other."""
        size, logits = int(members[0].sum()), logit(among) * ~np.eye(len(among), dtype=bool)
        logits = (logits + logits.T) / 2
        return cls(members, size, members @ logits / max(1, size - 1), logits)

    @property
    def agreement(self) -> Scores:
        return np.asarray(self.standing.mean(1, where=self.members))

    @property
    def weakest(self) -> Scores:
        return sigmoid(self.standing.min(1, where=self.members, initial=np.inf))

    @cached_property
    def groups(self) -> tuple[NDArray[np.bool_], Scores]:
        """Each set's division into two unlike groups of two or more, as when it holds two people's signatures.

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
        """(images, queries) pair scores -> (sets, queries). A steady signer's queries are held to more."""
        steadiness = self.agreement.clip(fusion.low, fusion.high) - fusion.typical
        return sigmoid(self.members @ logit(scores) / self.size - fusion.weight * steadiness[:, None])


@dataclass(frozen=True)
class Policy:
    """The thresholds for one number of references and the user's error rates."""

    level: Level
    genuine: float  # a score must reach this
    forged: float  # or fall below this
    far: float  # the rates that the validation writers can vouch for
    frr: float
    caveats: list[str]  # what every verdict must state

    @classmethod
    def of(cls, calibration: Calibration, references: int, max_far: float, max_frr: float, tries: int = 1) -> Self:
        """With several `tries`, of which any may pass, each is held to its share of `max_far`."""
        # More references than were calibrated only steady a score, so the thresholds for fewer are safe.
        level = [level for level in calibration.levels if level.references <= references][-1]
        far_at, frr_at = (max(0, bisect_right(calibration.rates, rate) - 1) for rate in (max_far / tries, max_frr))
        forged = level.bounds[GENUINE_PAIR].thresholds[frr_at]
        genuine = max(bound.thresholds[far_at] for kind, bound in level.bounds.items() if kind != GENUINE_PAIR)
        far = max(supported_rate(level.bounds[kind].images) for kind in FORGERY_KINDS if kind in level.bounds)
        far = min(1, tries * far)
        frr = supported_rate(level.bounds[GENUINE_PAIR].images)
        rates = (("FAR", far, max_far), ("FRR", frr, max_frr))
        unmet = " or ".join(f"{name} below {percent(least)}" for name, least, asked in rates if least > asked)
        caveats = [f"the validation set is too small to vouch for {unmet}"] if unmet else []
        if IMITATED in level.bounds:
            caveats.append("for want of real skilled forgeries, the thresholds rest on synthetic ones")
        far, frr = max(far, tries * calibration.rates[far_at]), max(frr, calibration.rates[frr_at])
        return cls(level, max(genuine, forged), forged, far, frr, caveats)

    def with_margin(self, log_odds: float) -> Self:
        """The policy with both thresholds moved outwards, for a score that is less exact than those of calibration."""
        shift = log_odds / max(self.level.log_odds[0], 0.1)
        genuine, forged = sigmoid(logit(self.genuine) + shift), sigmoid(logit(self.forged) - shift)
        return replace(self, genuine=max(self.genuine, float(genuine)), forged=min(self.forged, float(forged)))

    def by_score(self, fused: Any) -> NDArray[np.str_]:
        return np.where(fused >= self.genuine, GENUINE, np.where(fused < self.forged, FORGED, REVIEW))

    def outcomes(self, panels: Panels, fused: Scores) -> NDArray[np.str_]:
        return np.where(self.outliers(panels).any(1, keepdims=True), REVIEW, self.by_score(fused))

    def outliers(self, panels: Panels) -> NDArray[np.bool_]:
        """The references that match the others too little, alone or as a group."""
        alone = panels.members & (sigmoid(panels.standing) < self.level.outlier)
        if panels.size < 4:
            return alone
        smaller, between = panels.groups
        return alone | (smaller & (sigmoid(between) < self.level.outlier)[:, None])

    def probability(self, fused: Any) -> Scores:
        slope, intercept = self.level.log_odds
        return sigmoid(slope * logit(fused) + intercept)


def supported_rate(images: int) -> float:
    """The rule of three: no error in n trials shows, with 95 % confidence, a rate below 3/n and no lower."""
    return min(1.0, 3 / images)


def percent(rate: float) -> str:
    return f"{100 * rate:.3g} %"


def check_rate(name: str, rate: float) -> None:
    if not RATES[0] <= rate <= RATES[-1]:
        raise InputError(f"{name} must be a fraction from {RATES[0]} to {RATES[-1]}, such as 0.01 for 1 %, not {rate}")
