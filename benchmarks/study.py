"""The cells of the replication study. The grid trains them, and the page looks them up."""

from collections.abc import Callable, Iterable
from dataclasses import replace
from typing import Any

from benchmarks import papers
from benchmarks.cells import Cell
from benchmarks.departures import OtherInput, OtherNegatives
from benchmarks.differences import Comparison
from inkproof.config import TrainConfig
from inkproof.settings import Settings

RECIPE: dict[str, Any] = {"steps": 2000, "validations": 1}  # the papers' protocol keeps the last weights
SMALL: dict[str, Any] = {"size": "64x112", "steps": 400, "start_scale": 0.5}  # ten minutes of a CPU core
SPLIT_SEEDS = (1, 2, 3)
PAPER_CELLS = [(model, dataset) for model, figures in papers.PUBLISHED.items() for dataset in figures]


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


def strict(dataset: str) -> Cell:
    """MSN under our own protocol with its default steps, at the size that a CPU affords."""
    return on_each_split(dataset, "msn", protocol="strict", size=SMALL["size"], start_scale=SMALL["start_scale"])[0]


def ablation(row: papers.Ablation) -> Cell:
    return cell("bhsig-b", row.model, row.choices, **SMALL)


def reseeded() -> list[Comparison]:
    """The same model from other training seeds, which shows how large a difference chance alone makes."""
    return [Comparison(cell("bhsig-b", "msn", **SMALL), cell("bhsig-b", "msn", seed=seed, **SMALL)) for seed in (1, 2)]


def claim(best: papers.Ablation, other: papers.Ablation) -> Comparison:
    return Comparison(ablation(best), ablation(other))


def claims() -> list[Comparison]:
    """Each row of the papers' tables against the row that the table calls best."""
    return [claim(best, row) for best, *rows in papers.ABLATIONS.values() for row in rows]


def small(dataset: str, model: str, **changes: Any) -> Cell:
    return on_each_split(dataset, model, **SMALL | changes)[0]


def short(dataset: str, model: str) -> Cell:
    """A small run whose images start about as small, and grow to the papers' size. It takes a CPU core 40 minutes."""
    return small(dataset, model, size=papers.SIZE, start_scale=0.25)


def causes(dataset: str, model: str) -> dict[str, Comparison]:
    """What may lie between a small run and a paper's figure, changed one at a time."""
    base = small(dataset, model)
    changed = {
        "size: the papers'": short(dataset, model),
        "length: four times the steps": small(dataset, model, steps=4 * SMALL["steps"]),
        "negatives: other people too": OtherNegatives.of(base),
        "preprocessing: ours": OtherInput.of(base, "strict"),
    }
    if dataset in papers.GREY:
        changed["preprocessing: ours, with the ink's tone"] = OtherInput.of(base, "strict_with_tone")
        changed["pen: the ink's tone removed"] = OtherInput.of(base, "without_tone")
        changed["leak: no mask, so the paper's tint shows"] = OtherInput.of(base, "without_mask")
    return {name: Comparison(base, other) for name, other in changed.items()}


def with_strangers(dataset: str, model: str) -> Cell:
    """A small run on one split, which also learns against other people's signatures."""
    return OtherNegatives.of(cell(dataset, model, validations=TrainConfig().validations, **SMALL))


def across_languages(dataset: str) -> Cell:
    own = with_strangers(dataset, "idn")
    return replace(own, left_out=[Cell(other, own.settings) for other in papers.LANGUAGES if other != dataset])


def _cells_of(comparisons: Iterable[Comparison]) -> list[Cell]:
    return [each for comparison in comparisons for each in comparison]


def _all_causes() -> list[Comparison]:
    return [each for model, dataset in PAPER_CELLS for each in causes(dataset, model).values()]


def comparisons() -> list[Comparison]:
    return claims() + reseeded() + _all_causes()


PARTS: dict[str, Callable[[], list[Cell]]] = {
    "papers": lambda: [each for model, dataset in PAPER_CELLS for each in on_each_split(dataset, model)],
    "short": lambda: [short(dataset, model) for model, dataset in PAPER_CELLS],
    "strict": lambda: [strict(dataset) for dataset in papers.PUBLISHED["msn"]],
    "ablations": lambda: _cells_of(claims() + reseeded()),
    "causes": lambda: _cells_of(_all_causes()),
    "strangers": lambda: [with_strangers(dataset, model) for model, dataset in PAPER_CELLS if model == "msn"],
    "languages": lambda: [across_languages(dataset) for dataset in papers.LANGUAGES],
}
