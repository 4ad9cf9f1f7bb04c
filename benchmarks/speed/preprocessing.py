"""From a file's bytes to a model's input, on one core."""

import io
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from pathlib import Path

import cv2
import numpy as np
import torch
from PIL import Image
from skimage import filters, transform

from benchmarks.cells import apart, ensure_raw
from benchmarks.speed.timing import Row, median_seconds
from inkproof.allocator import keep_a_little_freed_memory
from inkproof.config import Profile
from inkproof.data.manifest import read_manifest
from inkproof.errors import UnusableImage
from inkproof.imaging.preprocess import preprocess
from inkproof.workspace import paths

FILES, CANVAS = 150, (952, 1360)


def rows(archives: Path | None) -> list[Row]:
    return apart(_rows, archives)  # threads are set for a whole process


def _rows(archives: Path | None) -> list[Row]:
    found = []
    cv2.setNumThreads(1)
    torch.set_num_threads(1)
    keep_a_little_freed_memory()  # as the stage's workers and a verifier do; the baseline gains by it too
    for dataset in ("cedar", "bhsig-h", "utsig", "chisig"):
        ensure_raw(dataset, archives)
        chosen = read_manifest(paths.raw(dataset)).path.sample(FILES, random_state=0)
        files = [(paths.raw(dataset) / path).read_bytes() for path in chosen]
        ours, theirs = (_rate(way, files) for way in (partial(preprocess, profile=Profile()), _as_signet))
        found.append(Row("preprocessing, one core", dataset, "images/s", ours, "SigNet's steps", theirs))
    return found


def _rate(way: Callable[[bytes], object], files: list[bytes]) -> float:
    def run(these: list[bytes]) -> None:
        for file in these:
            with suppress(UnusableImage):
                way(file)

    return len(files) / median_seconds(run, [files[:10], files, files, files])


def _as_signet(file: bytes) -> object:
    """Hafemann, Sabourin and Oliveira (2017): Otsu's threshold, the ink centred on a fixed canvas, and a resize."""
    grey = np.asarray(Image.open(io.BytesIO(file)).convert("L"))[: CANVAS[0], : CANVAS[1]]
    threshold = filters.threshold_otsu(grey)
    is_ink = filters.gaussian(grey, 2, preserve_range=True) <= max(threshold, 128)
    canvas = np.zeros(CANVAS, np.uint8)
    canvas[: len(grey), : grey.shape[1]] = np.where(grey > threshold, 0, 255 - grey)
    centre = np.argwhere(is_ink).sum(0) // max(1, is_ink.sum())
    return transform.resize(np.roll(canvas, np.array(CANVAS) // 2 - centre, (0, 1)), (170, 242), preserve_range=True)
