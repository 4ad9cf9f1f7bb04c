"""One MLflow run for each training. It is found by its inputs, so no run id is ever stored beside a model."""

import os
import time
from pathlib import Path
from typing import Any

import pandas as pd
from mlflow.entities import Metric, Param, RunTag
from pydantic import BaseModel

from inkproof.bundle.card import identity
from inkproof.files import read_json
from inkproof.registry.store import client, experiment_id, tolerating_outage
from inkproof.workspace.paths import Reports

MODEL_TAG = "inkproof.model"
_KEY_TAG = "inkproof.training"


class Training(BaseModel):
    """The settings and provenance of a training, as its MLflow run shows them."""

    dataset: str
    architecture: str
    key: str  # a hash of data, settings and code
    settings: dict[str, Any]
    data_hash: str
    synthetic: bool
    commit: str
    device: str


def flattened(values: dict[str, Any], prefix: str = "") -> dict[str, Any]:
    """Flatten nested values into dotted keys."""
    flat: dict[str, Any] = {}
    for key, value in values.items():
        flat |= flattened(value, f"{prefix}{key}.") if isinstance(value, dict) else {prefix + key: value}
    return flat


def log_curves_if_possible(training: Training, history: list[dict[str, Any]]) -> None:
    """Log a training's curves so far, unless MLflow is down."""
    with tolerating_outage():
        _log_curves(_find_or_start_run(training, model=None), history)


def record_results(model_folder: Path, reports: Reports) -> str:
    """Bring the model's run up to date from the artifacts, making it if need be. Returns its id."""
    training, model = Training.model_validate(read_json(reports.training)), identity(model_folder)
    run_id = _find_or_start_run(training, model)
    _log_curves(run_id, pd.read_csv(reports.history).to_dict("records"))

    run = client().get_run(run_id)
    figures = flattened(read_json(reports.metrics))
    missing = [
        Metric(name, value, _now(), 0)
        for name, value in figures.items()
        if type(value) in (int, float) and run.data.metrics.get(name) != value
    ]
    if missing or run.info.status != "FINISHED":
        # Not scores.csv: it names people.
        for path in filter(Path.exists, (reports.page, reports.summary, reports.metrics, *reports.roc.values())):
            client().log_artifact(run_id, str(path))
        client().log_batch(run_id, missing, tags=[RunTag(MODEL_TAG, model)])
        client().set_terminated(run_id)
    return run_id


def _find_or_start_run(training: Training, model: str | None) -> str:
    """Return this model's run, or one with the same inputs that has no model yet, or a new one."""
    experiment = experiment_id(f"inkproof-{training.dataset}")
    runs = client().search_runs([experiment], f"tags.`{_KEY_TAG}` = '{training.key}'")
    by_model = {run.data.tags.get(MODEL_TAG): run for run in runs}
    run = by_model.get(model) or by_model.get(None)
    if run is None:
        tags = training.model_dump(exclude={"key", "settings"}) | {_KEY_TAG: training.key}
        name = f"{training.dataset}-{training.architecture}"
        if experiment_name := os.environ.get("DVC_EXP_NAME"):
            name, tags["dvc_experiment"] = f"{name}-{experiment_name}", experiment_name
        run = client().create_run(experiment, tags={key: str(value) for key, value in tags.items()}, run_name=name)
    if not run.data.params:
        params = [Param(name, str(value)) for name, value in flattened(training.settings).items()]
        client().log_batch(run.info.run_id, params=params)
    return str(run.info.run_id)


def _log_curves(run_id: str, history: list[dict[Any, Any]]) -> None:
    logged = {point.step for point in client().get_metric_history(run_id, "curve.loss")}
    points = [
        Metric(f"curve.{name}", value, _now(), int(row["step"]))
        for row in history
        for name, value in row.items()
        if name != "step" and row["step"] not in logged
    ]
    if points:
        client().log_batch(run_id, points)


def _now() -> int:
    return time.time_ns() // 1_000_000
