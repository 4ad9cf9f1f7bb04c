"""Pen paths to ink: ballpoints, felt tips, nibs, pencils and a signature pad's hairline."""

from typing import NamedTuple

import cv2
import numpy as np
from numpy.random import Generator

from inkproof.data.synthetic.documents.drawing import Line, blank, draw_lines, smooth_noise
from inkproof.imaging.decode import Pixels


class Writing(NamedTuple):
    """A drawn piece of handwriting: its ink, and how much of each pixel the pen covers."""

    ink: Pixels
    coverage: Pixels  # where the pen went, however pale its ink


def extent(lines: list[Line]) -> np.ndarray:
    """Return the width and height of pen paths."""
    return np.asarray(np.ptp(np.vstack(lines), axis=0) + 0.1)


def write(rng: Generator, lines: list[Line], zoom: float, width: float) -> Writing:
    """Draw paths at `zoom` pixels to their unit, with some pen that is about `width` pixels broad."""
    margin, corner = 2 * width + 2, np.vstack(lines).min(0)
    lines = [(line - corner) * zoom + margin for line in lines]
    coverage = blank(*(extent(lines) + 2 * margin)[::-1])
    style = rng.random()
    if style < 0.15:  # a broad nib
        nib = rng.normal(0, 0.35 * width, 2)
        draw_lines(coverage, [line + share * nib for line in lines for share in (-1, 0, 1)], 0.6 * width)
    elif style < 0.65:  # the stroke thins where the pen lands and lifts, and swells where it presses
        draw_lines(coverage, lines, 0.6 * width, int(rng.uniform(130, 255)))
        draw_lines(coverage, [line[rng.integers(3) : len(line) - rng.integers(4)] for line in lines], width)
        pressed = [line[at : at + 7] for line in lines for at in np.flatnonzero(np.diff(line[:, 1]) > 0)[::7]]
        draw_lines(coverage, pressed, width * rng.uniform(1, 1.5))
    else:
        draw_lines(coverage, lines, width)

    tone = 1 - 0.7 * rng.random() ** 1.5
    pressure = 1 + rng.uniform(0, 0.25) * smooth_noise(rng, coverage.shape, rng.uniform(4, 25) * max(1, width))
    if rng.random() < 0.5:  # the paper's grain shows through
        pressure += rng.uniform(0, 0.25) * smooth_noise(rng, coverage.shape, rng.uniform(1, 2.5))
    return Writing(np.asarray(cv2.convertScaleAbs(coverage * (tone * pressure).clip(0.1, 1))), coverage)
