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

PATIENCE = timedelta(hours=1)  # the others wait while the main process validates and calibrates


@dataclass(frozen=True)
class ProcessGroup:
    """This process's rank among those that train together."""

    rank: int = 0
    size: int = 1

    @property
    def is_main_process(self) -> bool:
        """Whether this is the process that validates, logs and writes."""
        return self.rank == 0

    def from_main_process[T](self, get: Callable[[], T]) -> T:
        """Call `get` in the main process, and return its result in all."""
        box: list[Any] = [get() if self.is_main_process else None]
        if self.size > 1:
            distributed.broadcast_object_list(box)
        value: T = box[0]
        return value

    def averaging_gradients(self, module: nn.Module) -> nn.Module:
        """Wrap a module so that its gradients are averaged over the processes."""
        return DistributedDataParallel(module, forward_sync_buffers=False) if self.size > 1 else module

    def encode(self, model: Callable[[Tensor], Tensor], ink: Tensor) -> Tensor:
        """Encode this process's share of the images, and return the features of all of them."""
        if self.size == 1:
            return model(ink)
        if len(ink) < self.size:
            raise InputError(f"{self.size} processes cannot share {len(ink)} images: raise writers_per_batch")
        start, stop = (len(ink) * rank // self.size for rank in (self.rank, self.rank + 1))
        with _NormalisingTogether():
            own = model(ink[start:stop])
        features = own.new_zeros(len(ink), *own.shape[1:]).slice_scatter(own, start=start, end=stop)
        return _summed(features)


SINGLE_PROCESS = ProcessGroup()


@contextmanager
def torchrun_group() -> Iterator[ProcessGroup]:
    """Join the processes that `torchrun` started, if it did, for as long as the context lasts."""
    if not distributed.is_torchelastic_launched() or os.environ["WORLD_SIZE"] == "1":
        yield SINGLE_PROCESS
        return
    if has_gpus := torch.cuda.is_available():
        torch.cuda.set_device(int(os.environ["LOCAL_RANK"]))
    distributed.init_process_group("nccl" if has_gpus else "gloo", timeout=PATIENCE)
    yield ProcessGroup(distributed.get_rank(), distributed.get_world_size())
    distributed.barrier()
    distributed.destroy_process_group()


class _Sum(torch.autograd.Function):
    """A sum over all processes. Each uses the result, so the gradient is a sum too."""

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
    """A mode in which batch normalisation spans every process's images. SyncBatchNorm refuses CPU tensors."""

    def __torch_function__(self, function: Any, types: Any, arguments: Any = (), options: Any = None) -> Any:
        return (_batch_norm if function is F.batch_norm else function)(*arguments, **(options or {}))


def _batch_norm(
    x: Tensor, *running: Tensor, weight: Tensor | None, bias: Tensor | None, eps: float, **_: Any
) -> Tensor:
    """Normalise over all processes. It keeps no running averages, which the training loop measures afresh."""
    wide = x.to(torch.promote_types(x.dtype, torch.float32))
    variance, mean = (each.double() for each in torch.var_mean(wide, [0, *range(2, x.ndim)], correction=0))
    count, total, squares = _summed(x[:, 0].numel() * torch.stack([torch.ones_like(mean), mean, variance + mean**2]))
    mean = total / count
    scale = (squares / count - mean**2 + eps).rsqrt() * (1 if weight is None else weight)
    shift = (0 if bias is None else bias) - mean * scale
    shift, scale = (each.to(wide.dtype).view(-1, *[1] * (x.ndim - 2)) for each in (shift, scale))
    return torch.addcmul(shift, wide, scale).to(x.dtype)
