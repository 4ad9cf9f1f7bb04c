"""Train a model on a prepared dataset, and write its folder and the record of its training."""

import logging
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path

import pandas as pd

from inkproof.allocator import keep_freed_memory
from inkproof.bundle import lineage
from inkproof.bundle.card import Preprocessing
from inkproof.bundle.saved import SavedModel
from inkproof.data.manifest import data_hash
from inkproof.data.prepared import IMAGES, PAIRS, SPLIT_IMAGES, ImageSet, PreparedDataset
from inkproof.data.tables import write_table
from inkproof.errors import InputError
from inkproof.files import digest, file_digest, write_json
from inkproof.models.runtime import best_device
from inkproof.pipeline.fingerprint import fingerprint, job_settings
from inkproof.pipeline.table import STAGES, Job
from inkproof.registry import download
from inkproof.registry.tracking import Training, log_curves_if_possible
from inkproof.settings import Settings
from inkproof.training.checkpoint import Checkpoint
from inkproof.training.distributed import torchrun_group
from inkproof.training.model import train_model
from inkproof.workspace import paths, tools

log = logging.getLogger(__name__)


def run(
    job: Job, settings: Settings, commit: str | None = None, on_checkpoint: Callable[[Path], None] = lambda path: None
) -> None:
    """Run the stage. A pod has no git repository, so it gives the `commit`."""
    keep_freed_memory()
    dataset, architecture = job.dataset, job.variant
    processed, paired = paths.processed(dataset, settings.profile_of(architecture)), paths.paired(dataset)
    extra = [
        paths.extra_data(dataset, architecture) / name for name in settings.extra_datasets_of(dataset, architecture)
    ]
    data = replace(PreparedDataset.load(processed, paired, settings.protocol), extra=list(map(ImageSet.load, extra)))
    files = [processed / IMAGES, paired / SPLIT_IMAGES, paired / PAIRS, *(folder / SPLIT_IMAGES for folder in extra)]

    with torchrun_group() as group:
        parent = _parent(architecture, settings, data)
        inputs = [*map(file_digest, files), parent and parent.card.weights_sha256]
        training = Training(
            dataset=dataset,
            architecture=architecture,
            key=digest(dataset, architecture, fingerprint(job, settings), inputs),
            settings=settings.model_dump(include=set(STAGES[job.stage].logged_settings)) | job_settings(job, settings),
            data_hash=data_hash(data.images),
            synthetic=data.is_synthetic,
            commit=commit or tools.commit(),
            device=best_device().type,
        )
        checkpoint = Checkpoint(paths.checkpoint(dataset, architecture), training.key, on_checkpoint)
        track = partial(log_curves_if_possible, training)
        if group.is_main_process:
            track([])
        model, progress = train_model(architecture, settings, data, checkpoint, parent, track, group)
    if group.is_main_process:
        reports = paths.Reports(dataset, architecture)
        model.save(paths.model(dataset, architecture))
        write_table(reports.history, pd.DataFrame(progress.history or {"step": [], "loss": [], "mean_eer": []}))
        write_json(reports.training, dict(training) | {"best_step": progress.best_step, "seconds": progress.seconds})
        checkpoint.path.unlink(missing_ok=True)


def _parent(architecture: str, settings: Settings, data: PreparedDataset) -> SavedModel | None:
    """Load the model that `start_from` names, and check that fine-tuning it is possible and honest."""
    config = settings.config_of(architecture)
    if not config.start_from:
        return None
    fault, folder = f"{paths.PARAMS}: {architecture}.start_from is {config.start_from}", config.parent_folder
    parent = SavedModel.load(folder, best_device()) if folder else download.load(config.start_from)
    theirs = parent.card.config.hyperparameters()
    if (parent.card.architecture, theirs) != (architecture, config.hyperparameters()):
        other = f"{parent.card.architecture} {theirs or ''}".strip()
        raise InputError(f"{fault}, which is another network: {other}; name a version that is the same")
    if people := lineage.seen_before(parent.card.trained_on, data):
        raise InputError(
            f"{fault}, but it or an ancestor has met {people} of this dataset's validation or test people, so no "
            "figure would be honest: use the split that it was trained with, or start from another model"
        )
    if parent.card.preprocessing != Preprocessing(profile=settings.preprocess[config.profile]):
        log.warning("%s, which preprocesses otherwise, so it recognises its people by identical files alone", fault)
    return parent
