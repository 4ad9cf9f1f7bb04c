"""Small tools for drawing layers of ink."""

from collections.abc import Sequence
from typing import Any

import cv2
import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray

from inkproof.imaging.decode import Pixels

Line = NDArray[Any]  # (points, 2), as x and y; y runs down


def pick[T](rng: Generator, options: Sequence[T]) -> T:
    """Choose one of the options at random."""
    return options[int(rng.integers(len(options)))]


def log_uniform(rng: Generator, low: float, high: float) -> float:
    """Draw a number whose logarithm is uniform between the bounds."""
    return float(low * (high / low) ** rng.random())


def blank(height: float, width: float) -> Pixels:
    """Return a layer with no ink."""
    return np.zeros((max(1, int(height)), max(1, int(width))), np.uint8)


def paste(layer: Pixels, sprite: Pixels, x: float, y: float, tone: float = 1.0) -> None:
    """Add the sprite's ink with its top left corner at (x, y). What falls outside is cut off."""
    x, y = int(x), int(y)
    target = layer[max(0, y) : max(0, y + len(sprite)), max(0, x) : max(0, x + sprite.shape[1])]
    if target.size:
        visible = sprite[max(0, -y) :, max(0, -x) :][: len(target), : target.shape[1]]
        np.maximum(target, cv2.convertScaleAbs(np.ascontiguousarray(visible), alpha=tone), out=target)


def draw_lines(layer: Pixels, lines: Sequence[Line], width: float, tone: int = 255) -> None:
    """Draw antialiased lines. One finer than a pixel is drawn paler instead."""
    points = [np.rint(16 * line).astype(np.int32) for line in lines]
    cv2.polylines(layer, points, False, tone * min(1, width / 1.3), max(1, round(width - 1)), cv2.LINE_AA, 4)


def scaled(sprite: Pixels, across: float, down: float) -> Pixels:
    """Resize a sprite by a factor along each axis."""
    size = max(1, round(sprite.shape[1] * across)), max(1, round(len(sprite) * down))
    return np.asarray(cv2.resize(sprite, size, interpolation=cv2.INTER_AREA if down < 0.7 else cv2.INTER_LINEAR))


def smooth_noise(rng: Generator, shape: tuple[int, ...], grain: float) -> NDArray[np.float32]:
    """Return noise of about unit spread, whose blobs are `grain` pixels wide."""
    coarse = rng.standard_normal((int(shape[0] / grain) + 2, int(shape[1] / grain) + 2), np.float32)
    return np.asarray(cv2.resize(coarse, shape[::-1]) * 1.4, np.float32)


def rotation(angle: float) -> NDArray[np.float64]:
    """Return the matrix that turns points by an angle in radians."""
    return np.array([[np.cos(angle), np.sin(angle)], [-np.sin(angle), np.cos(angle)]])
