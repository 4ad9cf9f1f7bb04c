"""Set inknet against the published records: train and measure each cell that accuracy.csv lacks.

python -m benchmarks.records WORK --archives FOLDER --jobs 2

A host without the hub needs `huggingface_hub`, and a copy of its cache with the backbone where HF_HUB_CACHE says.
"""

from collections.abc import Iterator
from functools import partial
from typing import Any

from benchmarks import papers, reproduction
from benchmarks.cells import Cell, parser, run_missing
from inkproof.settings import Settings

FINE_TUNING: dict[str, Any] = {"steps": 150, "validations": 1}
# With one validation the last weights are kept, so no forgery has a say in them.
GENUINE_ONLY: dict[str, Any] = {"genuine_per_writer": 6, "forged_per_writer": 0, "validations": 1}


def cell(dataset: str, *left_out: Cell, seed: int, fold: int = 0, parent: Cell | None = None, **train: Any) -> Cell:
    split = {"seed": seed} | ({"folds": papers.CEDAR_FOLDS, "fold": fold} if fold else {})
    settings = Settings.model_validate({"models": ["inknet"], "split": split, "inknet": {"train": train}})
    return Cell(dataset, settings, list(left_out), parent, with_pens=True)


def cells(seeds: list[int]) -> Iterator[Cell]:
    folds = range(1, papers.CEDAR_FOLDS + 1)
    for seed in seeds:
        on = partial(cell, seed=seed)
        joint = on("bhsig-h", *(on("cedar", fold=fold) for fold in folds), also_on=["bhsig-b", "utsig"])
        yield joint
        yield from (on("cedar", fold=fold, parent=joint, **FINE_TUNING) for fold in folds)
        yield on("bhsig-b", on("bhsig-h"))
        yield on("bhsig-h", on("bhsig-b"))
        yield on("utsig")
        yield on("bhsig-h", also_on=["bhsig-b"], **GENUINE_ONLY)


def main() -> None:
    arguments = parser(__doc__)
    arguments.add_argument("--seeds", type=int, nargs="+", default=[1, 2, 3], help="of the splits; 0 is to develop on")
    options = arguments.parse_args()
    run_missing(cells(options.seeds), options)
    reproduction.write()


if __name__ == "__main__":
    main()
