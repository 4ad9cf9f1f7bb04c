"""A dataset's evaluated models -> the best one in the MLflow registry."""

import logging
import os
from collections.abc import Callable
from typing import Any

from inkproof.config import Settings
from inkproof.errors import InputError
from inkproof.evaluation.reliance import failed_gate
from inkproof.files import read_json
from inkproof.models.card import identity
from inkproof.registry.promotion import Evidence, consider
from inkproof.registry.store import explaining_outage
from inkproof.registry.tracking import record_results
from inkproof.registry.versions import ensure_version, registered_name
from inkproof.workspace import paths

log = logging.getLogger(__name__)


def run(dataset: str, settings: Settings, obtain_raw: Callable[[], None] = lambda: None) -> None:
    metrics = {model: _metrics_of(dataset, model) for model in settings.models}
    with explaining_outage():
        runs = {m: record_results(paths.model(dataset, m), paths.Reports(dataset, m)) for m in settings.models}
        if "DVC_EXP_BASELINE_REV" in os.environ:  # DVC sets it for the stages of `dvc exp run`
            log.info("An experiment registers nothing: `dvc exp apply` it and run `dvc repro`")
            return
        if any(each["protocol"] == "paper" for each in metrics.values()):
            log.info("The papers' protocol is only for comparison, and registers nothing")
            return
        figures = {model: each["validation"] for model, each in metrics.items()}
        faults = {model: failed_gate(each, settings.promote) for model, each in figures.items()}
        best = min(figures, key=lambda model: (faults[model] is not None, figures[model]["mean_eer"]))
        version = ensure_version(registered_name(dataset), paths.model(dataset, best), runs[best], metrics[best])
        evidence = Evidence(paths.raw(dataset), paths.paired(dataset), faults[best], obtain_raw)
        consider(version, settings.promote, evidence)


def _metrics_of(dataset: str, model: str) -> Any:
    metrics, folder = read_json(path := paths.Reports(dataset, model).metrics), paths.model(dataset, model)
    if metrics.get("model") != identity(folder):
        raise InputError(f"{path} is not the evaluation of what {folder} now holds: run `dvc repro`")
    return metrics
