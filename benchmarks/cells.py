"""Train and measure a list of cells, from preprocessed arrays, recording each in accuracy.csv as it ends."""

import argparse
import multiprocessing
import re
import shutil
import tempfile
import traceback
from collections.abc import Callable, Iterable
from concurrent.futures import Future, ProcessPoolExecutor, ThreadPoolExecutor, as_completed
from contextlib import chdir
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple

import torch

from benchmarks import accuracy, reproduction, results
from inkproof import process
from inkproof.allocator import keep_freed_memory
from inkproof.config import Settings
from inkproof.data.ingest import ingest
from inkproof.data.layouts import recognise
from inkproof.data.manifest import ORIGIN
from inkproof.data.prepared import Prepared
from inkproof.data.source import open_source
from inkproof.data.splits import TEST, VALIDATION
from inkproof.errors import InputError
from inkproof.evaluation.assessment import assess
from inkproof.evaluation.decision import Rules
from inkproof.evaluation.protocol import choose_threshold, encode_split, figures, score_split
from inkproof.files import digest
from inkproof.models import lineage
from inkproof.models.base import SignatureModel
from inkproof.models.card import TrainedOn
from inkproof.models.runtime import best_device
from inkproof.stages import pairs, preprocess
from inkproof.training.calibration import calibrate
from inkproof.training.checkpoint import Checkpoint, Progress
from inkproof.training.loop import fit
from inkproof.workspace import paths
from inkproof.workspace.fingerprint import fingerprint


@dataclass(frozen=True)
class Cell:
    dataset: str
    settings: Settings  # with one model
    left_out: list[Cell] = field(default_factory=list)  # datasets that the model is also tested on
    parent: Cell | None = None  # to fine-tune

    @property
    def model(self) -> str:
        return self.settings.models[0]

    @property
    def key(self) -> dict[str, Any]:
        key = accuracy.key(self.dataset, self.model, self.settings.model_dump())
        return key | {"trained_on": f"{self.parent.key['trained_on']} then {key['trained_on']}"} if self.parent else key

    @cached_property
    def lenders(self) -> list[Cell]:
        return [Cell(name, self.settings) for name in self.settings.lenders_of(self.dataset, self.model)]

    @property
    def tested(self) -> list[Cell]:
        return [self, *self.lenders, *self.left_out]

    def key_on(self, other: Cell) -> dict[str, Any]:
        return self.key | {name: other.key[name] for name in ("dataset", "protocol")}

    @cached_property
    def prepared(self) -> Prepared:
        processed = paths.processed(self.dataset, self.settings.profile_of(self.model))
        with tempfile.TemporaryDirectory() as paired:
            pairs.run(self.dataset, self.settings, out=Path(paired))
            return Prepared.load(processed, Path(paired), self.settings.protocol)

    @property
    def checkpoint(self) -> Checkpoint:
        parent = self.parent and self.parent.checkpoint.key
        key = digest(self.key, fingerprint("train", self.settings, self.model), parent)
        return Checkpoint(paths.SCRATCH / "grid" / key / "checkpoint.pt", key)


def ensure_arrays(dataset: str, settings: Settings, archives: Path | None) -> None:
    [profile] = settings.profiles
    if not (paths.processed(dataset, profile) / ORIGIN).exists():  # it is written last
        ensure_raw(dataset, archives)
        preprocess.run(dataset, settings, profile)


def ensure_raw(dataset: str, archives: Path | None) -> None:
    if not ((raw := paths.raw(dataset)) / ORIGIN).exists():
        if archives is None:
            raise SystemExit(f"{Path('data').absolute()} lacks {dataset}: give --archives")
        shutil.rmtree(raw, ignore_errors=True)
        raw.mkdir(parents=True)
        with open_source(archives / f"{dataset}.zip") as source:
            ingest(source, recognise(source, dataset, None, None, False), raw, None, False)


class Trained(NamedTuple):
    network: SignatureModel
    progress: Progress
    trained_on: TrainedOn


def train(cell: Cell) -> Trained:
    """The checkpoint is kept, so a second call only loads it."""
    data, parent = cell.prepared, train(cell.parent) if cell.parent else None
    data = replace(data, borrowed=[data.borrow(lender.prepared) for lender in cell.lenders])
    design, recipe = cell.settings.design_of(cell.model), cell.settings.recipe_of(cell.model)
    trained_on = lineage.record(data, False, recipe.forged_per_writer > 0, parent.trained_on if parent else None)
    for each in cell.tested:
        if lineage.seen_before(trained_on, each.prepared):
            raise InputError(f"{accuracy.line(cell.key)} would meet people that {each.dataset} holds out")
    start = parent.network if parent else None
    network, progress = fit(design, data, recipe, best_device(), cell.checkpoint, parent=start)
    return Trained(network, progress, trained_on)


def measure(cell: Cell, threads: int) -> list[dict[str, Any]]:
    """A joint model is measured on each of its datasets, with thresholds from that one's validation writers."""
    process.set_up()
    keep_freed_memory()
    torch.set_num_threads(threads)
    (network, progress, _), resamples = train(cell), cell.settings.evaluate.resamples
    rows, thresholds = [], []
    for each in [cell, *cell.lenders]:
        data = each.prepared
        threshold = choose_threshold(score_split(encode_split(network, data, VALIDATION), data, VALIDATION))
        metrics = assess(network, data, threshold, Rules(calibrate(network, data), None), resamples).metrics
        rows += accuracy.rows(cell.key_on(each), metrics)
        thresholds.append(metrics["threshold"])
    for each in cell.left_out:
        data = each.prepared
        scored = score_split(encode_split(network, data, TEST), data, TEST)
        rows += accuracy.rows(cell.key_on(each), {TEST: figures(scored, thresholds[0], resamples)})
    return [row | accuracy.cost(progress.seconds, best_device().type) for row in rows]


def apart[T](function: Callable[..., T], *arguments: object) -> T:
    """In a fresh process: the allocator's settings cannot be taken back, and one that is killed breaks its pool."""
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        return pool.submit(function, *arguments).result()


def run_all(missing: dict[str, Cell], jobs: int, commit: str) -> list[str]:
    """Record each result as it comes. Returns the cells that failed."""
    threads, failed = max(1, torch.get_num_threads() // jobs), []
    started: dict[str, Future[list[dict[str, Any]]]] = {}

    def after_its_parent(cell: Cell) -> list[dict[str, Any]]:
        if cell.parent and (earlier := started.get(accuracy.line(cell.parent.key))):
            earlier.result()
        return apart(measure, cell, threads)

    pool = ThreadPoolExecutor(jobs)
    for line, cell in missing.items():
        started[line] = pool.submit(after_its_parent, cell)
    lines = {future: line for line, future in started.items()}
    try:
        for finished in as_completed(lines):
            if error := finished.exception():
                traceback.print_exception(error)
                failed.append(lines[finished])
            else:
                results.update(accuracy.TABLE, [row | {"commit": commit} for row in finished.result()], accuracy.KEY)
                reproduction.write()
    finally:
        pool.shutdown(cancel_futures=True)
    return failed


def parser(description: str | None, seeds: list[int]) -> argparse.ArgumentParser:
    options = results.work_parser(description)
    options.add_argument("--seeds", type=int, nargs="+", default=seeds, help="of the splits; 0 is for development")
    options.add_argument("--only", default="", help="a pattern that a cell's line must match")
    options.add_argument("--jobs", type=int, default=1, help="cells at once; they share the cores")
    options.add_argument("--arrays-only", action="store_true", help="preprocess, for another machine, and stop")
    return options


def run_missing(cells: Iterable[Cell], options: argparse.Namespace) -> None:
    done = {accuracy.line(row) for row in results.read(accuracy.TABLE).to_dict("records")}
    missing = {
        line: cell
        for cell in cells
        if re.search(options.only, line := accuracy.line(cell.key))
        and not {accuracy.line(cell.key_on(each)) for each in cell.tested} <= done
    }
    print(f"{len(missing)} cells to run", *missing, sep="\n", flush=True)
    options.work.mkdir(parents=True, exist_ok=True)
    with chdir(options.work):
        for cell in missing.values():
            for each in cell.tested + (cell.parent.tested if cell.parent else []):
                ensure_arrays(each.dataset, each.settings, options.archives)
        if options.arrays_only:
            return
        failed = run_all(missing, options.jobs, options.commit)
    reproduction.write()
    if failed:
        raise SystemExit("\n".join(["These cells failed:", *failed]))
