"""A model with its losses and optimisers: what one step changes."""

from typing import Any

import torch
from torch import Tensor, nn

from inkproof.config import Train
from inkproof.models.base import SignatureModel
from inkproof.models.runtime import mixed_precision
from inkproof.training.batches import Batch
from inkproof.training.losses import IdentityLoss, pair_loss
from inkproof.training.muon import Muon


class Learner:
    def __init__(self, model: SignatureModel, identities: int, settings: Train) -> None:
        self.model, self.settings = model, settings
        self.device = next(model.parameters()).device
        self.identity_loss = IdentityLoss(identities, model.embedding_size).to(self.device)
        parameters = [*model.parameters(), *self.identity_loss.parameters()]
        self.optimisers = [
            Muon(filter(_is_wide_kernel, parameters), settings.muon_learning_rate, settings.weight_decay),
            torch.optim.AdamW(
                (parameter for parameter in parameters if not _is_wide_kernel(parameter)),
                settings.learning_rate,
                weight_decay=settings.weight_decay,
            ),
        ]

    def learn(self, ink: Tensor, batch: Batch, pace: float) -> Tensor:
        """One step, at `pace` times the learning rates. Each image is encoded once, however many pairs it is in."""
        self.model.train()
        with mixed_precision(self.device):
            features = self.model.encode(ink)
        # Unlike indexing, index_select sums its gradient in a fixed order on the CPU.
        logits = self.model.compare(features.index_select(0, batch.references), features.index_select(0, batch.queries))
        loss: Tensor = pair_loss(logits, batch.kinds, self.settings.random_share)
        loss += self.settings.identity_weight * self.identity_loss(features, batch.identities)
        torch.autograd.backward(loss)
        for optimiser in self.optimisers:
            optimiser.param_groups[0]["lr"] = pace * optimiser.defaults["lr"]
            optimiser.step()
            optimiser.zero_grad()
        return loss.detach()

    def state_dict(self) -> list[dict[str, Any]]:
        return [part.state_dict() for part in self._parts()]

    def load_state_dict(self, states: list[dict[str, Any]]) -> None:
        for part, state in zip(self._parts(), states, strict=True):
            part.load_state_dict(state)

    def _parts(self) -> list[nn.Module | torch.optim.Optimizer]:
        return [self.model, self.identity_loss, *self.optimisers]


def _is_wide_kernel(parameter: Tensor) -> bool:
    """A convolution over several pixels and several channels."""
    return parameter.ndim == 4 and parameter.shape[1] > 1 and parameter.shape[2] > 1
