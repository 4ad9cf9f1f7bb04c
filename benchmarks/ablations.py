"""Train inknet with one change at a time, measure each on development writers, and write ablations.csv.

    python -m benchmarks.ablations WORK --archives FOLDER [--only NAME ...]

Each model learns from BHSig-B, BHSig-H and UTSig, with split seed 0. It is measured on their validation writers, and on
CEDAR, the specimen sheets and the letters, of which it has seen nothing. No test writer takes part.
"""

from collections.abc import Iterator
from contextlib import chdir
from pathlib import Path
from typing import Any

import numpy as np

from benchmarks import results
from benchmarks.cells import Cell, ensure_arrays, train
from benchmarks.portable import boxed
from inkproof import process
from inkproof.allocator import keep_freed_memory
from inkproof.data.pairs import RANDOM, SKILLED, make_pairs
from inkproof.data.prepared import ImageSet
from inkproof.data.splits import TEST, VALIDATION
from inkproof.evaluation.protocol import equal_error_rates
from inkproof.models.base import SignatureModel
from inkproof.models.inference import score_pairs
from inkproof.settings import Settings
from inkproof.workspace import paths

PAIRS_PER_WRITER = 100
HOME = ["bhsig-b", "bhsig-h", "utsig"]
# Changes to the recipe.
VARIANTS: dict[str, dict[str, Any]] = {
    "default": {},
    "another seed": {"seed": 1},
    "no training": {"steps": 0},
    "800 steps": {"steps": 800},
    "3200 steps": {"steps": 3200},
    "rates times 4": {"learning_rate": 0.002, "muon_learning_rate": 0.003},
    "rates over 4": {"learning_rate": 0.000125, "muon_learning_rate": 0.000175},
    "no new writers": {"new_writers": False},
    "no other pens": {"pen_variation": 0},
    "no ranking loss": {"ranking_weight": 0},
    "weaker warps": {"augmentation": 0.75},
    "more strangers": {"random_share": 0.8},
    "larger batches": {"writers_per_batch": 12},
}


def development_sets(settings: Settings, archives: Path) -> Iterator[tuple[str, ImageSet]]:
    for dataset in [*HOME, "cedar"]:
        ensure_arrays(dataset, settings, archives)
        data = Cell(dataset, settings).prepared
        chosen = data.images.split == VALIDATION if dataset in HOME else data.images.split != TEST
        yield dataset, ImageSet(data.pixels, data.images[chosen])
    profile = settings.preprocess[settings.profile_of("inknet")]
    for name, archive, folder in (("sheets", "forms.zip", "sheets"), ("letters", "letters.zip", "pages")):
        if not (kept := paths.processed(name, settings.profile_of("inknet"))).exists():
            boxed(archives / archive, folder, True, profile).save(kept)
        yield name, ImageSet.load(kept)


def measured(network: SignatureModel, sets: dict[str, ImageSet]) -> dict[str, float]:
    """Each set's EER with one reference: on skilled forgeries, or for the letters on other people's signatures."""
    eers = {}
    for name, part in sets.items():
        pairs = make_pairs(part.images, PAIRS_PER_WRITER, seed=0)
        scores = score_pairs(network, part.pixels, pairs[["reference", "query"]].to_numpy())
        eers[name] = equal_error_rates(pairs.assign(score=scores))
    random = float(np.mean([each[RANDOM] for each in eers.values() if SKILLED in each]))
    return {name: each.get(SKILLED, each[RANDOM]) for name, each in eers.items()} | {"random": random}


def cell_of(changes: dict[str, Any]) -> Cell:
    train_config = {"steps": 200, "validations": 1, "also_on": HOME} | changes
    return Cell("bhsig-b", Settings.model_validate({"models": ["inknet"], "inknet": {"train": train_config}}))


def main() -> None:
    parser = results.work_parser(__doc__)
    parser.add_argument("--only", nargs="+", choices=list(VARIANTS), default=list(VARIANTS))
    options = parser.parse_args()
    process.set_up()
    keep_freed_memory()
    options.work.mkdir(parents=True, exist_ok=True)
    with chdir(options.work):
        sets = dict(development_sets(cell_of({}).settings, options.archives))
        for name in options.only:
            eers = {
                key: round(eer, 4) for key, eer in measured(train(cell_of(VARIANTS[name]))[0].network, sets).items()
            }
            results.update("ablations.csv", [{"variant": name} | eers | {"commit": options.commit}], ["variant"])


if __name__ == "__main__":
    main()
