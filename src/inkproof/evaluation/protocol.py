"""Score a split's pairs, and turn the scores into a threshold and figures for each kind of forgery."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd

from inkproof.data.pairs import FORGERY_KINDS, GENUINE_PAIR
from inkproof.data.prepared import Prepared
from inkproof.evaluation import metrics
from inkproof.models.base import SignatureModel
from inkproof.models.inference import Encoded
from inkproof.models.scores import Scores

CURVE_POINTS = 200


def encode_split(model: SignatureModel, data: Prepared, split: str) -> Encoded:
    return Encoded.of(model, data.pixels, data.images_of(split).index.to_numpy())


def score_split(encoded: Encoded, data: Prepared, split: str) -> pd.DataFrame:
    pairs = data.pairs_of(split)
    return pairs.assign(
        person=data.images.person.loc[pairs.reference].to_numpy(),
        score=encoded.score(pairs[["reference", "query"]].to_numpy()),
    )


def _contests(scored: pd.DataFrame) -> Iterator[tuple[str, Scores, Scores]]:
    """Each kind of forgery that occurs, with the genuine pairs' scores and its own."""
    genuine = scored.score[scored.kind == GENUINE_PAIR].to_numpy()
    for kind in FORGERY_KINDS:
        if len(forged := scored.score[scored.kind == kind].to_numpy()):
            yield kind, genuine, forged


def equal_error_rates(scored: pd.DataFrame) -> dict[str, float]:
    return {kind: metrics.equal_error_rate(genuine, forged) for kind, genuine, forged in _contests(scored)}


def selection_error(eers: dict[str, float]) -> float:
    """What ranks checkpoints and models. Skilled forgeries alone would reward ignoring the reference."""
    return float(np.mean(list(eers.values())))


def choose_threshold(validation: pd.DataFrame) -> float:
    """The equal-error point of the kind of forgery that needs the stricter one."""
    return max(metrics.equal_error_threshold(genuine, forged) for _, genuine, forged in _contests(validation))


def figures(scored: pd.DataFrame, threshold: float, resamples: int) -> dict[str, Any]:
    """A kind of forgery that the data lacks has None for its rates: it was not measured."""
    result: dict[str, Any] = {"people": scored.person.nunique(), "mean_eer": selection_error(equal_error_rates(scored))}
    result |= {kind: dict.fromkeys(("eer", "far", "frr", "aer", "acc", "auc")) for kind in FORGERY_KINDS}
    samples = resampled(scored, threshold, resamples)
    for kind, genuine, forged in _contests(scored):
        result[kind] = metrics.rates(genuine, forged, threshold) | metrics.intervals(samples[kind])
    return result


def resampled(scored: pd.DataFrame, threshold: float, resamples: int) -> dict[str, dict[str, Scores]]:
    """For each kind of forgery that occurs, each rate in each resample of the people."""
    samples = {}
    for kind, _, _ in _contests(scored):
        rows = scored[scored.kind.isin([GENUINE_PAIR, kind])]
        arrays = rows.score.to_numpy(), (rows.kind != kind).to_numpy(), pd.factorize(rows.person, sort=True)[0]
        samples[kind] = metrics.resampled_rates(*arrays, threshold, resamples)
    return samples


def roc(scored: pd.DataFrame) -> dict[str, pd.DataFrame]:
    """A curve for each kind of forgery; empty if it was not measured."""
    curves = dict.fromkeys(FORGERY_KINDS, pd.DataFrame(columns=["threshold", "far", "true_accept_rate"]))
    for kind, genuine, forged in _contests(scored):
        thresholds, far, frr = metrics.error_curve(genuine, forged)
        shown = np.unique(np.linspace(0, len(far) - 1, CURVE_POINTS).round().astype(int))[::-1]
        curves[kind] = pd.DataFrame(np.column_stack([thresholds, far, 1 - frr])[shown], columns=curves[kind].columns)
    return curves
