"""glibc gives large blocks back to the kernel, which zeroes their pages again for each image or step."""

import ctypes
import platform

import numpy as np

_M_TRIM_THRESHOLD, _M_MMAP_MAX = -1, -4  # from glibc's malloc.h
_GLIBC = ctypes.CDLL(None) if platform.libc_ver()[0] == "glibc" else None


def keep_freed_memory() -> None:
    """Make glibc keep all freed memory for reuse.

    This holds for the whole process, so only programs that own theirs call it.
    """
    if _GLIBC:
        _GLIBC.mallopt(_M_MMAP_MAX, 0)
        _GLIBC.mallopt(_M_TRIM_THRESHOLD, -1)


def keep_a_little_freed_memory() -> None:
    """Make glibc keep enough freed memory for one image's activations. This is safe in a user's own process.

    glibc raises its own thresholds when it sees a large block freed, up to 32 MiB (mallopt(3), M_MMAP_THRESHOLD).
    """
    np.empty(30 << 20, np.uint8)


def return_freed_memory() -> None:
    """Give freed memory back to the kernel. Call it when tensor sizes change, since the old blocks then fit nothing."""
    if _GLIBC:
        _GLIBC.malloc_trim(0)
