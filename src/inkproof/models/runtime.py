"""Choose the device and the precision that models run with."""

import logging
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache

import numpy as np
import torch
from torch import Tensor

from inkproof.models.gpu import gpu_fault

_precision_lock = threading.RLock()


@cache
def best_device() -> torch.device:
    """Return the GPU if there is one that works, and otherwise the CPU."""
    if fault := gpu_fault():
        logging.getLogger(__name__).warning("Using the CPU, since %s.", fault)
    return torch.device("cuda" if not fault and torch.cuda.is_available() else "cpu")


@contextmanager
def without_tf32(device: torch.device) -> Iterator[None]:
    """Compute in full float32, so that thresholds set on a GPU hold on a CPU.

    The settings belong to the whole process, so threads take turns and each restores them.
    """
    if device.type != "cuda":
        yield
        return
    convolution, product = torch.backends.cudnn.conv, torch.backends.cuda.matmul  # type: ignore[attr-defined]
    with _precision_lock:
        before = convolution.fp32_precision, product.fp32_precision
        convolution.fp32_precision = product.fp32_precision = "ieee"
        try:
            yield
        finally:
            convolution.fp32_precision, product.fp32_precision = before


def to_device(array: np.ndarray, device: torch.device) -> Tensor:
    """Copy an array to a device. From pinned memory, the copy joins a GPU's queue instead of waiting for it."""
    tensor = torch.from_numpy(array)
    return tensor.pin_memory().to(device, non_blocking=True) if device.type == "cuda" else tensor.to(device)


def mixed_precision(device: torch.device) -> torch.autocast:
    """Return a context that computes in bf16 where the hardware has it, and in float32 elsewhere."""
    if device.type == "cuda":
        enabled = torch.cuda.is_bf16_supported(including_emulation=False)
    else:
        enabled = bool(torch.cpu.get_capabilities().get("avx512_bf16"))
    return torch.autocast("cuda" if device.type == "cuda" else "cpu", torch.bfloat16, enabled=enabled)
