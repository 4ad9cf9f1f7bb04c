"""Record the results of a workspace in which `dvc repro` has run.

python -m benchmarks.accuracy WORKSPACE DATASET [DATASET ...]
"""

from pathlib import Path
from typing import Any

from benchmarks import reproduction, results
from inkproof.config import DESIGNS, Settings, load_params
from inkproof.evaluation.trials import REPORTED_REFERENCES
from inkproof.files import read_json
from inkproof.workspace import paths

TABLE = "accuracy.csv"
KEY = ["dataset", "model", "variant", "trained_on", "protocol", "input_size", "split_seed", "references"]
Row = dict[Any, Any]


def key(dataset: str, model: str, settings: dict[str, Any]) -> Row:
    """`variant` lists the departures from the protocol's defaults, in design, recipe and preprocessing."""
    defaults = DESIGNS[model]().model_dump(exclude={"profile", "train"})
    defaults |= Settings().recipe_of(model).model_dump(exclude={"also_on"})
    defaults |= Settings(protocol=settings["protocol"]).preprocess["standard"].model_dump(exclude={"height", "width"})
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


def rows(key: Row, metrics: dict[str, Any]) -> list[Row]:
    """One for each number of references that was measured."""
    found, test = [], metrics["test"]
    validation = metrics["validation"] if metrics.get("protocol") == "strict" else {}
    for count in REPORTED_REFERENCES:
        own, known = (each if count == 1 else each.get(f"references_{count}") for each in (test, validation))
        if own:
            rates = {
                "validation_eer": known["skilled"]["eer"] if known else None,
                "eer_skilled": own["skilled"]["eer"],
                **{name: own["skilled"].get(name) for name in ("eer_low", "eer_high")},
                "eer_random": own["random"]["eer"],
                **{name: own["skilled"][name] for name in ("far", "frr", "acc", "auc")},
                "stranger_eer": (known or own).get("stranger_eer"),
            }
            rounded = {name: None if rate is None else round(rate, 4) for name, rate in rates.items()}
            found.append(key | {"references": count} | rounded)
    return found


def cost(seconds: float, device: str) -> Row:
    return {"minutes": round(seconds / 60, 1), "hardware": results.hardware(device)}


def rows_in(workspace: Path, dataset: str, model: str) -> list[Row]:
    reports = paths.Reports(dataset, model)
    training, metrics = read_json(workspace / reports.training), read_json(workspace / reports.metrics)
    used = training["settings"]
    used |= {"preprocess": {"used": used["preprocess"]}, model: used[model] | {"profile": "used"}}
    return [row | cost(training["seconds"], training["device"]) for row in rows(key(dataset, model, used), metrics)]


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
    reproduction.write()


if __name__ == "__main__":
    main()
