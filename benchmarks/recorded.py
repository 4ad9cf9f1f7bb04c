"""Look cells up in the committed tables, and write their figures as text, in %."""

import pandas as pd

from benchmarks import accuracy, differences, results, study
from benchmarks.cells import Cell
from benchmarks.differences import Comparison


def runs_with(*keys: accuracy.Row) -> pd.DataFrame:
    runs = results.read(accuracy.TABLE)
    lines = pd.Series([accuracy.line(run) for run in runs.to_dict("records")], runs.index, str)
    return runs[lines.isin([accuracy.line(key) for key in keys])]


def runs_of(*cells: Cell) -> pd.DataFrame:
    return runs_with(*(cell.key for cell in cells))


def nearest_to_the_paper(dataset: str, model: str) -> pd.DataFrame:
    """The long runs at full size, or else the short one."""
    long = runs_of(*study.on_each_split(dataset, model))
    return runs_of(study.short(dataset, model)) if long.empty else long


def rise(comparison: Comparison) -> list[float]:
    """The rise in EER and the bounds of its interval, or nothing if it has not been measured."""
    rows = results.read(differences.TABLE)
    own = rows[(rows[differences.KEY] == pd.Series(comparison.key)).all(axis=1)]
    return [100 * float(value) for value in own[["rise", "rise_low", "rise_high"]].to_numpy().flat]


def rise_text(comparison: Comparison) -> str:
    return "{:+.1f} [{:+.1f}, {:+.1f}]".format(*found) if (found := rise(comparison)) else ""


def mean(runs: pd.DataFrame, column: str) -> str:
    return "" if runs.empty or not runs[column].all() else f"{100 * runs[column].astype(float).mean():.2f}"


def skilled_bounds(runs: pd.DataFrame) -> tuple[float, float]:
    """One run has its 95 % interval, and several their range."""
    bounds = 100 * runs[["eer_low", "eer_high"] if len(runs) == 1 else ["eer_skilled"]].to_numpy(float)
    return bounds.min(), bounds.max()


def skilled(runs: pd.DataFrame) -> str:
    if runs.empty:
        return ""
    low, high = skilled_bounds(runs)
    spread = f"[{low:.1f}, {high:.1f}]" if len(runs) == 1 else f"({low:.1f} to {high:.1f} in {len(runs)} runs)"
    return f"{mean(runs, 'eer_skilled')} {spread}"
