"""Keep a training's state on disk, so that a killed run goes on exactly as it would have."""

import io
import logging
import pickle
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import torch
from torch import Tensor

from inkproof.files import replacing
from inkproof.training.distributed import ProcessGroup
from inkproof.training.trainer import Trainer

log = logging.getLogger(__name__)

History = list[dict[str, float]]


@dataclass
class Progress:
    """The step that a training has reached, its curves, and its best weights so far."""

    step: int = 0
    seconds: float = 0
    loss_sum: Tensor = field(default_factory=lambda: torch.zeros(()))  # since the last validation
    history: History = field(default_factory=list)
    best_error: float = float("inf")
    best_step: int = 0
    best_weights: dict[str, Tensor] = field(default_factory=dict)
    threshold: float = 0  # of the best weights


@dataclass(frozen=True)
class Checkpoint:
    """The file that holds a training's state."""

    path: Path
    key: str  # a hash of the data, settings and code
    on_save: Callable[[Path], None] = lambda path: None  # to keep a copy that outlives this machine

    def save(self, trainer: Trainer, progress: Progress) -> None:
        """Write the state, whole or not at all."""
        # Through memory, since torch's own writer does not say that a disk is full.
        torch.save({"key": self.key, "learner": trainer.state_dict(), "progress": vars(progress)}, file := io.BytesIO())
        with replacing(self.path) as partial:
            partial.write_bytes(file.getbuffer())
        self.on_save(self.path)

    def restore(self, trainer: Trainer, group: ProcessGroup) -> Progress:
        """Load the state if it is of this same training, and return its progress."""
        if (saved := group.from_main_process(self._read)) is None:
            return Progress()
        trainer.load_state_dict(saved["learner"])
        return Progress(**saved["progress"])

    def _read(self) -> dict[str, Any] | None:
        if not self.path.exists():
            return None
        try:
            saved: dict[str, Any] = torch.load(self.path, "cpu", weights_only=True)
        except RuntimeError, EOFError, OSError, pickle.UnpicklingError:
            log.warning("%s is damaged: starting anew", self.path)
            return None
        if saved["key"] != self.key:
            log.info("The data, settings or code changed since the checkpoint: starting anew")
            return None
        log.info("Resuming after step %d", saved["progress"]["step"])
        return saved
