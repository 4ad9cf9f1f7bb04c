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
from typing import Any

import torch

from benchmarks import accuracy, results
from benchmarks.accuracy import Row
from inkproof import process
from inkproof.allocator import keep_freed_memory
from inkproof.bundle import lineage
from inkproof.bundle.saved import SavedModel
from inkproof.data.importers.ingest import ingest
from inkproof.data.importers.layouts import recognise
from inkproof.data.importers.source import open_source
from inkproof.data.manifest import ORIGIN
from inkproof.data.pairs import RANDOM
from inkproof.data.prepared import PreparedDataset
from inkproof.data.splits import TEST
from inkproof.errors import InputError
from inkproof.evaluation.assessment import assess
from inkproof.evaluation.protocol import choose_threshold, encode_split, figures, score_split
from inkproof.evaluation.results import SplitFigures
from inkproof.evaluation.shortcuts import stranger_eer
from inkproof.files import digest, replacing
from inkproof.models.runtime import best_device
from inkproof.pipeline.fingerprint import fingerprint
from inkproof.pipeline.stages import pairs, preprocess
from inkproof.pipeline.table import Job
from inkproof.settings import Settings
from inkproof.training.checkpoint import Checkpoint, Progress
from inkproof.training.model import train_model
from inkproof.training.recalibration import with_thresholds_from
from inkproof.workspace import paths


@dataclass(frozen=True)
class Cell:
    dataset: str
    settings: Settings  # with one model
    left_out: list[Cell] = field(default_factory=list)  # datasets that the model is also tested on
    parent: Cell | None = None  # to fine-tune
    with_pens: bool = False  # also measure it with the pens visible

    @property
    def model(self) -> str:
        return self.settings.models[0]

    @property
    def key(self) -> dict[str, Any]:
        key = accuracy.key(self.dataset, self.model, self.settings.model_dump())
        return key | {"trained_on": f"{self.parent.key['trained_on']} then {key['trained_on']}"} if self.parent else key

    @cached_property
    def extra_datasets(self) -> list[Cell]:
        return [Cell(name, self.settings) for name in self.settings.extra_datasets_of(self.dataset, self.model)]

    @property
    def tested(self) -> list[Cell]:
        return [self, *self.extra_datasets, *self.left_out]

    def key_on(self, other: Cell) -> dict[str, Any]:
        return self.key | {name: other.key[name] for name in ("dataset", "protocol")}

    def ensure_arrays(self, archives: Path | None) -> None:
        ensure_arrays(self.dataset, self.settings, archives)

    @property
    def scores_file(self) -> Path:
        """Where its scored pairs are kept, for comparing cells writer by writer."""
        return Path("scores", f"{digest(accuracy.line(self.key))}.csv.gz")

    @cached_property
    def prepared(self) -> PreparedDataset:
        processed = paths.processed(self.dataset, self.settings.profile_of(self.model))
        with tempfile.TemporaryDirectory() as paired:
            pairs.run(Job("pairs", self.dataset), self.settings, out=Path(paired))
            return PreparedDataset.load(processed, Path(paired), self.settings.protocol)

    @property
    def checkpoint(self) -> Checkpoint:
        parent = self.parent and self.parent.checkpoint.key
        key = digest(self.key, fingerprint(Job("train", self.dataset, self.model), self.settings), parent)
        return Checkpoint(paths.SCRATCH / "grid" / key / "checkpoint.pt", key)


def ensure_arrays(dataset: str, settings: Settings, archives: Path | None) -> None:
    [profile] = settings.profiles
    if not (paths.processed(dataset, profile) / ORIGIN).exists():  # it is written last
        ensure_raw(dataset, archives)
        preprocess.run(Job("preprocess", dataset, profile), settings)


def ensure_raw(dataset: str, archives: Path | None) -> None:
    if not ((raw := paths.raw(dataset)) / ORIGIN).exists():
        if archives is None:
            raise SystemExit(f"{Path('data').absolute()} lacks {dataset}: give --archives")
        shutil.rmtree(raw, ignore_errors=True)
        raw.mkdir(parents=True)
        with open_source(archives / f"{dataset}.zip") as source:
            ingest(source, recognise(source, dataset, None, None, False), raw, None, False)


def train(cell: Cell) -> tuple[SavedModel, Progress]:
    """Train a cell's model as the train stage does. The checkpoint is kept, so a second call only loads it."""
    data, parent = cell.prepared, train(cell.parent)[0] if cell.parent else None
    data = replace(data, extra=[data.borrow(other.prepared) for other in cell.extra_datasets])
    model, progress = train_model(cell.model, cell.settings, data, cell.checkpoint, parent)
    for each in cell.tested:
        if lineage.seen_before(model.card.trained_on, each.prepared):
            raise InputError(f"{accuracy.line(cell.key)} has met people that {each.dataset} holds out")
    return model, progress


def measure(cell: Cell, threads: int) -> list[Row]:
    """Train a cell, and return its rows of accuracy.csv."""
    process.set_up()
    keep_freed_memory()
    torch.set_num_threads(threads)
    model, progress = train(cell)
    rows = _as_the_papers_do(cell, model, progress) if cell.settings.protocol == "paper" else _strictly(cell, model)
    return [row | accuracy.cost(progress.seconds, best_device().type) for row in rows]


def _as_the_papers_do(cell: Cell, model: SavedModel, progress: Progress) -> list[Row]:
    """With one reference alone: more would take Single Stream longer than its training."""
    data, resamples = cell.prepared, cell.settings.evaluate.resamples
    encoded = encode_split(model.network, data, TEST)
    test = score_split(encoded, data, TEST)
    with replacing(cell.scores_file) as partial:
        test[["person", "kind", "score"]].to_csv(partial, index=False, compression="gzip")
    threshold = choose_threshold(test[test.kind != RANDOM])
    found = SplitFigures(**dict(figures(test, threshold, resamples)), stranger_eer=stranger_eer(encoded, data, TEST))
    [row] = accuracy.rows(cell.key, found, None)
    rows = [row | {"training_eer": round(progress.history[-1]["skilled_eer"], 4)}]
    for each in cell.left_out:
        test = score_split(encode_split(model.network, each.prepared, TEST), each.prepared, TEST)
        rows += accuracy.rows(cell.key_on(each), SplitFigures(**dict(figures(test, threshold, resamples))), None)
    return rows


def _strictly(cell: Cell, model: SavedModel) -> list[Row]:
    """As the evaluate stage does. A joint model gets thresholds anew on each of its other datasets."""
    resamples = cell.settings.evaluate.resamples
    own, rows = assess(model, cell.prepared, resamples), []
    for each in cell.tested:
        data, key = each.prepared, cell.key_on(each)
        if each in cell.left_out:
            test = score_split(encode_split(model.network, data, TEST), data, TEST)
            rows += accuracy.rows(key, SplitFigures(**dict(figures(test, own[0].threshold, resamples))), None)
        else:
            found, scored = own if each is cell else assess(with_thresholds_from(data, model), data, resamples)
            test = scored[TEST]
            rows += accuracy.rows(key, found.test, found.validation)
        if cell.with_pens:
            from benchmarks import pens  # the papers' grid must run without SciPy

            seeing = pens.figures_with_pens(model.network, data, pens.cues_of(each.dataset), test, resamples)
            rows += accuracy.rows(key | {"variant": f"{key['variant']} pens_visible=True"}, seeing, None)
    return rows


def apart[T](function: Callable[..., T], *arguments: object) -> T:
    """In a fresh process: the allocator's settings cannot be taken back, and one that is killed breaks its pool."""
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        return pool.submit(function, *arguments).result()


def run_all(missing: dict[str, Cell], jobs: int, commit: str) -> list[str]:
    """Record each result as it comes. Returns the cells that failed."""
    threads, failed = max(1, torch.get_num_threads() // jobs), []
    started: dict[str, Future[list[Row]]] = {}

    def after_its_parent(cell: Cell) -> list[Row]:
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
    finally:
        pool.shutdown(cancel_futures=True)
    return failed


def parser(description: str | None) -> argparse.ArgumentParser:
    options = results.work_parser(description)
    options.add_argument("--only", default="", help="a pattern that a cell's line must match")
    options.add_argument("--jobs", type=int, default=1, help="cells at once; they share the cores")
    options.add_argument("--arrays-only", action="store_true", help="preprocess, for another machine, and stop")
    return options


def run_missing(cells: Iterable[Cell], options: argparse.Namespace, again: Iterable[Cell] = ()) -> None:
    """Run the cells that accuracy.csv lacks, and those to run `again` even though it has them."""
    done = {accuracy.line(row) for row in results.read(accuracy.TABLE).to_dict("records")}
    done -= {accuracy.line(cell.key) for cell in again}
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
                each.ensure_arrays(options.archives)
                if cell.with_pens:
                    from benchmarks import pens

                    pens.cues_of(each.dataset)
        if options.arrays_only:
            return
        failed = run_all(missing, options.jobs, options.commit)
    if failed:
        raise SystemExit("\n".join(["These cells failed:", *failed]))
