"""Fix, on the validation writers, what each score means for each number of references."""

from collections import defaultdict
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from inkproof.data.manifest import GENUINE
from inkproof.data.pairs import GENUINE_PAIR, RANDOM, SKILLED
from inkproof.data.prepared import Prepared
from inkproof.data.splits import TRAIN, VALIDATION
from inkproof.evaluation.decision import DEFAULT_RATE, ESTIMATED, IMITATED, RATES
from inkproof.evaluation.familiarity import Styles, distance_limits, fit_domain
from inkproof.evaluation.metrics import upper_bounds
from inkproof.evaluation.panels import Panels
from inkproof.evaluation.portable import Portable
from inkproof.evaluation.protocol import encode_split
from inkproof.evaluation.trials import Sitting, sittings, with_more_than
from inkproof.files import digest
from inkproof.models.base import SignatureModel
from inkproof.models.card import Bound, Calibration, Fusion, Level
from inkproof.models.inference import Encoded, compare_all, encode, styles_of
from inkproof.models.scores import Scores, logit, sigmoid
from inkproof.training.imitation import imitate

MAX_REFERENCES = 10
SPREAD_WEIGHT = 0.4
# With fewer real skilled forgeries than this, or of fewer people, the threshold for them is not measured.
ENOUGH_FORGERIES, ENOUGH_FORGED_PEOPLE = 60, 4
DOMAIN_WRITERS = 100  # training writers make up this number for the domain


@dataclass(frozen=True)
class Trials:
    """Every verification that some writers allow with one number of references. Each field is by kind of query."""

    scores: dict[str, Scores]
    widening: dict[str, Scores]  # of the band of review, in logits
    people: dict[str, np.ndarray]
    images: dict[str, int]  # distinct queries

    @classmethod
    def of(cls, everyone: list[Sitting], panels: list[Panels], fusion: Fusion) -> Self:
        scores, widening, people, images = defaultdict(list), defaultdict(list), defaultdict(list), defaultdict(set)
        for sitting, own, person in zip(everyone, panels, _numbered(everyone), strict=True):
            for kind, pair_scores in sitting.scores.items():
                valid = sitting.valid(own, kind)
                scores[kind].append(own.fuse(pair_scores, fusion)[valid])
                widening[kind].append(np.broadcast_to(fusion.spread_weight * own.spread, valid.shape)[valid])
                people[kind].append(np.full(valid.sum(), person))
                images[kind].update(sitting.queries[kind].tolist())

        def joined(parts: dict[str, list[np.ndarray]]) -> dict[str, np.ndarray]:
            return {kind: np.concatenate(own) for kind, own in parts.items()}

        return cls(joined(scores), joined(widening), joined(people), {kind: len(rows) for kind, rows in images.items()})

    def for_passing(self, kind: str) -> Scores:
        """The scores as the threshold for `genuine` meets them."""
        return sigmoid(logit(self.scores[kind]) - self.widening[kind])

    def for_rejecting(self, kind: str) -> Scores:
        """The scores as the threshold for `forged` meets them."""
        return sigmoid(logit(self.scores[kind]) + self.widening[kind])

    def log_odds(self) -> tuple[float, float]:
        forgeries = [self.scores[kind] for kind in (IMITATED, SKILLED) if kind in self.scores][:1]
        return _log_odds(self.scores[GENUINE_PAIR], [*forgeries, self.scores[RANDOM]])


def calibrate(
    model: SignatureModel, data: Prepared, portable: Portable | None = None, encoded: Encoded | None = None
) -> Calibration | None:
    """Set a model's own thresholds on the validation writers, whose images may be `encoded` already.

    Returns None under the papers' protocol, where thresholds from writers that it has learnt would let forgeries pass.
    """
    if data.protocol == "paper":
        return None
    encoded = encoded or encode_split(model, data, VALIDATION)
    everyone = list(sittings(encoded, data.images_of(VALIDATION)))
    if not portable and _lacks_forgeries(everyone):
        everyone = [_with_imitations(sitting, encoded, data) for sitting in everyone]
    return calibration_of(everyone, _training_styles(model, data, DOMAIN_WRITERS - len(everyone)), portable)


def calibration_of(everyone: list[Sitting], more_styles: list[Styles], portable: Portable | None) -> Calibration:
    """Set thresholds on these writers. `more_styles` are of other people from the same source."""
    counts, styles = _reference_counts(everyone), [sitting.styles for sitting in everyone] + more_styles
    stand_in = portable if _lacks_forgeries(everyone) else None
    levels = [
        _level(count, with_more_than(count, everyone), stand_in, limits)
        for count, limits in zip(counts, distance_limits(styles, counts), strict=True)
    ]
    return Calibration(rates=RATES, levels=levels, domain=fit_domain(np.concatenate(styles)))


def _fusion(panels: list[Panels]) -> Fusion:
    low, typical, high = np.quantile(np.concatenate([each.agreement for each in panels]), [0.02, 0.5, 0.98])
    # The fewer the references, the less their agreement says about the signer.
    return Fusion(weight=1 - 1 / panels[0].size, typical=typical, low=low, high=high, spread_weight=SPREAD_WEIGHT)


def _training_styles(model: SignatureModel, data: Prepared, writers: int) -> list[Styles]:
    """The styles of some training writers, who come from the same source as the validation writers."""
    genuine = data.images[(data.images.split == TRAIN) & (data.images.label == GENUINE)]
    chosen = genuine[genuine.writer.isin(sorted(set(genuine.writer), key=digest)[: max(0, writers)])]
    images = (data.pixels[own.index[:MAX_REFERENCES]] for _, own in chosen.groupby("writer"))
    return [styles_of(model, own, encode(model, own)) for own in images]


def _reference_counts(everyone: list[Sitting]) -> list[int]:
    """The numbers of references for which half of the writers have images enough."""
    return [n for n in range(1, MAX_REFERENCES + 1) if 2 * len(with_more_than(n, everyone)) >= len(everyone)]


def _lacks_forgeries(everyone: list[Sitting]) -> bool:
    forged = [each for each in with_more_than(_reference_counts(everyone)[-1], everyone) if SKILLED in each.queries]
    images, people = sum(len(sitting.queries[SKILLED]) for sitting in forged), {sitting.person for sitting in forged}
    return images < ENOUGH_FORGERIES or len(people) < ENOUGH_FORGED_PEOPLE


def _with_imitations(sitting: Sitting, encoded: Encoded, data: Prepared) -> Sitting:
    rows = sitting.queries[GENUINE_PAIR]
    imitations = encode(encoded.model, imitate(data.pixels[rows], np.random.default_rng(rows)))
    scores = compare_all(encoded.model, encoded[rows], imitations)
    return replace(sitting, queries=sitting.queries | {IMITATED: rows}, scores=sitting.scores | {IMITATED: scores})


def _level(references: int, everyone: list[Sitting], stand_in: Portable | None, distances: list[float]) -> Level:
    """The calibration for one number of references. A `stand_in` makes up for the want of skilled forgeries."""
    portable = stand_in.level_for(references) if stand_in else None
    panels = [sitting.panels(references) for sitting in everyone]
    trials = Trials.of(everyone, panels, fusion := portable.fusion if portable else _fusion(panels))
    thresholds = {
        kind: _lower_bounds(trials.for_rejecting(kind), people, RATES)
        if kind == GENUINE_PAIR
        else upper_bounds(trials.for_passing(kind), people, RATES)
        for kind, people in trials.people.items()
    }
    bounds = {kind: Bound(thresholds=own, images=trials.images[kind]) for kind, own in thresholds.items()}
    if stand_in and portable:
        # Either threshold keeps the rate on each public dataset, so the lower of the two does too.
        by_share = np.quantile(trials.for_passing(GENUINE_PAIR), 1 - np.array(stand_in.pass_shares[references]))
        estimated = np.minimum(by_share, portable.bounds[SKILLED].thresholds)
        bounds[ESTIMATED] = Bound(thresholds=estimated.tolist(), images=0)
        bounds.pop(SKILLED, None)  # so few would let one forgery set the threshold

    weakest = np.concatenate([each.weakest for each in panels])
    people = np.repeat(_numbered(everyone), [len(each.members) for each in panels])
    [outlier] = _lower_bounds(weakest, people, [DEFAULT_RATE])
    return Level(
        references=references,
        fusion=fusion,
        outlier=outlier,
        bounds=bounds,
        log_odds=trials.log_odds(),
        typical_distance=distances[0],
        max_distance=distances[1],
    )


def _numbered(everyone: list[Sitting]) -> np.ndarray:
    return np.unique([sitting.person for sitting in everyone], return_inverse=True)[1]


def _lower_bounds(scores: Scores, people: np.ndarray, shares: list[float]) -> list[float]:
    return [-bound for bound in upper_bounds(-scores, people, shares)]


def _log_odds(genuine: Scores, forgeries: list[Scores]) -> tuple[float, float]:
    """Logistic regression by Newton's method. Genuine weighs as much as all forgeries, and each kind alike."""
    levels = np.linspace(0, 1, 2001)[1::2]  # quantiles stand for the scores, which gives each kind the same weight
    logits = logit(np.concatenate([np.quantile(scores, levels) for scores in [genuine] * len(forgeries) + forgeries]))
    # Soft targets keep the slope finite where the kinds do not overlap.
    targets = np.repeat([1 - 1e-3, 1e-3], len(logits) // 2)
    inputs, weights = np.column_stack([logits, np.ones_like(logits)]), np.zeros(2)
    for _ in range(30):
        belief = sigmoid(inputs @ weights)
        weights += np.linalg.solve(
            (inputs.T * belief * (1 - belief)) @ inputs + 1e-3 * np.eye(2), inputs.T @ (targets - belief)
        )
    return float(weights[0]), float(weights[1])
