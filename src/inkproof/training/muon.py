"""Muon (Jordan et al., 2024): momentum whose step is orthogonalised, so that every direction learns at one pace.

torch.optim.Muon takes no convolution kernels, and works in bfloat16, which most CPUs only emulate.
"""

from collections.abc import Iterable

import torch
from torch import Tensor

MOMENTUM = 0.9
NEWTON_SCHULZ = (3.4445, -4.775, 2.0315)  # five rounds of this polynomial bring all singular values near 1


class Muon(torch.optim.Optimizer):
    """The Muon optimiser, for convolution kernels."""

    def __init__(self, kernels: Iterable[Tensor], lr: float, weight_decay: float) -> None:
        super().__init__(kernels, {"lr": lr, "weight_decay": weight_decay})

    @torch.no_grad()
    def step(self) -> None:  # type: ignore[override]
        """Update each kernel along its orthogonalised momentum."""
        for group in self.param_groups:
            for kernel in group["params"]:
                average = self.state[kernel].setdefault("average", torch.zeros_like(kernel))
                average.lerp_(kernel.grad, 1 - MOMENTUM)
                direction = orthogonalised(kernel.grad.lerp(average, MOMENTUM).flatten(1))
                kernel.mul_(1 - group["lr"] * group["weight_decay"])
                kernel.sub_(direction.view(kernel.shape), alpha=group["lr"])


def orthogonalised(matrix: Tensor) -> Tensor:
    """Bring all of a matrix's singular values near 1."""
    a, b, c = NEWTON_SCHULZ
    matrix = matrix / (matrix.norm() + 1e-7)
    for _ in range(5):
        gram = matrix @ matrix.T
        matrix = a * matrix + (b * gram + c * gram @ gram) @ matrix
    return matrix
