"""Make small pictures of a signature, which can be compared without a model.

A thumbnail is framed by the ink's moments, which one stray mark barely moves, and which undo any stretch or shear.
A shape vector is a blurred thumbnail of unit length, so that the product of two is their correlation.
"""

import cv2
import numpy as np
from numpy.typing import NDArray

from inkproof.imaging.decode import Pixels
from inkproof.imaging.ink import levelling_angle, resize

THUMBNAIL, SHAPE_GRID = (64, 160), (12, 24)
FRAME_IN_SPREADS = np.array([4.4, 5])
PART_SHARES = (0.88, 0.76, 0.64, 0.52)  # of the width
TURNS = np.arange(0, 360, 15)  # degrees, anticlockwise
POINTS = 800

Vectors = NDArray[np.float32]


def thumbnail(ink: Pixels, size: tuple[int, int] = THUMBNAIL) -> Pixels:
    """Draw levelled ink at one size, whatever a model's input. Enrolments store thumbnails."""
    double = 2 * size[0], 2 * size[1]
    return resize(_framed(resize(ink, *double), double), *size)


def parts(whole: Pixels) -> list[Pixels]:
    """Return the thumbnail, and then those that it would give with more and more of either end cut off."""
    left, _, width, _ = cv2.boundingRect(whole)
    kept = [round(share * width) + 1 for share in PART_SHARES]
    ends = [end for size in kept for end in (whole[:, left : left + size], whole[:, : left + width][:, -size:])]
    return [whole, *(_framed(end, THUMBNAIL) for end in ends)]


def shape_vectors(thumbnails: list[Pixels]) -> Vectors:
    """Return the shape vector of each thumbnail."""
    small = [
        cv2.resize(each, (2 * SHAPE_GRID[1], 2 * SHAPE_GRID[0]), interpolation=cv2.INTER_AREA) for each in thumbnails
    ]
    return _unit_vectors(np.array(small, np.float32))


def turned_shape_vectors(mask: Pixels) -> tuple[Vectors, Vectors]:
    """Return, for each of `TURNS`, the strokes' shape vector and elongation after that turn."""
    points = np.asarray(cv2.findNonZero(mask), np.float32).reshape(-1, 2)
    points = points[:: len(points) // POINTS + 1] - points.mean(0)
    spread, turns = points.T @ points / len(points) + 0.1 * np.eye(2), _rotations(np.radians(TURNS))
    turned = turns @ spread @ turns.mT
    turns = _rotations(levelling_angle(turned[:, 0, 0], turned[:, 0, 1], turned[:, 1, 1])) @ turns
    axes = np.linalg.cholesky(turns @ spread @ turns.mT)
    size = 2 * np.array(SHAPE_GRID[::-1])[:, None]
    places = (np.linalg.solve(axes, turns) @ points.T / FRAME_IN_SPREADS[:, None] + 0.5) * size
    x, y = places.clip(0, size - 1).astype(int).transpose(1, 0, 2)
    cells = (np.arange(len(TURNS))[:, None] * size[1] + y) * size[0] + x
    counts = np.bincount(cells.ravel(), minlength=len(TURNS) * size.prod()).reshape(len(TURNS), -1, size[0, 0])
    return _unit_vectors(counts.astype(np.float32)), np.log(axes[:, 0, 0] / axes[:, 1, 1])


def elongation(ink: Pixels) -> float:
    """Return the logarithm of how much wider than high levelled ink spreads."""
    axes, _ = _moments(ink)
    return float(np.log(axes[0, 0] / axes[1, 1]))


def direction(mask: Pixels) -> complex:
    """Return the main axis: its angle is twice their slope, and its length is 0 for a ring and 1 for a line."""
    moments = cv2.moments(mask, binaryImage=True)
    return complex(moments["mu20"] - moments["mu02"], -2 * moments["mu11"]) / (moments["mu20"] + moments["mu02"] + 1)


def _moments(ink: Pixels) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
    """Return the Cholesky factor of the ink's covariance, and its centre."""
    moments = cv2.moments(ink)
    mass = max(moments["m00"], 1)
    spread = np.array([[moments["mu20"], moments["mu11"]], [moments["mu11"], moments["mu02"]]]) / mass
    return np.linalg.cholesky(spread + 0.3 * np.eye(2)), np.array([moments["m10"], moments["m01"]]) / mass


def _framed(ink: Pixels, shape: tuple[int, int]) -> Pixels:
    axes, centre = _moments(ink)
    sources = np.column_stack([axes * FRAME_IN_SPREADS / shape[::-1], centre - axes @ FRAME_IN_SPREADS / 2])
    return np.asarray(cv2.warpAffine(ink, sources, shape[::-1], flags=cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP))


def _rotations(angles: NDArray[np.float64]) -> NDArray[np.float64]:
    return np.array([[np.cos(angles), np.sin(angles)], [-np.sin(angles), np.cos(angles)]]).transpose(2, 0, 1)


def _blurring(cells: int) -> Vectors:
    """Return a matrix that blurs an axis of twice so many cells, and halves it."""
    distances = np.arange(cells)[:, None] * 2 + 0.5 - np.arange(2 * cells)
    return np.asarray(np.exp(-(distances**2) / 3), np.float32)


_DOWN, _ACROSS = map(_blurring, SHAPE_GRID)


def _unit_vectors(images: Vectors) -> Vectors:
    vectors = np.sqrt(_DOWN @ images @ _ACROSS.T).reshape(len(images), -1)
    vectors -= vectors.mean(1, keepdims=True)
    return np.asarray(vectors / (np.linalg.norm(vectors, axis=1, keepdims=True) + 1e-6))
