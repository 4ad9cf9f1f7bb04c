"""Score a split's pairs, and turn the scores into a threshold and figures for each kind of forgery."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from inkproof import metrics
from inkproof.config import GENUINE
from inkproof.data.pairs import FORGERY_KINDS
from inkproof.data.prepared import PreparedDataset
from inkproof.evaluation.results import Figures, Rates
from inkproof.models.base import SignatureModel
from inkproof.models.inference import EncodedImages
from inkproof.scores import Scores

CURVE_POINTS = 200


def encode_split(model: SignatureModel, data: PreparedDataset, split: str) -> EncodedImages:
    """Encode every image of a split."""
    return EncodedImages.of(model, data.pixels, data.images_of(split).index.to_numpy())


def score_split(encoded: EncodedImages, data: PreparedDataset, split: str) -> pd.DataFrame:
    """Return a split's pairs with each one's `score` and `person`."""
    pairs = data.pairs_of(split)
    return pairs.assign(
        person=data.images.person.loc[pairs.reference].to_numpy(),
        score=encoded.score(pairs[["reference", "query"]].to_numpy()),
    )


def _by_kind(scored: pd.DataFrame) -> Iterator[tuple[str, Scores, Scores]]:
    """Yield each kind of forgery that occurs, with the genuine pairs' scores and its own."""
    genuine = scored.score[scored.kind == GENUINE].to_numpy()
    for kind in FORGERY_KINDS:
        if len(forged := scored.score[scored.kind == kind].to_numpy()):
            yield kind, genuine, forged


def equal_error_rates(scored: pd.DataFrame) -> dict[str, float]:
    """Return the EER for each kind of forgery that occurs."""
    return {kind: metrics.equal_error_rate(genuine, forged) for kind, genuine, forged in _by_kind(scored)}


def selection_error(eers: dict[str, float]) -> float:
    """Return the mean EER, which ranks models. Skilled forgeries alone would reward ignoring the reference."""
    return float(np.mean(list(eers.values())))


def choose_threshold(validation: pd.DataFrame) -> float:
    """Return the equal-error point of the kind of forgery that needs the stricter one."""
    return max(metrics.equal_error_threshold(genuine, forged) for _, genuine, forged in _by_kind(validation))


def figures(scored: pd.DataFrame, threshold: float, resamples: int) -> Figures:
    """Compute the error rates of scored trials, with their intervals. A kind of forgery that is absent has none."""
    rates = dict.fromkeys(FORGERY_KINDS, Rates(eer=None, far=None, frr=None, aer=None, acc=None, auc=None))
    samples = resampled(scored, threshold, resamples)
    for kind, genuine, forged in _by_kind(scored):
        rates[kind] = Rates(**metrics.rates(genuine, forged, threshold) | metrics.intervals(samples[kind]))
    return Figures(people=scored.person.nunique(), mean_eer=selection_error(equal_error_rates(scored)), **rates)


def resampled(scored: pd.DataFrame, threshold: float, resamples: int) -> dict[str, dict[str, Scores]]:
    """Return, for each kind of forgery that occurs, each rate in each resample of the people."""
    samples = {}
    for kind, _, _ in _by_kind(scored):
        rows = scored[scored.kind.isin([GENUINE, kind])]
        arrays = rows.score.to_numpy(), (rows.kind != kind).to_numpy(), pd.factorize(rows.person, sort=True)[0]
        samples[kind] = metrics.resampled_rates(*arrays, threshold, resamples)
    return samples


def roc(scored: pd.DataFrame) -> dict[str, pd.DataFrame]:
    """Return a curve for each kind of forgery; empty if it was not measured."""
    curves = dict.fromkeys(FORGERY_KINDS, pd.DataFrame(columns=["threshold", "far", "true_accept_rate"]))
    for kind, genuine, forged in _by_kind(scored):
        thresholds, far, frr = metrics.error_curve(genuine, forged)
        shown = np.unique(np.linspace(0, len(far) - 1, CURVE_POINTS).round().astype(int))[::-1]
        curves[kind] = pd.DataFrame(np.column_stack([thresholds, far, 1 - frr])[shown], columns=curves[kind].columns)
    return curves
