"""Record the results of a workspace in which `dvc repro` has run.

python -m benchmarks.accuracy WORKSPACE DATASET [DATASET ...]
"""

from pathlib import Path
from typing import Any

from benchmarks import results
from inkproof.evaluation.results import Evaluation, SplitFigures
from inkproof.files import read_json
from inkproof.models.catalog import architectures
from inkproof.settings import Settings, load_params
from inkproof.workspace import paths

TABLE = "accuracy.csv"
KEY = ["dataset", "model", "variant", "trained_on", "protocol", "input_size", "split_seed", "references"]
Row = dict[Any, Any]


def key(dataset: str, model: str, settings: dict[str, Any]) -> Row:
    """`variant` lists the departures from the protocol's defaults, in design, recipe and preprocessing."""
    defaults = architectures()[model].config_class().model_dump(exclude={"profile", "train"})
    defaults |= Settings().train_config_of(model).model_dump(exclude={"also_on"})
    of_protocol = Settings.model_validate({"protocol": settings["protocol"]})
    defaults |= of_protocol.preprocess["standard"].model_dump(exclude={"height", "width"})
    profile, split = settings["preprocess"][settings[model]["profile"]], settings["split"]
    given = defaults | settings[model] | settings["train"] | settings[model].get("train", {}) | profile
    protocol = [settings["protocol"]]
    if settings["protocol"] == "strict" and settings["audit"]["duplicates"] == "keep":
        protocol = ["duplicates kept"]
    if split["folds"]:
        protocol.append(f"fold {split['fold']} of {split['folds']}")
    return {
        "dataset": dataset,
        "model": model,
        "variant": " ".join(f"{name}={given[name]}" for name in defaults if given[name] != defaults[name]) or "default",
        "trained_on": "+".join(sorted({dataset, *given.get("also_on", [])})),
        "protocol": " ".join(protocol),
        "input_size": "{height}x{width}".format(**profile),
        "split_seed": split["seed"],
        "references": 1,
    }


def line(row: Row) -> str:
    return ",".join(str(row[name]) for name in KEY)


def rows(key: Row, test: SplitFigures, validation: SplitFigures | None) -> list[Row]:
    """Return a row for each number of references that was measured."""
    found = []
    for count, own in test.by_references.items():
        known = validation.by_references.get(count) if validation else None
        rates = {
            "validation_eer": known and known.skilled.eer,
            "eer_skilled": own.skilled.eer,
            **own.skilled.model_dump(include={"eer_low", "eer_high"}),
            "eer_random": own.random.eer,
            **own.skilled.model_dump(include={"far", "frr", "acc", "auc"}),
            "stranger_eer": (validation or test).stranger_eer if count == 1 else None,
        }
        found.append(key | {"references": count} | {name: rate and round(rate, 4) for name, rate in rates.items()})
    return found


def cost(seconds: float, device: str) -> Row:
    return {"minutes": round(seconds / 60, 1), "hardware": results.hardware(device)}


def rows_in(workspace: Path, dataset: str, model: str) -> list[Row]:
    reports = paths.Reports(dataset, model)
    training, measured = read_json(workspace / reports.training), Evaluation.read(workspace / reports.metrics)
    used = training["settings"]
    used |= {"preprocess": {"used": used["preprocess"]}, model: used[model] | {"profile": "used"}}
    return [
        row | cost(training["seconds"], training["device"])
        for row in rows(
            key(dataset, model, used), measured.test, measured.validation if measured.protocol == "strict" else None
        )
    ]


def main() -> None:
    arguments = results.workspace_parser(__doc__).parse_args()
    params = load_params(arguments.workspace / paths.PARAMS)
    found = [
        row
        for name in arguments.datasets
        for model in params[name].models
        for row in rows_in(arguments.workspace, name, model)
    ]
    results.update(TABLE, [each | {"commit": arguments.commit} for each in found], KEY)


if __name__ == "__main__":
    main()
