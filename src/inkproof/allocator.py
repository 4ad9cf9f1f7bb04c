"""glibc gives large blocks back to the kernel, which zeroes their pages again for each image or step."""

import ctypes
import platform

import numpy as np

_M_TRIM_THRESHOLD, _M_MMAP_MAX = -1, -4  # from glibc's malloc.h
_GLIBC = ctypes.CDLL(None) if platform.libc_ver()[0] == "glibc" else None


def keep_freed_memory() -> None:
    """This holds for the whole process, so only programs that own theirs call it."""
    if _GLIBC:
        _GLIBC.mallopt(_M_MMAP_MAX, 0)
        _GLIBC.mallopt(_M_TRIM_THRESHOLD, -1)


def keep_a_little_freed_memory() -> None:
    """Enough for one image's activations, and fit for someone else's process: it sets nothing.

    glibc raises its own thresholds when it sees a large block freed, up to 32 MiB (mallopt(3), M_MMAP_THRESHOLD).
    """
    np.empty(30 << 20, np.uint8)


def return_freed_memory() -> None:
    """For when tensor sizes change: the holes that the old ones left are of no use to the new."""
    if _GLIBC:
        _GLIBC.malloc_trim(0)
