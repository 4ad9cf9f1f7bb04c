"""Reproduce both papers: train and measure each cell that accuracy.csv lacks, then rewrite docs/reproduction.md.

    python -m benchmarks.grid WORK --archives FOLDER --size 64x112 --steps 400 --start-scale 0.5 --jobs 2

It needs only the core's dependencies. Once WORK/data/processed holds the arrays, it needs no archives either.
Killed, it goes on where it was.
"""

import argparse
from collections.abc import Iterator
from typing import Any

from benchmarks import papers
from benchmarks.cells import Cell, parser, run_missing
from inkproof.config import Settings


def cells(options: argparse.Namespace) -> Iterator[Cell]:
    """What can be set beside the papers' figures comes first."""
    height, width = map(int, options.size.split("x"))

    def cell(dataset: str, protocol: str, model: str, choices: dict[str, Any], **split: int) -> Cell:
        profile = f"{protocol}_{options.size}"
        settings = {
            "protocol": protocol,
            "models": [model],
            model: choices | {"profile": profile},
            "preprocess": {profile: {"height": height, "width": width}},
            "split": split,
            "train": {name: value for name in ("steps", "start_scale") if (value := getattr(options, name))},
        }
        crosses = (protocol, model, choices) == ("paper", "idn", {}) and dataset in papers.LANGUAGES
        others = [other for other in papers.LANGUAGES if crosses and other != dataset and other in options.datasets]
        valid = Settings.model_validate(settings)
        return Cell(dataset, valid, [Cell(other, valid) for other in others])

    for seed in options.seeds:
        for model in ("msn", "idn"):
            yield from (cell(dataset, "paper", model, {}, seed=seed) for dataset in papers.DATASETS)
        tables = papers.ABLATIONS.values() if options.everything else [papers.ABLATIONS[papers.COMBINATIONS]]
        yield from (cell("bhsig-b", "paper", "msn", row.choices, seed=seed) for table in tables for row in table)
        for row in papers.BASELINES if options.everything else []:
            yield from (cell(dataset, "paper", row.model, row.choices, seed=seed) for dataset in row.figures)
        for model in ("msn", "idn"):
            yield from (
                cell(dataset, "strict", model, {}, seed=seed) for dataset in papers.DATASETS if dataset != "cedar"
            )
        for model in ("msn", "idn"):
            yield from (
                cell("cedar", "strict", model, {}, seed=seed, folds=papers.CEDAR_FOLDS, fold=n + 1)
                for n in range(papers.CEDAR_FOLDS)
            )


def main() -> None:
    arguments = parser(__doc__, seeds=[1])
    arguments.add_argument("--datasets", nargs="+", default=papers.DATASETS, choices=papers.DATASETS)
    arguments.add_argument("--size", default=papers.SIZE)
    arguments.add_argument("--steps", type=int)
    arguments.add_argument("--start-scale", type=float)
    arguments.add_argument("--everything", action="store_true", help="all of MSN's ablations, and the baselines")
    options = arguments.parse_args()
    run_missing((cell for cell in cells(options) if cell.dataset in options.datasets), options)


if __name__ == "__main__":
    main()
