"""A model and prepared data -> scores, metrics, curves and a report."""

import logging

import pandas as pd

from inkproof.allocator import keep_freed_memory
from inkproof.config import Architecture, Settings
from inkproof.data.prepared import Prepared
from inkproof.data.splits import TEST
from inkproof.data.tables import write_table
from inkproof.errors import InputError
from inkproof.evaluation.assessment import assess
from inkproof.evaluation.portable import rules_of
from inkproof.evaluation.protocol import roc
from inkproof.evaluation.report import headline, report
from inkproof.files import write_json, write_text
from inkproof.models.card import Preprocessing, identity
from inkproof.models.lineage import seen_before
from inkproof.models.runtime import best_device
from inkproof.models.saved import SavedModel
from inkproof.page.render import render
from inkproof.registry.store import tolerating_outage
from inkproof.registry.tracking import record_results
from inkproof.workspace import paths

log = logging.getLogger(__name__)


def run(dataset: str, settings: Settings, architecture: Architecture) -> None:
    keep_freed_memory()
    (model, data), reports = load(dataset, settings, architecture), paths.Reports(dataset, architecture)
    card, folder = model.card, paths.model(dataset, architecture)
    metrics, scored = assess(
        model.network, data, card.thresholds.equal_error, rules_of(model), settings.evaluate.resamples
    )
    metrics = {"model": identity(folder), "synthetic": card.trained_on.synthetic} | metrics
    summary = report(f"{architecture} on {dataset}", metrics)

    write_table(reports.scores, _named(pd.concat(scored.values()), data.images))
    for kind, curve in roc(scored[TEST]).items():
        write_table(reports.roc[kind], curve)
    write_text(reports.summary, summary)
    write_json(reports.metrics, metrics)
    write_json(reports.headline, headline(metrics))
    write_text(reports.page, render(dataset, settings, model, data, with_signatures=False))
    log.info(summary)
    with tolerating_outage():
        record_results(folder, reports)


def load(dataset: str, settings: Settings, architecture: Architecture) -> tuple[SavedModel, Prepared]:
    """The model and the data, if they belong together."""
    profile, folder = settings.profile_of(architecture), paths.model(dataset, architecture)
    data = Prepared.load(paths.processed(dataset, profile), paths.paired(dataset), settings.protocol)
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
