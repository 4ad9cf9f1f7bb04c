"""Train on the training writers, and keep the weights that do best on the validation writers."""

import copy
import logging
import math
import time
from collections.abc import Callable

import numpy as np
import torch
from torch.optim.swa_utils import update_bn
from tqdm import tqdm

from inkproof.allocator import return_freed_memory
from inkproof.config import ModelConfig, TrainConfig
from inkproof.data.prepared import PreparedDataset
from inkproof.data.splits import VALIDATION
from inkproof.errors import Diverged
from inkproof.evaluation.protocol import choose_threshold, encode_split, equal_error_rates, score_split, selection_error
from inkproof.models.base import SignatureModel
from inkproof.models.catalog import build
from inkproof.training.augment import augment
from inkproof.training.batches import Batches
from inkproof.training.checkpoint import Checkpoint, History, Progress
from inkproof.training.distributed import SINGLE_PROCESS, ProcessGroup
from inkproof.training.trainer import Trainer

log = logging.getLogger(__name__)

# As shares of the steps.
WARM_UP, DECAY, FULL_SIZE_FROM = 0.05, 0.7, 0.75
CHECKPOINT_SECONDS = 30


def fit(
    config: ModelConfig,
    data: PreparedDataset,
    settings: TrainConfig,
    device: torch.device,
    checkpoint: Checkpoint,
    on_validation: Callable[[History], None] = lambda history: None,
    group: ProcessGroup = SINGLE_PROCESS,
    parent: SignatureModel | None = None,
) -> tuple[SignatureModel, Progress]:
    """Train a network, from the `parent`'s weights if there is one. Only the main process gets the best weights."""
    torch.manual_seed(settings.seed)
    model = build(config, device)
    batches, is_pretrained = Batches(data.train_sets, settings, device), parent is not None
    if parent:
        model.load_state_dict(parent.state_dict())
    elif config.pretrained:
        model.load_pretrained(config.pretrained)
        is_pretrained = True
    if not parent and (is_pretrained or settings.steps == 0):
        model.start(torch.cat(list(batches.unwarped(np.random.default_rng(settings.seed)))))
    trainer = Trainer(model, batches.identities, settings, group)
    progress = checkpoint.restore(trainer, group)
    if group.is_main_process and progress.step == 0 and (is_pretrained or settings.steps == 0):
        _validate(model, data, progress)  # a training that does not beat its start is not kept
    validate_after = {math.ceil(settings.steps * (n + 1) / settings.validations) for n in range(settings.validations)}

    saved_at, shape = time.monotonic(), None
    steps = range(progress.step, settings.steps)
    quiet = None if group.is_main_process else True  # None shows the bar on a terminal
    for step in tqdm(steps, "train", settings.steps, initial=progress.step, unit="step", disable=quiet):
        rng = np.random.default_rng([settings.seed, step])  # so a resumed run needs no generator's state
        lr_scale, scale = schedule(step, settings)
        batch = batches.draw(rng)
        ink = augment(batch.images, settings, scale, rng)
        if ink.shape != shape:
            shape = ink.shape
            return_freed_memory()
        loss = trainer.learn(ink, batch, lr_scale)
        progress.step, progress.loss_sum = step + 1, progress.loss_sum + loss
        if not group.is_main_process:
            continue

        validating = progress.step in validate_after
        if validating:
            # The running averages trail the weights, and describe warped, smaller images: measure them afresh.
            update_bn(batches.unwarped(rng), model)
            _validate(model, data, progress)
            return_freed_memory()
        if validating or time.monotonic() - saved_at > CHECKPOINT_SECONDS:
            _check_finite(progress.loss_sum.item(), progress)
            progress.seconds += time.monotonic() - saved_at
            checkpoint.save(trainer, progress)
            if validating:
                on_validation(progress.history)
            saved_at = time.monotonic()  # only now: a service that is slow to fail must not make every step save

    if group.is_main_process:
        model.load_state_dict(progress.best_weights)
    return model, progress


def schedule(step: int, settings: TrainConfig) -> tuple[float, float]:
    """Return a step's factor on the learning rates, which rises, holds and falls, and that on the image size."""
    done = step / settings.steps
    lr_scale = min(1, (step + 1) / (WARM_UP * settings.steps), (1 - done) / DECAY)
    return lr_scale, min(1, settings.start_scale + (1 - settings.start_scale) * done / FULL_SIZE_FROM)


def _check_finite(value: float, progress: Progress) -> None:
    if not math.isfinite(value):
        raise Diverged(f"training diverged by step {progress.step}: lower the learning rates of this model's `train`")


def _validate(model: SignatureModel, data: PreparedDataset, progress: Progress) -> None:
    scored = score_split(encode_split(model, data, VALIDATION), data, VALIDATION)
    _check_finite(progress.loss_sum.item() + scored.score.sum(skipna=False), progress)
    eers = equal_error_rates(scored)
    error = selection_error(eers)
    if progress.step:
        loss = progress.loss_sum.item() / (progress.step - (progress.history[-1]["step"] if progress.history else 0))
        row = {"step": progress.step, "loss": loss, "mean_eer": error}
        progress.history.append(row | {f"{kind}_eer": eer for kind, eer in eers.items()})
        progress.loss_sum = torch.zeros(())
    if error <= progress.best_error or data.protocol == "paper":  # which has trained on them, and keeps the last
        progress.best_error, progress.best_step = error, progress.step
        progress.best_weights, progress.threshold = copy.deepcopy(model.state_dict()), choose_threshold(scored)
    rates = ", ".join(f"{eer:.1%} {kind}" for kind, eer in eers.items())
    log.info("step %d: %svalidation EER %s", progress.step, f"loss {loss:.3f}, " if progress.step else "", rates)
