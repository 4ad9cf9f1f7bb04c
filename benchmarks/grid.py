"""Reproduce both papers: train and measure each cell that accuracy.csv lacks, then rewrite docs/reproduction.md.

    python -m benchmarks.grid WORK --archives FOLDER --size 64x112 --train steps=400 start_scale=0.5 --jobs 2

It needs only the core's dependencies. Once WORK/data/processed holds the arrays, it needs no archives either.
Killed, it goes on where it was.
"""

import argparse
from collections.abc import Iterator
from dataclasses import replace
from itertools import product
from typing import Any

from benchmarks import papers
from benchmarks.cells import Cell, parser, run_missing
from inkproof.settings import Settings


def cell(
    dataset: str, protocol: str, model: str, choices: dict[str, Any], size: str, train: dict[str, Any], **split: int
) -> Cell:
    """One model on one dataset. `choices` change its design, and `train` its recipe."""
    height, width = map(int, size.split("x"))
    profile = f"{protocol}_{size}"
    settings = {
        "protocol": protocol,
        "models": [model],
        model: choices | {"profile": profile, "train": train},
        "preprocess": {profile: {"height": height, "width": width}},
        "split": split,
    }
    return Cell(dataset, Settings.model_validate(settings))


def cells(options: argparse.Namespace) -> Iterator[Cell]:
    """What can be set beside the papers' figures comes first."""

    def of(dataset: str, protocol: str, model: str, choices: dict[str, Any], **split: int) -> Cell:
        own = cell(dataset, protocol, model, choices, options.size, dict(options.train), **split)
        crosses = (protocol, model, choices, len(split)) == ("paper", "idn", {}, 1) and dataset in papers.LANGUAGES
        others = [other for other in papers.LANGUAGES if crosses and other != dataset and other in options.datasets]
        return replace(own, left_out=[Cell(other, own.settings) for other in others])

    for seed in options.seeds:
        for model in ("msn", "idn"):
            yield from (of(dataset, "paper", model, {}, seed=seed) for dataset in papers.DATASETS)
        tables = papers.ABLATIONS.values() if options.everything else [papers.ABLATIONS[papers.COMBINATIONS]]
        yield from (of("bhsig-b", "paper", "msn", row.choices, seed=seed) for table in tables for row in table)
        for row in papers.BASELINES if options.everything else []:
            yield from (of(dataset, "paper", row.model, row.choices, seed=seed) for dataset in row.figures)
        for model in ("msn", "idn"):
            yield from (of(name, "strict", model, {}, seed=seed) for name in papers.DATASETS if name != "cedar")
        for protocol, model, fold in product(("paper", "strict"), ("msn", "idn"), range(papers.CEDAR_FOLDS)):
            yield of("cedar", protocol, model, {}, seed=seed, folds=papers.CEDAR_FOLDS, fold=fold + 1)


def setting(text: str) -> tuple[str, str]:
    name, value = text.split("=")
    return name, value


def main() -> None:
    arguments = parser(__doc__, seeds=[1])
    arguments.add_argument("--datasets", nargs="+", default=papers.DATASETS, choices=papers.DATASETS)
    arguments.add_argument("--size", default=papers.SIZE)
    arguments.add_argument("--train", type=setting, nargs="+", default=[], metavar="NAME=VALUE", help="of the recipe")
    arguments.add_argument("--everything", action="store_true", help="all of MSN's ablations, and the baselines")
    options = arguments.parse_args()
    run_missing((cell for cell in cells(options) if cell.dataset in options.datasets), options)


if __name__ == "__main__":
    main()
