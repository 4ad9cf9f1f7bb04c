"""Measure a model on its dataset, and write its scores, metrics, curves and reports."""

import logging

import pandas as pd

from inkproof.allocator import keep_freed_memory
from inkproof.bundle.card import Preprocessing, identity
from inkproof.bundle.lineage import seen_before
from inkproof.bundle.saved import SavedModel
from inkproof.data.prepared import PreparedDataset
from inkproof.data.splits import TEST
from inkproof.data.tables import write_table
from inkproof.errors import InputError
from inkproof.evaluation.assessment import assess
from inkproof.evaluation.protocol import roc
from inkproof.files import write_json, write_text
from inkproof.models.runtime import best_device
from inkproof.pipeline.table import Job
from inkproof.registry.store import tolerating_outage
from inkproof.registry.tracking import record_results
from inkproof.reporting.html_report import render
from inkproof.reporting.markdown import report
from inkproof.settings import Settings
from inkproof.workspace import paths

log = logging.getLogger(__name__)


def run(job: Job, settings: Settings) -> None:
    """Run the stage."""
    keep_freed_memory()
    dataset, architecture = job.dataset, job.variant
    (model, data), reports = load(dataset, settings, architecture), paths.Reports(dataset, architecture)
    folder = paths.model(dataset, architecture)
    evaluation, scored = assess(model, data, settings.evaluate.resamples)
    evaluation.model = identity(folder)
    summary = report(f"{architecture} on {dataset}", evaluation, settings.promote)

    write_table(reports.scores, _named(pd.concat(scored.values()), data.images))
    for kind, curve in roc(scored[TEST]).items():
        write_table(reports.roc[kind], curve)
    write_text(reports.summary, summary)
    write_json(reports.metrics, evaluation.as_json())
    write_json(reports.headline, evaluation.headline())
    write_text(reports.page, render(dataset, settings, model, data, evaluation, with_signatures=False))
    log.info(summary)
    with tolerating_outage():
        record_results(folder, reports)


def load(dataset: str, settings: Settings, architecture: str) -> tuple[SavedModel, PreparedDataset]:
    """Load a model and its data, and check that they belong together."""
    profile, folder = settings.profile_of(architecture), paths.model(dataset, architecture)
    data = PreparedDataset.load(paths.processed(dataset, profile), paths.paired(dataset), settings.protocol)
    model = SavedModel.load(folder, best_device())
    lacks_calibration = model.card.calibration is None and settings.protocol == "strict"
    if (
        seen_before(model.card.trained_on, data)
        or model.card.preprocessing != Preprocessing(profile=settings.preprocess[profile])
        or lacks_calibration
    ):
        raise InputError(f"{folder} was trained with another split or preprocessing: train it again")
    return model, data


def _named(scored: pd.DataFrame, images: pd.DataFrame) -> pd.DataFrame:
    return scored.assign(
        writer=scored.reference.map(images.writer),
        reference=scored.reference.map(images.path),
        query=scored["query"].map(images.path),
    )[["split", "writer", "reference", "query", "kind", "score"]]
