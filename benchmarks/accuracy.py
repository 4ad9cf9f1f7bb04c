"""Record the results of a workspace in which `dvc repro` has run.

python -m benchmarks.accuracy WORKSPACE DATASET [DATASET ...]
"""

from pathlib import Path
from typing import Any

from benchmarks import results
from inkproof.config import Train, load_params
from inkproof.files import read_json
from inkproof.workspace import paths

KEY = ["dataset", "model", "variant", "trained_on", "protocol", "input_size", "split_seed", "references"]


def row(workspace: Path, dataset: str, model: str) -> dict[str, Any]:
    reports = paths.Reports(dataset, model)
    training, metrics = read_json(workspace / reports.training), read_json(workspace / reports.metrics)
    settings, skilled = training["settings"], metrics["test"]["skilled"]
    changes = [f"{key}={value}" for key, value in settings["train"].items() if value != getattr(Train(), key)]
    rates = {
        "validation_eer": metrics["validation"]["skilled"]["eer"],
        "eer_skilled": skilled["eer"],
        "eer_low": skilled.get("eer_low"),
        "eer_high": skilled.get("eer_high"),
        "eer_random": metrics["test"]["random"]["eer"],
        **{name: skilled[name] for name in ("far", "frr", "acc", "auc")},
    }
    return {
        "dataset": dataset,
        "model": model,
        "variant": " ".join(changes) or "default",
        "trained_on": dataset,
        "protocol": "strict" if settings["audit"]["duplicates"] == "drop" else "duplicates kept",
        "input_size": "{height}x{width}".format(**settings["preprocess"]),
        "split_seed": settings["split"]["seed"],
        "references": 1,
        **{name: None if rate is None else round(rate, 4) for name, rate in rates.items()},
        "minutes": round(training["seconds"] / 60, 1),
        "hardware": results.hardware(training["device"]),
    }


def main() -> None:
    arguments = results.workspace_parser(__doc__).parse_args()
    params = load_params(arguments.workspace / paths.PARAMS)
    rows = [row(arguments.workspace, name, model) for name in arguments.datasets for model in params[name].models]
    results.update("accuracy.csv", [each | {"commit": arguments.commit} for each in rows], KEY)


if __name__ == "__main__":
    main()
