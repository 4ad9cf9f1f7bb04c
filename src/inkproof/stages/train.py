"""Prepared data -> a model folder, with the record of its training."""

import logging
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path

import pandas as pd

from inkproof.allocator import keep_freed_memory
from inkproof.config import Architecture, Design, Settings
from inkproof.data.manifest import SYNTHETIC, read_origin
from inkproof.data.prepared import IMAGES, PAIRS, SPLIT_IMAGES, Part, Prepared
from inkproof.data.tables import write_table
from inkproof.errors import InputError
from inkproof.evaluation.portable import portable_for
from inkproof.files import digest, file_digest, write_json
from inkproof.models import lineage
from inkproof.models.card import Card, Preprocessing, Thresholds
from inkproof.models.runtime import best_device
from inkproof.models.saved import SavedModel
from inkproof.registry import download
from inkproof.registry.tracking import Training, log_curves_if_possible
from inkproof.training.calibration import calibrate
from inkproof.training.checkpoint import Checkpoint
from inkproof.training.loop import fit
from inkproof.training.team import Team, joined
from inkproof.workspace import paths, tools
from inkproof.workspace.fingerprint import fingerprint, stage_settings

log = logging.getLogger(__name__)


def run(
    dataset: str,
    settings: Settings,
    architecture: Architecture,
    commit: str | None = None,
    on_checkpoint: Callable[[Path], None] = lambda path: None,
) -> None:
    """A pod has no git repository, so it gives the `commit`."""
    keep_freed_memory()
    with joined() as team:
        _train(dataset, settings, architecture, commit or tools.commit(), on_checkpoint, team)


def _train(
    dataset: str,
    settings: Settings,
    architecture: Architecture,
    commit: str,
    on_checkpoint: Callable[[Path], None],
    team: Team,
) -> None:
    profile = settings.profile_of(architecture)
    processed, paired = paths.processed(dataset, profile), paths.paired(dataset)
    loans = [paths.borrowed(dataset, architecture) / lender for lender in settings.lenders_of(dataset, architecture)]
    data = replace(Prepared.load(processed, paired, settings.protocol), borrowed=[Part.load(loan) for loan in loans])
    design, recipe, device = settings.design_of(architecture), settings.recipe_of(architecture), best_device()
    preprocessing = Preprocessing(profile=settings.preprocess[profile])
    parent = _parent(design.start_from, architecture, design, preprocessing, data) if design.start_from else None
    synthetic = read_origin(processed).layout == SYNTHETIC
    trained_on = lineage.record(
        data, synthetic, recipe.forged_per_writer > 0, parent.card.trained_on if parent else None
    )
    files = [processed / IMAGES, paired / SPLIT_IMAGES, paired / PAIRS, *(loan / SPLIT_IMAGES for loan in loans)]
    inputs = [*map(file_digest, files), parent and parent.card.weights_sha256]
    training = Training(
        dataset=dataset,
        architecture=architecture,
        key=digest(dataset, architecture, fingerprint("train", settings, architecture), inputs),
        settings=settings.model_dump(include={"audit", "split", "pairs"})
        | stage_settings("train", settings, architecture),
        data_hash=trained_on.data_hash,
        synthetic=trained_on.synthetic,
        commit=commit,
        device=device.type,
    )

    checkpoint = Checkpoint(paths.checkpoint(dataset, architecture), training.key, on_checkpoint)
    track = partial(log_curves_if_possible, training)
    if team.is_leader:
        track([])
    network, progress = fit(design, data, recipe, device, checkpoint, track, team, parent.network if parent else None)
    if not team.is_leader:
        return

    reports, folder = paths.Reports(dataset, architecture), paths.model(dataset, architecture)
    card = Card(
        architecture=architecture,
        choices=design.choices(),
        preprocessing=preprocessing,
        thresholds=Thresholds(equal_error=progress.threshold),
        trained_on=trained_on,
    )
    card.calibration = calibrate(network, data, portable_for(SavedModel(card, network)))
    SavedModel(card, network).save(folder)
    write_table(reports.history, pd.DataFrame(progress.history or {"step": [], "loss": [], "mean_eer": []}))
    write_json(reports.training, training.model_dump() | {"best_step": progress.best_step, "seconds": progress.seconds})
    checkpoint.path.unlink(missing_ok=True)


def _parent(
    uri: str, architecture: Architecture, design: Design, preprocessing: Preprocessing, data: Prepared
) -> SavedModel:
    fault = f"{paths.PARAMS}: {architecture}.start_from is {uri}"
    parent = SavedModel.load(design.parent_folder, best_device()) if design.parent_folder else download.load(uri)
    if (parent.card.architecture, choices := parent.card.design.choices()) != (architecture, design.choices()):
        other = f"{parent.card.architecture} {choices or ''}".strip()
        raise InputError(f"{fault}, which is another network: {other}; name a version that is the same")
    if people := lineage.seen_before(parent.card.trained_on, data):
        raise InputError(
            f"{fault}, but it or an ancestor has met {people} of this dataset's validation or test people, so no "
            "figure would be honest: use the split that it was trained with, or start from another model"
        )
    if parent.card.format_version < 4:
        log.warning("%s, which knows one file of each training person, and none of its validation people", fault)
    elif parent.card.preprocessing != preprocessing:
        log.warning("%s, which preprocesses otherwise, so it recognises its people by identical files alone", fault)
    return parent
