"""A model and prepared data -> scores, metrics, curves and a report."""

import logging
from typing import Any

import pandas as pd

from inkproof.config import Architecture, Settings
from inkproof.data.prepared import Prepared
from inkproof.data.splits import TEST, TRAIN, VALIDATION
from inkproof.data.tables import write_table
from inkproof.errors import InputError
from inkproof.evaluation.protocol import encode_split, figures, roc, score_split
from inkproof.evaluation.report import report
from inkproof.evaluation.trials import sittings, verdict_figures
from inkproof.files import write_json, write_text
from inkproof.models.card import Preprocessing
from inkproof.models.runtime import best_device, keep_freed_memory
from inkproof.models.saved import SavedModel
from inkproof.registry.store import tolerating_outage
from inkproof.registry.tracking import record_results
from inkproof.workspace import paths

log = logging.getLogger(__name__)


def run(dataset: str, settings: Settings, architecture: Architecture) -> None:
    keep_freed_memory()
    profile, folder = settings.profile_of(architecture), paths.model(dataset, architecture)
    data = Prepared.load(paths.processed(dataset, profile), paths.paired(dataset))
    model = SavedModel.load(folder, best_device())
    has_met = data.images.sha256[data.images.split != TRAIN].isin(model.card.trained_on.people)
    calibration, preprocessing = model.card.calibration, Preprocessing(profile=settings.preprocess[profile])
    if has_met.any() or model.card.preprocessing != preprocessing or calibration is None:
        raise InputError(f"{folder} was trained with another split or preprocessing: train it again")

    threshold, reports = model.card.thresholds.equal_error, paths.Reports(dataset, architecture)
    metrics: dict[str, Any] = {"synthetic": model.card.trained_on.synthetic, "threshold": threshold}
    scored = {}
    for split in (VALIDATION, TEST):
        encoded = encode_split(model.network, data, split)
        scored[split] = score_split(encoded, data, split)
        verdicts = verdict_figures(list(sittings(encoded, data.images_of(split))), calibration)
        metrics[split] = figures(scored[split], threshold, settings.evaluate.resamples) | {"verdicts": verdicts}
    summary = report(f"{architecture} on {dataset}", metrics)

    write_table(reports.scores, _named(pd.concat(scored.values()), data.images))
    for kind, curve in roc(scored[TEST]).items():
        write_table(reports.roc[kind], curve)
    write_text(reports.summary, summary)
    write_json(reports.metrics, metrics)
    log.info(summary)
    with tolerating_outage():
        record_results(folder, reports)


def _named(scored: pd.DataFrame, images: pd.DataFrame) -> pd.DataFrame:
    return scored.assign(
        writer=scored.reference.map(images.writer),
        reference=scored.reference.map(images.path),
        query=scored["query"].map(images.path),
    )[["split", "writer", "reference", "query", "kind", "score"]]
