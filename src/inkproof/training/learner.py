"""A model with its losses and optimisers: what one step changes."""

from typing import Any

import torch
from torch import Tensor, nn

from inkproof.config import Train
from inkproof.models.base import SignatureModel
from inkproof.models.runtime import mixed_precision
from inkproof.training.batches import Batch
from inkproof.training.losses import IdentityLoss, pair_loss, ranking_loss
from inkproof.training.muon import Muon
from inkproof.training.team import ALONE, Team


class Objective(nn.Module):
    """A batch's loss. Each image is encoded once, however many pairs it is in."""

    def __init__(self, model: SignatureModel, identities: int, settings: Train, team: Team) -> None:
        super().__init__()
        self.model, self.settings, self.team = model, settings, team
        self.identity_loss = IdentityLoss(identities, model.embedding_size) if model.embedding_size else None

    def forward(self, ink: Tensor, batch: Batch) -> Tensor:
        with mixed_precision(ink.device):
            features = self.team.encode(self.model.encode, ink)
        logits = self.model.compare_rows(features, batch.references, batch.queries)
        loss = pair_loss(logits, batch.kinds, self.settings.random_share)
        if weight := self.settings.ranking_weight:
            loss += weight * ranking_loss(logits, batch.references, batch.kinds, self.settings.random_share)
        if self.identity_loss:
            loss += self.settings.identity_weight * self.identity_loss(self.model.embed(features), batch.identities)
        return loss


class Learner:
    def __init__(self, model: SignatureModel, identities: int, settings: Train, team: Team = ALONE) -> None:
        self._own_objective = Objective(model, identities, settings, team).to(next(model.parameters()))
        self.objective = team.averaging_gradients(self._own_objective)
        parameters = [parameter for parameter in self.objective.parameters() if parameter.requires_grad]
        self.optimisers = [
            Muon(filter(_is_wide_kernel, parameters), settings.muon_learning_rate, settings.weight_decay),
            torch.optim.AdamW(
                (parameter for parameter in parameters if not _is_wide_kernel(parameter)),
                settings.learning_rate,
                weight_decay=settings.weight_decay,
            ),
        ]

    def learn(self, ink: Tensor, batch: Batch, pace: float) -> Tensor:
        """One step, at `pace` times the learning rates."""
        loss: Tensor = self.objective.train()(ink, batch)
        torch.autograd.backward(loss)
        for optimiser in self.optimisers:
            optimiser.param_groups[0]["lr"] = pace * optimiser.defaults["lr"]
            with mixed_precision(ink.device):  # for Muon's products
                optimiser.step()
            optimiser.zero_grad()
        return loss.detach()

    def state_dict(self) -> list[dict[str, Any]]:
        return [part.state_dict() for part in self._parts()]

    def load_state_dict(self, states: list[dict[str, Any]]) -> None:
        for part, state in zip(self._parts(), states, strict=True):
            part.load_state_dict(state)

    def _parts(self) -> list[nn.Module | torch.optim.Optimizer]:
        return [self._own_objective, *self.optimisers]


def _is_wide_kernel(parameter: Tensor) -> bool:
    """A convolution over several pixels, and not of the input."""
    return parameter.ndim == 4 and parameter.shape[1] > 2 and parameter.shape[2] > 1
