"""The cells of the replication study. The grid trains them, and the page looks them up."""

import shutil
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import cv2
import numpy as np

from benchmarks import papers
from benchmarks.cells import Cell, ensure_arrays, ensure_raw
from benchmarks.differences import Comparison
from inkproof.config import Profile, TrainConfig
from inkproof.data.manifest import read_manifest
from inkproof.data.prepared import IMAGES
from inkproof.imaging import msn_preprocessing
from inkproof.imaging.decode import Pixels, decode
from inkproof.settings import Settings
from inkproof.workspace import paths

# Chosen on the validation writers of split seed 0.
RECIPE: dict[str, Any] = {"steps": 2000, "validations": 1}
SMALL: dict[str, Any] = {"size": "64x112", "steps": 400, "start_scale": 0.5}  # ten minutes of a CPU core
SPLIT_SEEDS = (1, 2, 3)


def cell(
    dataset: str,
    model: str,
    choices: dict[str, Any] | None = None,
    *,
    protocol: str = "paper",
    size: str = papers.SIZE,
    split: dict[str, int] | None = None,
    **train: Any,
) -> Cell:
    """One model on one dataset. `choices` change its design, and `train` its recipe."""
    height, width = map(int, size.split("x"))
    profile, recipe = f"{protocol}_{size}", RECIPE if protocol == "paper" else {}
    settings = {
        "protocol": protocol,
        "models": [model],
        model: (choices or {}) | {"profile": profile, "train": recipe | train},
        "preprocess": {profile: {"height": height, "width": width}},
        "split": split or {"seed": SPLIT_SEEDS[0]},
    }
    return Cell(dataset, Settings.model_validate(settings))


def on_each_split(dataset: str, model: str, **changes: Any) -> list[Cell]:
    """CEDAR has folds, since one split tests only five of its writers."""
    folds = [{"seed": 1, "folds": papers.CEDAR_FOLDS, "fold": fold + 1} for fold in range(papers.CEDAR_FOLDS)]
    splits = folds if dataset == "cedar" else [{"seed": seed} for seed in SPLIT_SEEDS]
    return [cell(dataset, model, split=split, **changes) for split in splits]


def ablation(row: papers.Ablation, seed: int = 0) -> Cell:
    return cell("bhsig-b", row.model, row.choices, seed=seed, **SMALL)


@dataclass(frozen=True)
class OtherInput(Cell):
    """A cell of the papers' protocol, with another preprocessing than theirs."""

    input: str = ""

    @classmethod
    def of(cls, base: Cell, name: str) -> Cell:
        profile, config = f"{name}_{papers.SIZE}", base.settings.config_of(base.model)
        changes = {
            base.model: config.model_copy(update={"profile": profile}),
            "preprocess": {profile: base.settings.preprocess[config.profile]},
        }
        return cls(base.dataset, base.settings.model_copy(update=changes), input=name)

    @property
    def key(self) -> dict[str, Any]:
        return (key := super().key) | {"variant": f"{key['variant']} input={self.input}"}

    def ensure_arrays(self, archives: Path | None) -> None:
        if not paths.processed(self.dataset, profile := self.settings.profile_of(self.model)).exists():
            INPUTS[self.input](self.dataset, profile, archives)


def _by_our_preprocessing(even_tone: bool, dataset: str, profile: str, archives: Path | None) -> None:
    settings = {"models": ["msn"], "msn": {"profile": profile}, "preprocess": {profile: {"even_tone": even_tone}}}
    ensure_arrays(dataset, Settings.model_validate(settings), archives)


def _by_function(prepare: Callable[[Pixels], Pixels], dataset: str, profile: str, archives: Path | None) -> None:
    """The tables stay those of the papers' preprocessing, so the pairs do too."""
    ensure_raw(dataset, archives)
    cell(dataset, "msn").ensure_arrays(archives)
    raw, out = paths.raw(dataset), paths.processed(dataset, profile)
    images = np.stack([prepare(decode((raw / path).read_bytes())) for path in read_manifest(raw).path])
    shutil.copytree(paths.processed(dataset, f"paper_{papers.SIZE}"), out)
    np.save(out / IMAGES, images)


def _without_tone(grey: Pixels) -> Pixels:
    _, bilevel = cv2.threshold(grey, 0, 255, cv2.THRESH_BINARY | cv2.THRESH_OTSU)
    return msn_preprocessing.extract_ink(np.asarray(bilevel), Profile().min_component)


def _without_mask(grey: Pixels) -> Pixels:
    return np.asarray(cv2.resize(255 - grey, (msn_preprocessing.WIDTH, msn_preprocessing.HEIGHT)))


INPUTS = {
    "strict": partial(_by_our_preprocessing, True),
    "strict_with_tone": partial(_by_our_preprocessing, False),
    "without_tone": partial(_by_function, _without_tone),
    "without_mask": partial(_by_function, _without_mask),
}


class _WithStrangers(Settings):
    """The papers' protocol, but with the negatives of ours."""

    def train_config_of(self, model: str) -> TrainConfig:
        return super().train_config_of(model).model_copy(update={"random_share": TrainConfig().random_share})


@dataclass(frozen=True)
class OtherNegatives(Cell):
    @classmethod
    def of(cls, base: Cell) -> Cell:
        return cls(base.dataset, _WithStrangers.model_validate(base.settings.model_dump()))

    @property
    def key(self) -> dict[str, Any]:
        return (key := super().key) | {"variant": f"{key['variant']} random_share={TrainConfig().random_share}"}


def _retrained(base: Cell, **changes: Any) -> Cell:
    return cell(base.dataset, base.model, split=base.settings.split.model_dump(), **changes)


# What may lie between our figure and a paper's. Each changes one thing in a cell.
CAUSES: dict[str, Callable[[Cell], Cell]] = {
    "size: 64x112": partial(_retrained, size="64x112"),
    "length: a quarter of the steps": partial(_retrained, steps=RECIPE["steps"] // 4),
    "negatives: other people too": OtherNegatives.of,
    "preprocessing: ours": partial(OtherInput.of, name="strict"),
    "preprocessing: ours, with the ink's tone": partial(OtherInput.of, name="strict_with_tone"),
    "pen: the ink's tone removed": partial(OtherInput.of, name="without_tone"),
    "leak: the paper's tint left in": partial(OtherInput.of, name="without_mask"),
}


def ablations() -> list[Cell]:
    """Each row of the papers' tables, and MSN from two more seeds, which shows what chance alone does."""
    rows = [row for table in papers.ABLATIONS.values() for row in table]
    return [*map(ablation, rows), *(each.after for each in reseeded())]


def reseeded() -> list[Comparison]:
    return [Comparison(cell("bhsig-b", "msn", **SMALL), cell("bhsig-b", "msn", seed=seed, **SMALL)) for seed in (1, 2)]


def comparisons() -> list[Comparison]:
    tables = papers.ABLATIONS.values()
    return [Comparison(ablation(best), ablation(row)) for best, *rows in tables for row in rows] + reseeded()


PARTS = {"ablations": ablations}
