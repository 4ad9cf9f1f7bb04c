"""Register a dataset's best model in MLflow, and promote it if it deserves that."""

import logging
import os
from collections.abc import Callable

from inkproof.bundle.card import identity, read_card
from inkproof.errors import InputError
from inkproof.evaluation.gates import failed_gate
from inkproof.evaluation.results import Evaluation
from inkproof.pipeline.table import Job
from inkproof.registry.promotion import PromotionInputs, consider
from inkproof.registry.store import explaining_outage
from inkproof.registry.tracking import record_results
from inkproof.registry.versions import ensure_version, registered_name
from inkproof.reporting.model_card import model_card
from inkproof.settings import Settings
from inkproof.workspace import paths

log = logging.getLogger(__name__)


def run(job: Job, settings: Settings, obtain_raw: Callable[[], None] = lambda: None) -> None:
    """Run the stage. A pod gives `obtain_raw`, since it fetches the scans only if two models must be compared."""
    dataset = job.dataset
    evaluations = {model: _evaluation_of(dataset, model) for model in settings.models}
    with explaining_outage():
        runs = {m: record_results(paths.model(dataset, m), paths.Reports(dataset, m)) for m in settings.models}
        if "DVC_EXP_BASELINE_REV" in os.environ:  # DVC sets it for the stages of `dvc exp run`
            log.info("An experiment registers nothing: `dvc exp apply` it and run `dvc repro`")
            return
        if any(each.protocol == "paper" for each in evaluations.values()):
            log.info("The papers' protocol is only for comparison, and registers nothing")
            return
        faults = {model: failed_gate(each.validation, settings.promote) for model, each in evaluations.items()}
        best = min(faults, key=lambda model: (faults[model] is not None, evaluations[model].validation.mean_eer))
        name, folder = registered_name(dataset), paths.model(dataset, best)
        about = model_card(name, read_card(folder), evaluations[best], settings.promote)
        version = ensure_version(name, folder, runs[best], evaluations[best].eers("."), about)
        inputs = PromotionInputs(paths.raw(dataset), paths.paired(dataset), faults[best], obtain_raw)
        consider(version, settings.promote, inputs)


def _evaluation_of(dataset: str, model: str) -> Evaluation:
    evaluation, folder = Evaluation.read(path := paths.Reports(dataset, model).metrics), paths.model(dataset, model)
    if evaluation.model != identity(folder):
        raise InputError(f"{path} is not the evaluation of what {folder} now holds: run `dvc repro`")
    return evaluation
