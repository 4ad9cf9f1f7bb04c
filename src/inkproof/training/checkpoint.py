"""Where a training stands, kept on disk so that a killed run goes on exactly as it would have."""

import logging
import pickle
from dataclasses import dataclass, field
from pathlib import Path

import torch
from torch import Tensor

from inkproof.files import replacing
from inkproof.training.learner import Learner

log = logging.getLogger(__name__)

History = list[dict[str, float]]


@dataclass
class Progress:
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
    path: Path
    key: str  # a hash of the data, settings and code

    def save(self, learner: Learner, progress: Progress) -> None:
        with replacing(self.path) as partial:
            torch.save({"key": self.key, "learner": learner.state_dict(), "progress": vars(progress)}, partial)

    def restore(self, learner: Learner) -> Progress:
        if not self.path.exists():
            return Progress()
        try:
            saved = torch.load(self.path, "cpu", weights_only=True)
        except (RuntimeError, EOFError, OSError, pickle.UnpicklingError):
            log.warning("%s is damaged: starting anew", self.path)
            return Progress()
        if saved["key"] != self.key:
            log.info("The data, settings or code changed since the checkpoint: starting anew")
            return Progress()
        learner.load_state_dict(saved["learner"])
        log.info("Resuming after step %d", saved["progress"]["step"])
        return Progress(**saved["progress"])
