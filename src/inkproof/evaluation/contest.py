"""Is a challenger better than the champion? Both are scored afresh, on validation writers new to both."""

from pathlib import Path
from statistics import NormalDist
from typing import NamedTuple

import numpy as np
import pandas as pd

from inkproof.data.pairs import GENUINE_PAIR
from inkproof.data.splits import VALIDATION
from inkproof.evaluation.protocol import equal_error_rates, resampled, selection_error
from inkproof.evaluation.transfer import scored_afresh
from inkproof.models.saved import SavedModel
from inkproof.models.scores import Scores

MIN_PEOPLE = 5  # resampling fewer cannot tell a gain from luck
RESAMPLES = 2000


class Contest(NamedTuple):
    people: int
    challenger: float  # mean EER
    champion: float
    least_gain: float  # the lower end of the 95 % interval of the difference


def contest(challenger: SavedModel, champion: SavedModel, raw: Path, paired: Path) -> Contest | None:
    """None if too few people are left."""
    pairs, scores = scored_afresh([challenger, champion], raw, paired, VALIDATION)
    if pairs.person.nunique() < MIN_PEOPLE or not (pairs.kind != GENUINE_PAIR).any():
        return None
    return compared(pairs, *scores)


def compared(pairs: pd.DataFrame, challenger: Scores, champion: Scores) -> Contest:
    first, second = (pairs.assign(score=scores) for scores in (challenger, champion))
    errors = (selection_error(equal_error_rates(scored)) for scored in (first, second))
    people, gains = pairs.person.nunique(), _resampled_error(second) - _resampled_error(first)
    return Contest(people, next(errors), next(errors), float(np.quantile(gains, _tail(people))))


def _tail(people: int) -> float:
    """2.5 %, less what resampling few people overlooks: their spread is too narrow, and itself uncertain."""
    z, freedom = NormalDist().inv_cdf(0.025), people - 1
    students_t = z + (z**3 + z) / (4 * freedom) + (5 * z**5 + 16 * z**3 + 3 * z) / (96 * freedom**2)
    return NormalDist().cdf(students_t * (people / freedom) ** 0.5)


def _resampled_error(scored: pd.DataFrame) -> Scores:
    """The mean EER. Every person has genuine pairs, so each kind of forgery meets the same draws of people."""
    return np.asarray(np.nanmean([rates["eer"] for rates in resampled(scored, 0.5, RESAMPLES).values()], axis=0))
