"""Recognise a copy of a signature, or of a part of it. Nobody signs twice along the same lines.

One thumbnail is bent onto the other by a smooth warp, which undoes a photograph's perspective or a deliberate bend, but
not the differences from letter to letter that a hand makes.
"""

from collections.abc import Iterator
from typing import NamedTuple

import cv2
import numpy as np
from numpy.typing import NDArray

from inkproof.imaging.decode import Pixels
from inkproof.imaging.thumbnails import THUMBNAIL, thumbnail

EXACT = 0.955  # the correlation that a hand does not reach
HOPELESS = 0.78  # copies are above this after the first round of alignment
PART = 0.45  # the share of the ink that counts as a part
KNOTS = (4, 7)  # of the warp, down and across
OVERLAY_ZOOM, _TINTS = 4, ((0, 0.45, 0.7), (0.84, 0.37, 0))
BLURS = (2, 1.2, 1)  # in pixels, for each round of alignment


class Agreement(NamedTuple):
    """The correlation of two aligned thumbnails, as wholes and in their most alike part."""

    whole: float
    best_part: float


def agreement(first: Pixels, second: Pixels) -> Agreement:
    """Align two thumbnails, and measure how closely their lines coincide. It stops early if they are far apart."""
    lines = _detail(first)
    for _, warped in _alignments(second, first):
        if (found := _correlations(lines, _detail(warped))).best_part < HOPELESS:
            break
    return found


def overlay(reference: Pixels, query: Pixels) -> Pixels:
    """Draw levelled ink in RGB, with the reference bent onto the query: blue for it, orange for the query."""
    size = (OVERLAY_ZOOM * THUMBNAIL[0], OVERLAY_ZOOM * THUMBNAIL[1])
    *_, (moves, _) = _alignments(thumbnail(reference), thumbnail(query))
    moves = cv2.resize(moves, size[::-1]) * OVERLAY_ZOOM
    layers = _warped(thumbnail(reference, size), moves), thumbnail(query, size)
    blue, orange = (1 - ink[..., None] / 255 * (1 - np.array(tint)) for ink, tint in zip(layers, _TINTS, strict=True))
    return np.asarray(255 * blue * orange, np.uint8)


def _correlations(one: NDArray[np.float32], other: NDArray[np.float32]) -> Agreement:
    columns = np.array([one * other, one * one, other * other]).sum(1)
    products, own, others = np.cumulative_sum(columns, axis=1, dtype=float, include_initial=True)
    # Each part is a run of columns.
    starts = np.flatnonzero(own <= (1 - PART) * own[-1])
    ends = own.searchsorted(own[starts] + PART * own[-1]).clip(max=len(own) - 1)
    starts, ends = np.append(0, starts), np.append(-1, ends)
    norms = np.sqrt((own[ends] - own[starts]) * (others[ends] - others[starts])) + 1e-6
    correlations = (products[ends] - products[starts]) / norms
    return Agreement(float(correlations[0]), float(correlations.max()))


def _warped(image: Pixels, moves: np.ndarray) -> Pixels:
    places = np.indices(image.shape, np.float32)[::-1].transpose(1, 2, 0)
    return np.asarray(cv2.remap(image, np.ascontiguousarray(places + moves), None, cv2.INTER_LINEAR))


def _alignments(moving: Pixels, fixed: Pixels) -> Iterator[tuple[np.ndarray, Pixels]]:
    """Yield each pixel's move and the moved image, after each round of fitting a smooth warp to the optical flow."""
    flow = cv2.DISOpticalFlow.create(cv2.DISOPTICAL_FLOW_PRESET_FAST)
    flow.setFinestScale(1)
    flow.setPatchStride(3)
    flow.setVariationalRefinementIterations(0)
    inked = np.flatnonzero(fixed > fixed.max() // 3)
    inked = inked[:: len(inked) // 500 + 1]
    basis, stiffness = _WARPS[inked], 0.1 * np.eye(_WARPS.shape[1], dtype=np.float32)
    warp, warped = np.zeros((_WARPS.shape[1], 2), np.float32), moving
    for blur in BLURS:
        moves = flow.calc(_softened(fixed, blur), _softened(warped, blur), None)  # type: ignore[call-overload]
        moves, weights = moves.reshape(-1, 2)[inked] + basis @ warp, np.ones(len(inked), np.float32)
        for _ in range(3):  # strokes with no counterpart lose their say
            weighted = basis.T * weights
            warp = np.linalg.solve(weighted @ basis + stiffness, weighted @ moves)
            weights = 1 / (1 + ((basis @ warp - moves) ** 2).sum(1) / blur**2)
        warped = _warped(moving, field := (_WARPS @ warp).reshape(*THUMBNAIL, 2))
        yield field, warped


def _blurred(image: np.ndarray, sigma: float) -> NDArray[np.float32]:
    return np.asarray(cv2.GaussianBlur(image.astype(np.float32), (0, 0), sigma), np.float32)


def _softened(image: Pixels, sigma: float) -> Pixels:
    soft = np.sqrt(_blurred(image, sigma))
    return np.asarray(cv2.convertScaleAbs(soft, alpha=255 / (float(soft.max()) + 1e-6)))


def _detail(image: Pixels) -> NDArray[np.float32]:
    """Return the lines themselves, without the broad shape that all of a writer's signatures share."""
    smooth = _blurred(image, 0.8)
    return smooth - _blurred(smooth, 3)


def _warp_basis() -> NDArray[np.float32]:
    """Return the (pixels, terms) basis of the warp: a bilinear map, which bends freely, and a bump at each knot."""
    ramps = [np.vander(np.linspace(-1, 1, side), 2) * 3 for side in THUMBNAIL]
    bumps = [
        np.exp(-((np.linspace(0, knots - 1, side)[:, None] - np.arange(knots)) ** 2) / 1.2)
        for side, knots in zip(THUMBNAIL, KNOTS, strict=True)
    ]
    return np.hstack([np.kron(*ramps), np.kron(*bumps)]).astype(np.float32)


_WARPS = _warp_basis()
