"""By how much one list of cells errs more than another, on the same writers. It writes differences.csv."""

from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from benchmarks import accuracy
from benchmarks.cells import Cell
from inkproof.data.pairs import RANDOM, SKILLED
from inkproof.evaluation.protocol import equal_error_rates, resampled
from inkproof.scores import Scores

TABLE, KEY, RESAMPLES = "differences.csv", ["before", "after"], 2000


class Comparison(NamedTuple):
    """Two cells with the same test writers."""

    before: Cell
    after: Cell

    @property
    def key(self) -> dict[str, str]:
        return {name: accuracy.line(cell.key) for name, cell in self._asdict().items()}

    def row(self) -> dict[str, Any]:
        scored = (pd.read_csv(cell.scores_file, dtype={"person": str}) for cell in self)
        return self.key | {name: round(value, 4) for name, value in paired_difference(*scored).items()}


def paired_difference(before: pd.DataFrame, after: pd.DataFrame) -> dict[str, float]:
    """The rise in skilled EER, with its 95 % interval. Each resample draws the same people for both."""
    if set(before.person) != set(after.person):
        raise ValueError("a paired interval needs the same people on both sides")
    low, high = np.quantile(_resampled_eers(after) - _resampled_eers(before), [0.025, 0.975])
    rise = equal_error_rates(after)[SKILLED] - equal_error_rates(before)[SKILLED]
    return {"rise": rise, "rise_low": float(low), "rise_high": float(high)}


def _resampled_eers(scored: pd.DataFrame) -> Scores:
    return resampled(scored[scored.kind != RANDOM], 0.5, RESAMPLES)[SKILLED]["eer"]
