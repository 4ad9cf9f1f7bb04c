"""Set a model's thresholds on its validation writers, for each number of references."""

from collections import defaultdict
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
import pandas as pd

from inkproof.bundle.card import Bound, Calibration, Fusion, Level
from inkproof.calibration.decision import DEFAULT_RATE, ESTIMATED, IMITATED, PLAIN_MEAN, RATES
from inkproof.calibration.familiarity import Styles, distance_limits, fit_domain
from inkproof.calibration.imitation import imitate
from inkproof.calibration.portable import Portable
from inkproof.calibration.reference_sets import ReferenceSets
from inkproof.calibration.trials import WriterTrials, score_writers, with_more_than
from inkproof.config import GENUINE
from inkproof.data.pairs import RANDOM, SKILLED
from inkproof.data.prepared import PreparedDataset
from inkproof.data.splits import TRAIN, VALIDATION
from inkproof.files import digest
from inkproof.metrics import upper_bounds
from inkproof.models.base import SignatureModel
from inkproof.models.inference import EncodedImages, compare_all, encode, styles_of
from inkproof.scores import Scores, logit, sigmoid

MAX_REFERENCES = 10
SPREAD_WEIGHT = 0.4
# With fewer real skilled forgeries than this, or of fewer people, the threshold for them is not measured.
ENOUGH_FORGERIES, ENOUGH_FORGED_PEOPLE = 60, 4
ENOUGH_PEOPLE = 10  # fewer show too little of how signers differ, so their false-reject rates are held lower
DOMAIN_WRITERS = 100  # training writers make up this number for the domain


@dataclass(frozen=True)
class Trials:
    """The scores of every verification that some writers allow with one number of references, by kind of query."""

    scores: dict[str, Scores]
    widening: dict[str, Scores]  # of the band of review, in logits
    people: dict[str, np.ndarray]
    images: dict[str, int]  # distinct queries

    @classmethod
    def of(cls, everyone: list[WriterTrials], reference_sets: list[ReferenceSets], fusion: Fusion) -> Self:
        """Fuse each writer's pair scores over their reference sets."""
        scores, widening, people, images = defaultdict(list), defaultdict(list), defaultdict(list), defaultdict(set)
        for writer_trials, own, person in zip(everyone, reference_sets, _numbered(everyone), strict=True):
            for kind, pair_scores in writer_trials.scores.items():
                valid = writer_trials.valid(own, kind)
                scores[kind].append(own.fuse(pair_scores, fusion)[valid])
                widening[kind].append(np.broadcast_to(fusion.spread_weight * own.spread, valid.shape)[valid])
                people[kind].append(np.full(valid.sum(), person))
                images[kind].update(writer_trials.queries[kind].tolist())

        def joined(parts: dict[str, list[np.ndarray]]) -> dict[str, np.ndarray]:
            return {kind: np.concatenate(own) for kind, own in parts.items()}

        return cls(joined(scores), joined(widening), joined(people), {kind: len(rows) for kind, rows in images.items()})

    def for_passing(self, kind: str) -> Scores:
        """Return the scores less each set's widening, so that one threshold for `genuine` applies to all."""
        return sigmoid(logit(self.scores[kind]) - self.widening[kind])

    def for_rejecting(self, kind: str) -> Scores:
        """Return the scores plus each set's widening, so that one threshold for `forged` applies to all."""
        return sigmoid(logit(self.scores[kind]) + self.widening[kind])

    def log_odds(self) -> tuple[float, float]:
        """Fit the slope and intercept that turn a score's logit into the log odds of being genuine."""
        forgeries = [self.scores[kind] for kind in (IMITATED, SKILLED) if kind in self.scores][:1]
        return _log_odds(self.scores[GENUINE], [*forgeries, self.scores[RANDOM]])


def fused_trials(everyone: list[WriterTrials], references: int, calibration: Calibration | None) -> pd.DataFrame:
    """Return a row for each verification against so many references, with its `person`, `kind` and `score`."""
    fusion = level.fusion if calibration and (level := calibration.level_for(references)) else PLAIN_MEAN
    able = with_more_than(references, everyone)
    trials = Trials.of(able, [each.reference_sets(references) for each in able], fusion)
    columns = ({"score": own, "kind": kind, "person": trials.people[kind]} for kind, own in trials.scores.items())
    return pd.concat(map(pd.DataFrame, columns)) if able else pd.DataFrame()


def calibrate(
    model: SignatureModel, data: PreparedDataset, portable: Portable | None = None, encoded: EncodedImages | None = None
) -> Calibration | None:
    """Set a model's own thresholds on the validation writers, whose images may be `encoded` already.

    Returns None under the papers' protocol, where thresholds from writers that it has learnt would let forgeries pass.
    """
    if data.protocol == "paper":
        return None
    encoded = encoded or EncodedImages.of(model, data.pixels, data.images_of(VALIDATION).index.to_numpy())
    everyone = list(score_writers(encoded, data.images_of(VALIDATION)))
    if not portable and _lacks_forgeries(everyone):
        everyone = [_with_imitations(writer_trials, encoded, data) for writer_trials in everyone]
    return calibration_of(everyone, _training_styles(model, data, DOMAIN_WRITERS - len(everyone)), portable)


def calibration_of(everyone: list[WriterTrials], more_styles: list[Styles], portable: Portable | None) -> Calibration:
    """Set thresholds on these writers. `more_styles` are of other people from the same source."""
    counts, styles = _reference_counts(everyone), [writer_trials.styles for writer_trials in everyone] + more_styles
    stand_in = portable if _lacks_forgeries(everyone) else None
    levels = [
        _level(count, with_more_than(count, everyone), stand_in, limits)
        for count, limits in zip(counts, distance_limits(styles, counts), strict=True)
    ]
    return Calibration(rates=RATES, levels=levels, domain=fit_domain(np.concatenate(styles)))


def _fusion(reference_sets: list[ReferenceSets]) -> Fusion:
    low, typical, high = np.quantile(np.concatenate([each.agreement for each in reference_sets]), [0.02, 0.5, 0.98])
    # The fewer the references, the less their agreement says about the signer.
    return Fusion(
        weight=1 - 1 / reference_sets[0].size, typical=typical, low=low, high=high, spread_weight=SPREAD_WEIGHT
    )


def _training_styles(model: SignatureModel, data: PreparedDataset, writers: int) -> list[Styles]:
    """Return the styles of some training writers, who come from the same source as the validation writers."""
    genuine = data.images[(data.images.split == TRAIN) & (data.images.label == GENUINE)]
    chosen = genuine[genuine.writer.isin(sorted(set(genuine.writer), key=digest)[: max(0, writers)])]
    images = (data.pixels[own.index[:MAX_REFERENCES]] for _, own in chosen.groupby("writer"))
    return [styles_of(model, own, encode(model, own)) for own in images]


def _reference_counts(everyone: list[WriterTrials]) -> list[int]:
    """Return the numbers of references for which half of the writers have images enough."""
    return [n for n in range(1, MAX_REFERENCES + 1) if 2 * len(with_more_than(n, everyone)) >= len(everyone)]


def _lacks_forgeries(everyone: list[WriterTrials]) -> bool:
    forged = [each for each in with_more_than(_reference_counts(everyone)[-1], everyone) if SKILLED in each.queries]
    images, people = sum(len(each.queries[SKILLED]) for each in forged), {each.person for each in forged}
    return images < ENOUGH_FORGERIES or len(people) < ENOUGH_FORGED_PEOPLE


def _with_imitations(writer_trials: WriterTrials, encoded: EncodedImages, data: PreparedDataset) -> WriterTrials:
    rows = writer_trials.queries[GENUINE]
    imitations = encode(encoded.model, imitate(data.pixels[rows], np.random.default_rng(rows)))
    scores = compare_all(encoded.model, encoded[rows], imitations)
    return replace(
        writer_trials,
        queries=writer_trials.queries | {IMITATED: rows},
        scores=writer_trials.scores | {IMITATED: scores},
    )


def _level(references: int, everyone: list[WriterTrials], stand_in: Portable | None, distances: list[float]) -> Level:
    """Return the calibration for one number of references. A `stand_in` makes up for the want of skilled forgeries."""
    portable = stand_in.level_for(references) if stand_in else None
    reference_sets = [writer_trials.reference_sets(references) for writer_trials in everyone]
    trials = Trials.of(everyone, reference_sets, fusion := portable.fusion if portable else _fusion(reference_sets))
    frr_factor = min(1, len(set(_numbered(everyone))) / ENOUGH_PEOPLE)
    thresholds = {
        kind: _lower_bounds(trials.for_rejecting(kind), people, [frr_factor * rate for rate in RATES])
        if kind == GENUINE
        else upper_bounds(trials.for_passing(kind), people, RATES)
        for kind, people in trials.people.items()
    }
    if SKILLED in thresholds:
        margin = _margin_for_other_people(trials.for_passing(SKILLED), trials.people[SKILLED])
        thresholds[SKILLED] = [max(each, float(sigmoid(logit(each) + margin))) for each in thresholds[SKILLED]]
    bounds = {kind: Bound(thresholds=own, images=trials.images[kind]) for kind, own in thresholds.items()}
    if stand_in and portable:
        # Either threshold keeps the rate on each public dataset, so the lower of the two does too.
        by_share = np.quantile(trials.for_passing(GENUINE), 1 - np.array(stand_in.pass_shares[references]))
        estimated = np.minimum(by_share, portable.bounds[SKILLED].thresholds)
        bounds[ESTIMATED] = Bound(thresholds=estimated.tolist(), images=0)
        bounds.pop(SKILLED, None)  # so few would let one forgery set the threshold

    weakest = np.concatenate([each.weakest for each in reference_sets])
    people = np.repeat(_numbered(everyone), [len(each.members) for each in reference_sets])
    [outlier] = _lower_bounds(weakest, people, [DEFAULT_RATE])
    passing = max(bound.thresholds[RATES.index(DEFAULT_RATE)] for bound in bounds.values())
    return Level(
        references=references,
        fusion=fusion,
        outlier=outlier,
        bounds=bounds,
        log_odds=trials.log_odds(),
        typical_distance=distances[0],
        max_distance=distances[1],
        genuine_passed=float(np.mean(trials.for_passing(GENUINE) >= passing)),
        genuine_median=float(np.median(trials.scores[GENUINE])),
    )


def _margin_for_other_people(forgeries: Scores, people: np.ndarray) -> float:
    """Return the standard error of the people's best forgeries, in logits.

    Most false accepts are of the few signatures that are easy to forge, and resampling cannot add one that is missing.
    """
    best = pd.Series(logit(forgeries)).groupby(people).quantile(0.9).to_numpy()
    return float(best.std() / max(1, len(best) - 1) ** 0.5)


def _numbered(everyone: list[WriterTrials]) -> np.ndarray:
    return np.unique([writer_trials.person for writer_trials in everyone], return_inverse=True)[1]


def _lower_bounds(scores: Scores, people: np.ndarray, shares: list[float]) -> list[float]:
    return [-bound for bound in upper_bounds(-scores, people, shares)]


def _log_odds(genuine: Scores, forgeries: list[Scores]) -> tuple[float, float]:
    """Fit a logistic regression by Newton's method. Genuine queries weigh as much as all kinds of forgery together."""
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
