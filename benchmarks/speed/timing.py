"""A row of speed.csv, and the clocks behind it."""

import time
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import torch

from benchmarks import results
from benchmarks.cells import Cell, ensure_arrays
from inkproof.data.prepared import PreparedDataset
from inkproof.settings import Settings


class Row(NamedTuple):
    task: str
    input: str
    unit: str
    ours: float
    baseline: str
    theirs: float
    device: str = "cpu"

    def as_record(self) -> dict[str, Any]:
        figures = {"ours": self.ours, "theirs": self.theirs, "ratio": self.ours / self.theirs}
        record = self._asdict() | {name: float(f"{value:.4g}") for name, value in figures.items()}
        del record["device"]
        return record | {"hardware": results.hardware(self.device)}


def seconds(action: Callable[..., object], *arguments: object) -> float:
    start = time.perf_counter()
    action(*arguments)
    if torch.cuda.is_available():
        torch.cuda.synchronize()
    return time.perf_counter() - start


def median_seconds[T](action: Callable[[T], object], inputs: Iterable[T]) -> float:
    """The first input only warms up."""
    return float(np.median([seconds(action, each) for each in inputs][1:]))


def prepared(dataset: str, height: int, width: int, archives: Path | None = None) -> PreparedDataset:
    """Split seed 0, which is for development. The arrays are those of the grid."""
    name = f"strict_{height}x{width}"
    settings = {"models": ["msn"], "msn": {"profile": name}, "preprocess": {name: {"height": height, "width": width}}}
    cell = Cell(dataset, Settings.model_validate(settings))
    ensure_arrays(dataset, cell.settings, archives)
    return cell.prepared
