"""What the default verdicts do on the test writers of a workspace in which `dvc repro` has run.

python -m benchmarks.verdicts WORKSPACE DATASET [DATASET ...] [--withhold]

With --withhold a model is trained and calibrated afresh with no forgery in sight, which needs only the `pairs` stage.
"""

import tempfile
from contextlib import chdir
from dataclasses import replace
from pathlib import Path
from typing import Any

from benchmarks import results
from inkproof.allocator import keep_freed_memory
from inkproof.config import Settings, load_params
from inkproof.data.manifest import GENUINE
from inkproof.data.pairs import SKILLED
from inkproof.data.prepared import Prepared
from inkproof.data.splits import TEST
from inkproof.evaluation.decision import IMITATED
from inkproof.evaluation.protocol import encode_split
from inkproof.evaluation.trials import sittings, verdict_figures
from inkproof.files import read_json
from inkproof.models.runtime import best_device
from inkproof.training.calibration import calibrate
from inkproof.training.checkpoint import Checkpoint
from inkproof.training.loop import fit
from inkproof.workspace import paths

KEY = ["dataset", "model", "calibrated_on", "input_size", "split_seed", "references"]


def without_forgeries(dataset: str, model: str, settings: Settings) -> dict[str, Any]:
    """With the imitations, and for contrast with other people's signatures alone."""
    data = Prepared.load(paths.processed(dataset, settings.profile_of(model)), paths.paired(dataset))
    genuine = replace(
        data, images=data.images[data.images.label == GENUINE], pairs=data.pairs[data.pairs.kind != SKILLED]
    )
    with tempfile.TemporaryDirectory() as scratch:
        network, _ = fit(
            settings.design_of(model),
            genuine,
            settings.recipe_of(model),
            best_device(),
            Checkpoint(Path(scratch, "checkpoint"), ""),
        )
    calibration = calibrate(network, genuine)
    assert calibration
    everyone = list(sittings(encode_split(network, data, TEST), data.images_of(TEST)))
    figures = {"imitations": verdict_figures(everyone, calibration)}
    for level in calibration.levels:
        del level.bounds[IMITATED]
    return figures | {"other people only": verdict_figures(everyone, calibration)}


def rows(dataset: str, model: str, settings: Settings, withhold: bool) -> list[dict[str, Any]]:
    profile = settings.preprocess[settings.profile_of(model)]
    if withhold:
        figures = without_forgeries(dataset, model, settings)
    else:
        figures = {"forgeries": read_json(paths.Reports(dataset, model).metrics)[TEST]["verdicts"]}
    return [
        {
            "dataset": dataset,
            "model": model,
            "calibrated_on": calibrated_on,
            "input_size": f"{profile.height}x{profile.width}",
            "steps": settings.recipe_of(model).steps,
            "split_seed": settings.split.seed,
            "references": name.removeprefix("references_"),
            "far_skilled": round(shares["skilled"]["genuine"], 4),
            "far_random": round(shares["random"]["genuine"], 4),
            "frr": round(shares["genuine"]["forged"], 4),
            "review_genuine": round(shares["genuine"]["review"], 4),
            "review_skilled": round(shares["skilled"]["review"], 4),
        }
        for calibrated_on, by_references in figures.items()
        for name, shares in by_references.items()
    ]


def main() -> None:
    parser = results.workspace_parser(__doc__)
    parser.add_argument("--withhold", action="store_true")
    arguments = parser.parse_args()
    keep_freed_memory()
    with chdir(arguments.workspace):
        params = load_params(paths.PARAMS)
        found = [
            row | {"commit": arguments.commit}
            for dataset in arguments.datasets
            for model in params[dataset].models
            for row in rows(dataset, model, params[dataset], arguments.withhold)
        ]
    results.update("verdicts.csv", found, KEY)


if __name__ == "__main__":
    main()
