"""Fix, on the validation writers, what each score means for each number of references."""

from collections import defaultdict
from dataclasses import replace

import numpy as np

from inkproof.data.pairs import GENUINE_PAIR, RANDOM, SKILLED
from inkproof.data.prepared import Prepared
from inkproof.data.splits import VALIDATION
from inkproof.evaluation.decision import DEFAULT_RATE, IMITATED, RATES
from inkproof.evaluation.metrics import upper_bounds
from inkproof.evaluation.protocol import encode_split
from inkproof.evaluation.trials import Sitting, sittings, with_more_than
from inkproof.models.base import SignatureModel
from inkproof.models.card import Bound, Calibration, Fusion, Level
from inkproof.models.inference import Encoded, compare_all, encode
from inkproof.models.scores import Scores, logit, sigmoid
from inkproof.training.imitation import imitate

MAX_REFERENCES = 10
# More gives a lower EER, but then an unsteady signer's forgers set the threshold, and few queries reach it.
SPREAD_WEIGHT = 0.5
# With fewer real skilled forgeries than this, or of fewer people, imitations must be rejected too.
ENOUGH_FORGERIES, ENOUGH_FORGED_PEOPLE = 60, 4


def calibrate(model: SignatureModel, data: Prepared) -> Calibration | None:
    """None under the papers' protocol: thresholds from writers that it has learnt would let forgeries pass."""
    if data.protocol == "paper":
        return None
    encoded = encode_split(model, data, VALIDATION)
    everyone = list(sittings(encoded, data.images_of(VALIDATION)))
    counts = [n for n in range(1, MAX_REFERENCES + 1) if 2 * len(with_more_than(n, everyone)) >= len(everyone)]
    if not _has_enough_forgeries(with_more_than(counts[-1], everyone)):
        everyone = [_with_imitations(sitting, encoded, data) for sitting in everyone]
    levels = [_level(references, with_more_than(references, everyone)) for references in counts]
    return Calibration(rates=RATES, levels=levels)


def _has_enough_forgeries(everyone: list[Sitting]) -> bool:
    forged = [sitting for sitting in everyone if SKILLED in sitting.queries]
    images, people = sum(len(sitting.queries[SKILLED]) for sitting in forged), {sitting.person for sitting in forged}
    return images >= ENOUGH_FORGERIES and len(people) >= ENOUGH_FORGED_PEOPLE


def _with_imitations(sitting: Sitting, encoded: Encoded, data: Prepared) -> Sitting:
    rows = sitting.queries[GENUINE_PAIR]
    imitations = encode(encoded.model, imitate(data.pixels[rows], np.random.default_rng(rows)))
    scores = compare_all(encoded.model, encoded[rows], imitations)
    return replace(sitting, queries=sitting.queries | {IMITATED: rows}, scores=sitting.scores | {IMITATED: scores})


def _level(references: int, everyone: list[Sitting]) -> Level:
    panels = [sitting.panels(references) for sitting in everyone]
    low, typical, high = np.quantile(np.concatenate([each.agreement for each in panels]), [0.05, 0.5, 0.95])
    # The fewer the references, the less their agreement says about the signer.
    fusion = Fusion(weight=SPREAD_WEIGHT * (1 - 1 / references), typical=typical, low=low, high=high)

    fused, people, images = defaultdict(list), defaultdict(list), defaultdict(set)
    numbers = np.unique([sitting.person for sitting in everyone], return_inverse=True)[1]
    for sitting, own, person in zip(everyone, panels, numbers, strict=True):
        for kind, scores in sitting.scores.items():
            fused[kind].append(own.fuse(scores, fusion)[sitting.valid(own, kind)])
            people[kind].append(np.full(len(fused[kind][-1]), person))
            images[kind].update(sitting.queries[kind].tolist())
    pooled = {kind: np.concatenate(scores) for kind, scores in fused.items()}
    bounds = {
        kind: Bound(
            thresholds=(_lower_bounds if kind == GENUINE_PAIR else upper_bounds)(
                scores, np.concatenate(people[kind]), RATES
            ),
            images=len(images[kind]),
        )
        for kind, scores in pooled.items()
    }

    weakest = np.concatenate([each.weakest for each in panels])
    [outlier] = _lower_bounds(weakest, np.repeat(numbers, [len(each.members) for each in panels]), [DEFAULT_RATE])
    log_odds = _log_odds(
        pooled[GENUINE_PAIR], [pooled[SKILLED if IMITATED not in pooled else IMITATED], pooled[RANDOM]]
    )
    return Level(references=references, fusion=fusion, outlier=outlier, bounds=bounds, log_odds=log_odds)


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
