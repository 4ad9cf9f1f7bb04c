"""What a machine draws besides text: rules, frames, barcodes, security patterns, and a scanner's dirt."""

import math

import cv2
import numpy as np
from numpy.random import Generator

from inkproof.data.synthetic.documents.drawing import (
    blank,
    draw_lines,
    log_uniform,
    paste,
    pick,
    rotation,
    scaled,
    smooth_noise,
)
from inkproof.data.synthetic.documents.printing import Typeface, icon, paragraph
from inkproof.imaging.decode import Pixels


def rule(rng: Generator, layer: Pixels, start: tuple[float, float], end: tuple[float, float], width: float) -> None:
    """Draw a solid, dashed or dotted line."""
    ends, tone = np.array([start, end]), int(255 * (1 - 0.6 * rng.random() ** 3))
    if rng.random() < 0.75:
        draw_lines(layer, [ends], width, tone)
        return
    period = rng.uniform(3, 9) * max(1, width)
    points = np.linspace(ends[0], ends[1], int(np.ptp(ends, axis=0).max() / period) + 2)
    dash = (points[1] - points[0]) * rng.uniform(0.05, 0.75)
    draw_lines(layer, list(np.stack([points, points + dash], 1)), width, tone)


def frame(rng: Generator, layer: Pixels, left: float, top: float, right: float, bottom: float, width: float) -> None:
    """Draw a box with square or rounded corners."""
    radius = pick(rng, [0, 0, rng.uniform(0.03, 0.3)]) * min(right - left, bottom - top)
    centres = np.array([(right, bottom), (left, bottom), (left, top), (right, top)]) - radius * np.array(
        [(1, 1), (-1, 1), (-1, -1), (1, -1)]
    )
    turns = (np.arange(4)[:, None] + np.linspace(0, 1, 8)) * np.pi / 2
    outline = (centres[:, None] + radius * np.stack([np.cos(turns), np.sin(turns)], -1)).reshape(-1, 2)
    draw_lines(layer, [np.vstack([outline, outline[:1]])], width, int(255 * (1 - 0.6 * rng.random() ** 3)))


def barcode(rng: Generator, size: float) -> Pixels:
    """Draw bars, either way up, or a QR-like matrix."""
    if rng.random() < 0.3:
        modules = (rng.random((25, 25)) < 0.5).astype(np.uint8)
        finder = np.pad(np.pad(np.ones((3, 3), np.uint8), 1), 1, constant_values=1)
        modules[:7, :7] = modules[-7:, :7] = modules[:7, -7:] = finder
        return scaled(np.kron(modules, np.full((8, 8), 255, np.uint8)), size / 300, size / 300)
    widths = rng.integers(1, 5, rng.integers(20, 90)) * 4
    bars = np.repeat(np.resize(np.array([255, 0], np.uint8), len(widths)), widths)
    sprite = np.asarray(cv2.resize(bars[None], (int(size) + 1, 1), interpolation=cv2.INTER_AREA), np.uint8)
    sprite = np.repeat(sprite, int(size * rng.uniform(0.08, 0.4)) + 1, 0)
    return sprite.T.copy() if rng.random() < 0.5 else sprite


def pattern(rng: Generator, shape: tuple[int, ...], unit: float) -> Pixels:
    """Return a security background over all or part of the paper. `unit` is the width of a fine line."""
    layer, kind = blank(*shape), rng.random()
    reach, centre = math.hypot(*shape) / 2, np.array(shape[::-1]) / 2
    gap, width = unit * log_uniform(rng, 3.5, 22), unit * rng.uniform(0.5, 1.4)
    if kind < 0.6:  # families of waves, zigzags or straight lines
        x = np.linspace(-reach, reach, 120)
        for _ in range(pick(rng, [1, 1, 2, 3])):
            length = log_uniform(rng, 0.04, 0.8) * reach
            height, drift = pick(rng, [0, 1, 1, 1]) * rng.uniform(0.2, 1) * length, rng.normal(0, 0.1)
            rows = np.arange(-reach, reach, gap)[:, None]
            if rng.random() < 0.4:  # a ribbon, whose lines crowd together and fan out
                rows = rows[: rng.integers(8, 50)] + reach * rng.uniform(0.3, 1)
                rows = rows.mean() + (rows - rows.mean()) * np.cos(x / reach * rng.uniform(0.5, 3) + rng.uniform(0, 7))
            wave = np.sin(x / length + drift * np.arange(len(rows))[:, None])
            y = rows + height * (np.arcsin(wave) if rng.random() < 0.2 else wave)
            turn = rotation(pick(rng, [0, np.pi / 2, rng.uniform(0, np.pi), rng.uniform(0, np.pi)]))
            draw_lines(layer, list(np.stack(np.broadcast_arrays(x, y), -1) @ turn + centre), width)
    elif kind < 0.72:  # a rosette
        turns, petals = np.linspace(0, 2 * np.pi, 240), rng.integers(4, 18)
        phases = np.linspace(0, 2 * np.pi, rng.integers(4, 14), endpoint=False)[:, None]
        radii = reach * rng.uniform(0.2, 0.8) * (1 + rng.uniform(0.15, 0.6) * np.sin(petals * turns + phases))
        rosette = np.stack([radii * np.cos(turns), radii * np.sin(turns)], -1)
        draw_lines(layer, list(rosette + centre * rng.uniform(0, 2, 2)), width)
    elif kind < 0.84:  # microprint, or what shows through from the back
        words = paragraph(rng, Typeface.invent(rng, unit * rng.uniform(4, 16)), shape[1], 8)
        paste(layer, np.tile(words[:, :: pick(rng, [1, -1])], (shape[0] // len(words) + 1, 1)), 0, 0)
    else:  # a tiled motif, a halftone or squared paper
        tile = icon(rng, gap * rng.uniform(0.6, 3) + 2)
        if rng.random() < 0.4:
            tile = blank(2 * gap, 2 * gap)
            tile[: round(width) + 1] = tile[:, : round(width) + 1] = 255
        paste(layer, np.tile(tile, (shape[0] // len(tile) + 1, shape[1] // tile.shape[1] + 1)), 0, 0)
    if rng.random() < 0.4:
        layer = layer * (smooth_noise(rng, shape, reach) > 0)
    return np.asarray(cv2.convertScaleAbs(layer, alpha=rng.uniform(0.08, 0.55)))


def speckle(rng: Generator, layer: Pixels, unit: float) -> None:
    """Add dust, or the noise of a fax."""
    grain = unit * rng.uniform(0.6, 2)
    shape = int(len(layer) / grain) + 1, int(layer.shape[1] / grain) + 1
    density = log_uniform(rng, 1e-4, 0.08) * np.exp(rng.random() * smooth_noise(rng, shape, 40))
    specks = (rng.random(shape, np.float32) < density) * np.uint8(255)
    paste(layer, np.asarray(cv2.resize(specks, layer.shape[::-1], interpolation=int(rng.integers(2)))), 0, 0)


def scanner_edge(rng: Generator, layer: Pixels, unit: float) -> None:
    """Add a ragged dark band along one side, and perhaps punched holes."""
    side = np.rot90(layer, int(rng.integers(4)))
    depth = unit * log_uniform(rng, 1, 14)
    profile = np.linspace(rng.uniform(0, depth), rng.uniform(0, depth), side.shape[1])
    profile += 0.4 * unit * rng.random() * smooth_noise(rng, (1, side.shape[1]), 3)[0]
    band = side[int(pick(rng, [0, 0, 8 * unit * rng.random()])) :][: int(depth) + 3]
    band[np.arange(len(band))[:, None] < profile] = 255
    if rng.random() < 0.3:
        hole, radius = blank(30 * unit, 30 * unit), int(unit * rng.uniform(5, 11))
        cv2.ellipse(
            hole, (len(hole) // 2,) * 2, (radius, radius), rng.uniform(0, 360), 0, pick(rng, [200, 360]), 255, -1
        )
        if rng.random() < 0.5:  # only the hole's shadow shows
            shift = rng.integers(1, radius // 2 + 2, 2).tolist()
            hole = np.asarray(cv2.subtract(hole, np.roll(hole, shift, (0, 1))), np.uint8)
        paste(side, hole, rng.random() * side.shape[1], rng.uniform(0, 0.04) * len(side))
