"""Measure whether a challenger beats the champion.

Both are scored afresh, on validation writers who are new to both.
"""

from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy import stats

from inkproof.bundle.saved import SavedModel
from inkproof.config import GENUINE
from inkproof.data.splits import VALIDATION
from inkproof.evaluation.protocol import equal_error_rates, resampled, selection_error
from inkproof.evaluation.transfer import scored_afresh
from inkproof.scores import Scores

MIN_PEOPLE = 5  # resampling fewer cannot tell a gain from luck
RESAMPLES = 2000


class ModelComparison(NamedTuple):
    """The error of two models on the same people, and the least gain that the difference supports."""

    people: int
    challenger: float  # mean EER
    champion: float
    least_gain: float  # the lower end of the 95 % interval of the difference


def compare_models(challenger: SavedModel, champion: SavedModel, raw: Path, paired: Path) -> ModelComparison | None:
    """Compare two models on a dataset's validation writers. Return None if too few people are new to both."""
    pairs, scores = scored_afresh([challenger, champion], raw, paired, VALIDATION)
    if pairs.person.nunique() < MIN_PEOPLE or not (pairs.kind != GENUINE).any():
        return None
    return compared(pairs, *scores)


def compared(pairs: pd.DataFrame, challenger: Scores, champion: Scores) -> ModelComparison:
    """Compare two models' scores of the same pairs."""
    first, second = (pairs.assign(score=scores) for scores in (challenger, champion))
    errors = (selection_error(equal_error_rates(scored)) for scored in (first, second))
    people, gains = pairs.person.nunique(), _resampled_error(second) - _resampled_error(first)
    return ModelComparison(people, next(errors), next(errors), float(np.quantile(gains, _tail(people))))


def _tail(people: int) -> float:
    """Return the quantile that gives a 2.5 % tail with few people, whose resampled spread is too narrow."""
    return float(stats.norm.cdf(stats.t.ppf(0.025, people - 1) * (people / (people - 1)) ** 0.5))


def _resampled_error(scored: pd.DataFrame) -> Scores:
    """Return the mean EER. Every person has genuine pairs, so each kind of forgery meets the same draws of people."""
    return np.asarray(np.nanmean([rates["eer"] for rates in resampled(scored, 0.5, RESAMPLES).values()], axis=0))
