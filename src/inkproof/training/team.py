"""Several processes under `torchrun` that learn as one would.

Each encodes its share of the same batch. Normalisation and pairs span the whole batch, so the number of processes
changes the time that a step takes, and neither the recipe nor the gradients.
"""

import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import timedelta
from typing import Any

import torch
from torch import Tensor, distributed, nn
from torch.nn import functional as F
from torch.nn.parallel import DistributedDataParallel
from torch.overrides import TorchFunctionMode

from inkproof.errors import InputError

PATIENCE = timedelta(hours=1)  # the others wait while the leader validates and calibrates


@dataclass(frozen=True)
class Team:
    rank: int = 0
    size: int = 1

    @property
    def is_leader(self) -> bool:
        """The one that validates, logs and writes."""
        return self.rank == 0

    def from_leader[T](self, get: Callable[[], T]) -> T:
        box: list[Any] = [get() if self.is_leader else None]
        if self.size > 1:
            distributed.broadcast_object_list(box)
        value: T = box[0]
        return value

    def averaging_gradients(self, module: nn.Module) -> nn.Module:
        return DistributedDataParallel(module, forward_sync_buffers=False) if self.size > 1 else module

    def encode(self, model: Callable[[Tensor], Tensor], ink: Tensor) -> Tensor:
        """The features of all the images, for the work of a share."""
        if self.size == 1:
            return model(ink)
        if len(ink) < self.size:
            raise InputError(f"{self.size} processes cannot share {len(ink)} images: raise writers_per_batch")
        start, stop = (len(ink) * rank // self.size for rank in (self.rank, self.rank + 1))
        with _NormalisingTogether():
            own = model(ink[start:stop])
        features = own.new_zeros(len(ink), *own.shape[1:]).slice_scatter(own, start=start, end=stop)
        return _summed(features)


ALONE = Team()


@contextmanager
def joined() -> Iterator[Team]:
    """The team that `torchrun` started, or else this process alone."""
    if not distributed.is_torchelastic_launched() or os.environ["WORLD_SIZE"] == "1":
        yield ALONE
        return
    if has_gpus := torch.cuda.is_available():
        torch.cuda.set_device(int(os.environ["LOCAL_RANK"]))
    distributed.init_process_group("nccl" if has_gpus else "gloo", timeout=PATIENCE)
    yield Team(distributed.get_rank(), distributed.get_world_size())
    distributed.barrier()
    distributed.destroy_process_group()


class _Sum(torch.autograd.Function):
    """Over all processes. Each uses the result, so the gradient is a sum too."""

    @staticmethod
    def forward(context: Any, own: Tensor) -> Tensor:
        total = own.clone(memory_format=torch.contiguous_format)
        distributed.all_reduce(total)
        return total

    @staticmethod
    def backward(context: Any, gradient: Tensor) -> Tensor:
        return _summed(gradient)


_summed: Callable[[Tensor], Tensor] = _Sum.apply


class _NormalisingTogether(TorchFunctionMode):
    """Batch normalisation over every process's images. torch's SyncBatchNorm refuses CPU tensors."""

    def __torch_function__(self, function: Any, types: Any, arguments: Any = (), options: Any = None) -> Any:
        return (_batch_norm if function is F.batch_norm else function)(*arguments, **(options or {}))


def _batch_norm(
    x: Tensor, *running: Tensor, weight: Tensor | None, bias: Tensor | None, eps: float, **_: Any
) -> Tensor:
    """It keeps no running averages: the training loop measures those afresh before it uses them."""
    wide = x.to(torch.promote_types(x.dtype, torch.float32))
    variance, mean = (each.double() for each in torch.var_mean(wide, [0, *range(2, x.ndim)], correction=0))
    count, total, squares = _summed(x[:, 0].numel() * torch.stack([torch.ones_like(mean), mean, variance + mean**2]))
    mean = total / count
    scale = (squares / count - mean**2 + eps).rsqrt() * (1 if weight is None else weight)
    shift = (0 if bias is None else bias) - mean * scale
    shift, scale = (each.to(wide.dtype).view(-1, *[1] * (x.ndim - 2)) for each in (shift, scale))
    return torch.addcmul(shift, wide, scale).to(x.dtype)
