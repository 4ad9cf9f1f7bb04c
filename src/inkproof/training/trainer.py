"""A model with its losses and optimisers: what one step changes."""

from typing import Any

import torch
from torch import Tensor, nn

from inkproof.config import TrainConfig
from inkproof.models.base import SignatureModel
from inkproof.models.runtime import mixed_precision
from inkproof.training.batches import Batch
from inkproof.training.distributed import SINGLE_PROCESS, ProcessGroup
from inkproof.training.losses import IdentityLoss, pair_loss, ranking_loss
from inkproof.training.muon import Muon


class Objective(nn.Module):
    """A batch's loss. Each image is encoded once, however many pairs it is in."""

    def __init__(self, model: SignatureModel, identities: int, settings: TrainConfig, group: ProcessGroup) -> None:
        super().__init__()
        self.model, self.settings, self.group = model, settings, group
        self.identity_loss = IdentityLoss(identities, model.embedding_size) if model.embedding_size else None

    def forward(self, ink: Tensor, batch: Batch) -> Tensor:
        """Return the sum of the losses that the settings ask for."""
        with mixed_precision(ink.device):
            features = self.group.encode(self.model.encode, ink)
        logits = self.model.compare_rows(features, batch.references, batch.queries)
        loss = pair_loss(logits, batch.kinds, self.settings.random_share)
        if weight := self.settings.ranking_weight:
            loss += weight * ranking_loss(logits, batch.references, batch.kinds, self.settings.random_share)
        if self.identity_loss:
            loss += self.settings.identity_weight * self.identity_loss(self.model.embed(features), batch.identities)
        return loss


class Trainer:
    """A model with its losses and optimisers."""

    def __init__(
        self,
        model: SignatureModel,
        identities: int,
        settings: TrainConfig,
        group: ProcessGroup = SINGLE_PROCESS,
    ) -> None:
        self._own_objective = Objective(model, identities, settings, group).to(next(model.parameters()))
        self.objective = group.averaging_gradients(self._own_objective)
        parameters = [parameter for parameter in self.objective.parameters() if parameter.requires_grad]
        kernels, others = ([each for each in parameters if _is_wide_kernel(each) == wanted] for wanted in (True, False))
        self.optimisers: list[torch.optim.Optimizer] = []
        if kernels:
            self.optimisers.append(Muon(kernels, settings.muon_learning_rate, settings.weight_decay))
        if others:
            self.optimisers.append(
                torch.optim.AdamW(others, settings.learning_rate, weight_decay=settings.weight_decay)
            )

    def learn(self, ink: Tensor, batch: Batch, lr_scale: float) -> Tensor:
        """Take one step, at `lr_scale` times the learning rates, and return the loss."""
        loss: Tensor = self.objective.train()(ink, batch)
        torch.autograd.backward(loss)
        for optimiser in self.optimisers:
            optimiser.param_groups[0]["lr"] = lr_scale * optimiser.defaults["lr"]
            with mixed_precision(ink.device):  # for Muon's products
                optimiser.step()
            optimiser.zero_grad()
        return loss.detach()

    def state_dict(self) -> list[dict[str, Any]]:
        """Return the state of the model, the losses and the optimisers."""
        return [part.state_dict() for part in self._parts()]

    def load_state_dict(self, states: list[dict[str, Any]]) -> None:
        """Restore what `state_dict` returned."""
        for part, state in zip(self._parts(), states, strict=True):
            part.load_state_dict(state)

    def _parts(self) -> list[nn.Module | torch.optim.Optimizer]:
        return [self._own_objective, *self.optimisers]


def _is_wide_kernel(parameter: Tensor) -> bool:
    """Return whether it is a convolution over several pixels, and not of the input. Muon trains those."""
    return parameter.ndim == 4 and parameter.shape[1] > 2 and parameter.shape[2] > 1
