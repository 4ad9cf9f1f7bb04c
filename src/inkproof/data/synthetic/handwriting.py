"""Synthetic handwriting: a pen that loops while the hand moves right, as in the oscillation model of cursive."""

from dataclasses import dataclass, replace
from typing import Self

import cv2
import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray

from inkproof.imaging.decode import Pixels

Floats = NDArray[np.float64]

CANVAS = (200, 520)
POINTS_PER_LOOP = 24
# A signer's own variation and a forger's error, in the units of `Hand.varied`.
NATURAL, FORGER = 1.0, 3.0


@dataclass(frozen=True)
class Hand:
    """The way in which someone signs. The arrays have an entry for each up-and-down stroke; an x-height is 1."""

    tops: Floats
    bottoms: Floats
    advances: Floats
    loops: Floats  # how far the pen swings back: negative makes an arch, 0 a spike, positive a loop
    lifts: NDArray[np.bool_]  # whether the pen leaves the paper after the stroke
    slant: float
    rise: float
    flourish: Floats  # control points of the closing line, in signature widths and x-heights

    @classmethod
    def invent(cls, rng: Generator) -> Self:
        """Choose a new person's way of signing at random."""
        strokes = int(rng.integers(9, 17))
        lifts = rng.random(strokes) < 0.14
        capital = np.append(True, lifts[:-1] & (rng.random(strokes - 1) < 0.6))
        tall, deep = capital | (rng.random(strokes) < 0.2), rng.random(strokes) < 0.13
        return cls(
            tops=np.where(tall, rng.uniform(2, 3.4, strokes), rng.uniform(0.6, 1.3, strokes)),
            bottoms=np.where(deep, -rng.uniform(1, 2, strokes), rng.normal(0, 0.1, strokes)),
            advances=rng.uniform(0.55, 1.3, strokes) + 0.6 * capital,
            loops=rng.uniform(-0.35, 0.5, strokes) * (1 + 1.5 * capital),
            lifts=lifts,
            slant=rng.uniform(-0.2, 0.7),
            rise=rng.uniform(-0.04, 0.12),
            flourish=rng.uniform([1, -1, -0.3, -2.5, 0, -1.5], [1.3, 2, 0.5, 0, 1, 0.5]).reshape(3, 2),
        )

    def varied(self, rng: Generator, amount: float) -> Self:
        """Return the hand with random changes, of which `amount` sets the size."""

        def noise(spread: float) -> Floats:
            return rng.normal(0, spread * amount, len(self.tops))

        return replace(
            self,
            tops=self.tops * np.exp(noise(0.06)),
            bottoms=self.bottoms + noise(0.05),
            advances=self.advances * np.exp(noise(0.06)),
            loops=self.loops + noise(0.04) + rng.normal(0, 0.02 * amount),
            slant=self.slant + rng.normal(0, 0.04 * amount),
            rise=self.rise + rng.normal(0, 0.008 * amount),
            flourish=self.flourish + rng.normal(0, [0.02 * amount, 0.12 * amount], (3, 2)),
        )

    def trajectory(self) -> list[Floats]:
        """Return the (x, y) points of each line between pen lifts; y is up."""
        time = np.arange(len(self.tops) * POINTS_PER_LOOP) / POINTS_PER_LOOP
        stroke, phase = time.astype(int), 2 * np.pi * time
        low = np.append(0, self.bottoms)[np.rint(time).astype(int)]
        y = low + (self.tops[stroke] - low) * (1 - np.cos(phase)) / 2
        swing = np.interp(time, np.arange(len(self.tops)) + 0.5, self.loops)
        x = np.cumsum(self.advances[stroke]) / POINTS_PER_LOOP + swing * np.sin(phase)
        x += 0.7 * (np.cumsum(self.lifts) - self.lifts)[stroke]
        points = np.column_stack([x, y])

        t = np.linspace(0, 1, 60)[:, None]
        bezier = np.hstack([(1 - t) ** 3, 3 * t * (1 - t) ** 2, 3 * t**2 * (1 - t), t**3])
        points = np.vstack([points, bezier @ np.vstack([points[-1], self.flourish * [x[-1], 1]])])
        points = points @ np.array([[1, self.rise], [self.slant, 1]])
        return np.split(points, (np.flatnonzero(self.lifts[:-1]) + 1) * POINTS_PER_LOOP)


def scan(hand: Hand, rng: Generator) -> Pixels:
    """Write with some pen on some paper. Nothing here knows whether the hand is a forger's."""
    lines = hand.trajectory()
    low, high = np.vstack(lines).min(0), np.vstack(lines).max(0)
    size = np.array(CANVAS[::-1])
    zoom = (size / (high - low)).min() * rng.uniform(0.75, 0.9)
    centre = size / 2 + rng.uniform(-0.03, 0.03, 2) * size
    pen, tremor = rng.uniform(1.5, 3), rng.uniform(0, 1.2)

    coverage = np.zeros(CANVAS, np.uint8)
    for line in lines:
        shake = cv2.GaussianBlur(rng.normal(0, tremor, line.shape), (1, 5), 0)
        points = (line - (low + high) / 2) * [zoom, -zoom] + centre + shake
        cv2.polylines(coverage, [np.rint(16 * points).astype(np.int32)], False, 255, round(pen), cv2.LINE_AA, 4)
    pressure = cv2.resize(rng.uniform(0.75, 1, (4, 12)), CANVAS[::-1])
    paper, ink = rng.uniform(215, 252), rng.uniform(10, 90)
    page = paper + (ink - paper) * pressure * cv2.GaussianBlur(coverage, (0, 0), rng.uniform(0.4, 0.9)) / 255
    return np.asarray((page + rng.normal(0, rng.uniform(0.5, 2.5), CANVAS)).clip(0, 255), dtype=np.uint8)
