"""A dataset's evaluated models -> the best one in the MLflow registry."""

import logging
import os
from functools import partial
from pathlib import Path

from inkproof.config import Settings
from inkproof.files import read_json
from inkproof.registry.aliases import set_aliases
from inkproof.registry.store import explaining_outage
from inkproof.registry.tracking import record_results
from inkproof.registry.versions import ensure_version
from inkproof.workspace import paths

log = logging.getLogger(__name__)


def run(dataset: str, settings: Settings) -> None:
    with explaining_outage():
        runs = {m: record_results(paths.model(dataset, m), paths.Reports(dataset, m)) for m in settings.models}
        if "DVC_EXP_BASELINE_REV" in os.environ:  # DVC sets it for the stages of `dvc exp run`
            log.info("An experiment registers nothing: `dvc exp apply` it and run `dvc repro`")
            return
        metrics = {model: read_json(paths.Reports(dataset, model).metrics) for model in settings.models}
        best = min(metrics, key=lambda model: metrics[model]["validation"]["mean_eer"])
        version = ensure_version(f"inkproof-{dataset}", paths.model(dataset, best), runs[best], metrics[best])
        set_aliases(version, metrics[best]["validation"]["mean_eer"], partial(_validation_error, dataset))


def _validation_error(dataset: str, folder: Path) -> float:
    """Any model's error on today's validation pairs, from the raw files and through its own preprocessing."""
    from inkproof.evaluation.rescore import validation_error  # torch takes seconds to load, and most runs skip this

    return validation_error(folder, paths.raw(dataset), paths.paired(dataset))
