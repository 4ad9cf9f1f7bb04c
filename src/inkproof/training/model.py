"""Turn a dataset into a calibrated model. The train stage and the benchmarks both call this."""

from collections.abc import Callable
from pathlib import Path

from inkproof.bundle import lineage
from inkproof.bundle.card import Card, Preprocessing, Thresholds
from inkproof.bundle.saved import SavedModel
from inkproof.calibration.fitting import calibrate
from inkproof.calibration.portable import portable_for
from inkproof.data.prepared import PreparedDataset
from inkproof.files import file_digest
from inkproof.models.runtime import best_device
from inkproof.settings import Settings
from inkproof.training.checkpoint import Checkpoint, History, Progress
from inkproof.training.distributed import SINGLE_PROCESS, ProcessGroup
from inkproof.training.loop import fit


def train_model(
    architecture: str,
    settings: Settings,
    data: PreparedDataset,
    checkpoint: Checkpoint,
    parent: SavedModel | None = None,
    on_validation: Callable[[History], None] = lambda history: None,
    group: ProcessGroup = SINGLE_PROCESS,
) -> tuple[SavedModel, Progress]:
    """Train a network, from the `parent`'s weights if there is one, and set its thresholds in the main process."""
    config, train_config = settings.config_of(architecture), settings.train_config_of(architecture)
    start, ancestors = (parent.network, parent.card.trained_on) if parent else (None, None)
    network, progress = fit(config, data, train_config, best_device(), checkpoint, on_validation, group, start)
    backbone = config.pretrained
    if backbone and Path(backbone).is_file():  # a path means nothing on another machine
        backbone = f"sha256:{file_digest(Path(backbone))}"
    card = Card(
        architecture=architecture,
        choices=config.hyperparameters(),
        backbone=parent.card.backbone if parent else backbone,
        preprocessing=Preprocessing(profile=settings.preprocess[config.profile]),
        thresholds=Thresholds(equal_error=progress.threshold),
        trained_on=lineage.record(data, train_config.forged_per_writer > 0, ancestors),
    )
    if group.is_main_process:
        card.calibration = calibrate(network, data, portable_for(SavedModel(card, network)))
    return SavedModel(card, network), progress
