"""Turn scores into one of three decisions. Calibration, evaluation and the verifier all decide with this."""

from bisect import bisect_right
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from inkproof.bundle.card import Calibration, Domain, Fusion, Level
from inkproof.calibration.familiarity import distances
from inkproof.calibration.reference_sets import ReferenceSets
from inkproof.config import FORGED, GENUINE
from inkproof.data.pairs import FORGERY_KINDS, SKILLED
from inkproof.errors import InputError
from inkproof.scores import Scores, logit, sigmoid

REVIEW = "review"
OUTCOMES = (GENUINE, REVIEW, FORGED)
# Bounds that stand in for those of real skilled forgeries: of warped copies, or a share of the genuine signatures.
IMITATED, ESTIMATED = "imitated", "estimated"
DEFAULT_RATE = 0.01
FRINGE_FACTOR = 2  # on the rate of the portable threshold that signers on the fringe must also reach
PLAIN_MEAN = Fusion(weight=0, typical=0, low=0, high=0)  # for a model with no calibration
RATES = [round(step * 10.0**power, 6) for power in range(-4, 0) for step in (1, 1.5, 2, 2.5, 3, 4, 5, 7.5)][:-1]


@dataclass(frozen=True)
class OperatingPoint:
    """The thresholds for one number of references and the user's error rates."""

    level: Level
    genuine: float  # a score must reach this
    forged: float  # or fall below this
    far: float | None  # the rates that were measured on such signers, if any were
    frr: float | None
    caveats: list[str]  # what every verdict must state
    is_portable: bool = False
    domain: Domain | None = None
    on_fringe: OperatingPoint | None = None  # a signer on the domain's fringe must pass this too; None passes nobody

    @classmethod
    def of(cls, rates: list[float], level: Level, max_far: float, max_frr: float, tries: int = 1) -> Self:
        """Choose a level's thresholds for the user's rates.

        With several `tries`, of which any may pass, each is held to its share of `max_far`.
        """
        far_at, frr_at = (max(0, bisect_right(rates, rate) - 1) for rate in (max_far / tries, max_frr))
        forged = level.bounds[GENUINE].thresholds[frr_at]
        genuine = max(bound.thresholds[far_at] for kind, bound in level.bounds.items() if kind != GENUINE)
        least_far = max(supported_rate(level.bounds[kind].images) for kind in FORGERY_KINDS if kind in level.bounds)
        least_far, least_frr = min(1, tries * least_far), supported_rate(level.bounds[GENUINE].images)
        has_forgeries = SKILLED in level.bounds and not {IMITATED, ESTIMATED} & level.bounds.keys()

        unmet = [f"FAR below {percent(least_far)}"] * (has_forgeries and least_far > max_far)
        unmet += [f"FRR below {percent(least_frr)}"] * (least_frr > max_frr)
        caveats = [f"the validation set is too small to vouch for {' or '.join(unmet)}"] if unmet else []
        if not has_forgeries:
            caveats.append("for want of real skilled forgeries, the share of them that pass was not measured")
        far = max(least_far, tries * rates[far_at]) if has_forgeries else None
        return cls(level, genuine, forged, far, max(least_frr, rates[frr_at]), caveats)

    def thresholds(self, reference_sets: ReferenceSets, margin: float = 0) -> tuple[Scores, Scores]:
        """Return each reference set's thresholds for `genuine` and for `forged`, as two columns.

        They move apart as the references agree less evenly, and by a `margin` in log odds for an inexact score.
        """
        widening = self.level.fusion.spread_weight * reference_sets.spread
        genuine, forged = logit(self.genuine) + widening, logit(self.forged) - widening
        if self.domain:  # a related script lies on the fringe too, and its forgeries may score higher
            is_typical = distances(self.domain, reference_sets.styles)[:, None] <= self.level.typical_distance
            genuine = np.where(is_typical, genuine, np.maximum(genuine, self._fringe_threshold(reference_sets)))
        shift = margin / max(self.level.log_odds[0], 0.1)
        return sigmoid(np.maximum(genuine, forged) + shift), sigmoid(forged - shift)

    def _fringe_threshold(self, reference_sets: ReferenceSets) -> Scores:
        """Return the logit that signers on the fringe must reach, on the scale of these thresholds' scores."""
        if not (other := self.on_fringe):
            return np.full((1, 1), np.inf)
        return (
            logit(other.thresholds(reference_sets)[0])
            + reference_sets.agreement_offset(other.level.fusion)
            - reference_sets.agreement_offset(self.level.fusion)
        )

    def outcomes(self, reference_sets: ReferenceSets, scores: Scores) -> NDArray[np.str_]:
        """Return the decision of each reference set on each query, given (images, queries) pair scores."""
        decisions = decide(reference_sets.fuse(scores, self.level.fusion), *self.thresholds(reference_sets))
        return np.where(self.outliers(reference_sets).any(1, keepdims=True), REVIEW, decisions)

    def outliers(self, reference_sets: ReferenceSets) -> NDArray[np.bool_]:
        """Return the references that match the others too little, alone or as a group."""
        alone = reference_sets.members & (sigmoid(reference_sets.standing) < self.level.outlier)
        if reference_sets.size < 4:
            return alone
        smaller, between = reference_sets.groups
        return alone | (smaller & (sigmoid(between) < self.level.outlier)[:, None])

    def probability(self, fused: Any) -> Scores:
        """Return the probability that a query with this fused score is genuine."""
        slope, intercept = self.level.log_odds
        return sigmoid(slope * logit(fused) + intercept)


@dataclass(frozen=True)
class DecisionRules:
    """A model's two calibrations with the user's error rates. It chooses between them for each signer."""

    own: Calibration | None  # for signers who resemble the model's validation writers
    portable: Calibration | None  # for all others
    max_far: float = DEFAULT_RATE
    max_frr: float = DEFAULT_RATE

    def is_familiar(self, reference_sets: ReferenceSets) -> NDArray[np.bool_]:
        """Return, for each set, whether the model's own calibration applies to it."""
        if not (self.own and self.own.domain and (level := self.own.level_for(reference_sets.size))):
            return np.zeros(len(reference_sets.members), bool)
        return np.asarray(distances(self.own.domain, reference_sets.styles) <= level.max_distance)

    def operating_point(self, references: int, is_familiar: bool, tries: int = 1) -> OperatingPoint | None:
        """Return the thresholds to use, or None if none are known to be safe."""
        calibration = self.own if is_familiar else self.portable
        if not (calibration and (level := calibration.level_for(references))):
            return None
        operating_point = OperatingPoint.of(calibration.rates, level, self.max_far, self.max_frr, tries)
        if not is_familiar:
            return replace(operating_point, far=None, frr=None, caveats=[], is_portable=True)
        on_fringe = replace(self, max_far=FRINGE_FACTOR * self.max_far).operating_point(references, False, tries)
        return replace(operating_point, domain=calibration.domain, on_fringe=on_fringe)

    def outcomes(self, reference_sets: ReferenceSets, scores: Scores) -> NDArray[np.str_]:
        """Return the decision of each reference set on each query, with the calibration that suits that set."""
        decisions = np.full((len(reference_sets.members), scores.shape[1]), REVIEW, "U7")
        familiar = self.is_familiar(reference_sets)
        for is_familiar in set(familiar.tolist()):
            if operating_point := self.operating_point(reference_sets.size, is_familiar):
                chosen = familiar == is_familiar
                decisions[chosen] = operating_point.outcomes(reference_sets, scores)[chosen]
        return decisions


def decide(score: Any, genuine: Any, forged: Any) -> NDArray[np.str_]:
    """Return the decision that a score gets at these two thresholds."""
    return np.where((score >= genuine) & (genuine < 1), GENUINE, np.where(score < forged, FORGED, REVIEW))


def supported_rate(images: int) -> float:
    """Return the lowest error rate that so many trials can show with 95 % confidence, which is 3/n."""
    return min(1.0, 3 / images)


def percent(rate: float) -> str:
    """Format a fraction as a percentage."""
    return f"{100 * rate:.3g} %"


def check_rate(name: str, rate: float) -> None:
    """Raise `InputError` if an error rate lies outside the calibrated range."""
    if not RATES[0] <= rate <= RATES[-1]:
        raise InputError(f"{name} must be a fraction from {RATES[0]} to {RATES[-1]}, such as 0.01 for 1 %, not {rate}")
