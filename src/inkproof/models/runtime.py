"""Where models run, and how they run fast there."""

import ctypes
import platform

import numpy as np
import torch
from torch import Tensor

_M_TRIM_THRESHOLD, _M_MMAP_MAX = -1, -4  # from glibc's malloc.h
_GLIBC = ctypes.CDLL(None) if platform.libc_ver()[0] == "glibc" else None


def best_device() -> torch.device:
    return torch.device("cuda" if torch.cuda.is_available() else "cpu")


def to_device(array: np.ndarray, device: torch.device) -> Tensor:
    """From pinned memory, a copy joins a GPU's queue instead of waiting for it to empty."""
    tensor = torch.from_numpy(array)
    return tensor.pin_memory().to(device, non_blocking=True) if device.type == "cuda" else tensor


def mixed_precision(device: torch.device, also_on_cpu: bool) -> torch.autocast:
    """bf16 where the hardware has it; float32 elsewhere."""
    if device.type == "cuda":
        enabled = torch.cuda.is_bf16_supported(including_emulation=False)
    else:
        enabled = also_on_cpu and bool(torch.cpu.get_capabilities().get("avx512_bf16"))
    return torch.autocast(device.type, torch.bfloat16, enabled=enabled)


def keep_freed_memory() -> None:
    """Stop glibc from returning activations to the kernel, which would zero their pages again at every step.

    This holds for the whole process, so only programs that own theirs call it.
    """
    if _GLIBC:
        _GLIBC.mallopt(_M_MMAP_MAX, 0)
        _GLIBC.mallopt(_M_TRIM_THRESHOLD, -1)


def keep_a_little_freed_memory() -> None:
    """Enough for one image's activations, and fit for someone else's process: it sets nothing.

    glibc raises its own thresholds when it sees a large block freed, up to 32 MiB (mallopt(3), M_MMAP_THRESHOLD).
    """
    torch.empty(30 << 20, dtype=torch.uint8)


def return_freed_memory() -> None:
    """For when tensor sizes change: the holes that the old ones left are of no use to the new."""
    if _GLIBC:
        _GLIBC.malloc_trim(0)
