"""Arrays that may be larger than memory. They are written in order: a full disk kills a process that maps it."""

import tempfile
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from itertools import chain
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np
from numpy.typing import NDArray

from inkproof.errors import InputError
from inkproof.files import naming_the_file
from inkproof.imaging.decode import Pixels

BYTES_IN_MEMORY = 512 << 20


@contextmanager
def writing_images(path: Path, shape: tuple[int, ...]) -> Iterator[BinaryIO]:
    """Open a .npy file, to which the caller writes each image's bytes."""
    with path.open("wb") as file:
        np.lib.format.write_array_header_1_0(file, {"descr": "|u1", "fortran_order": False, "shape": shape})
        yield file


def map_images(path: Path) -> Pixels:
    """Map an array of images into memory, without reading it."""
    try:
        images: Pixels = np.load(path, mmap_mode="r")
    except (ValueError, EOFError) as error:
        raise InputError(f"{path} is damaged: run `dvc repro`") from error
    return images


def joined(batches: Iterable[NDArray[Any]], rows: int) -> NDArray[Any]:
    """Concatenate batches of about `rows` rows in all. A large result lies in a temporary file that has no name."""
    first = next(batches := iter(batches))
    batches = chain([first], batches)
    if rows * first[0].nbytes <= BYTES_IN_MEMORY:
        return np.concatenate(list(batches))
    with naming_the_file(Path(tempfile.gettempdir())), tempfile.TemporaryFile() as file:
        file.writelines(batch.tobytes() for batch in batches)
        file.flush()
        return np.memmap(file, first.dtype, "r").reshape(-1, *first.shape[1:])
