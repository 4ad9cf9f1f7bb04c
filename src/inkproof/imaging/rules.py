"""Erase a form's ruled lines and boxes, solid or dotted, and mend the strokes that cross them.

A rule keeps one thickness and one direction to within a pixel for its whole length. No hand does, so a signer's
underline and the headline of Bengali or Hindi script stay.
"""

from collections.abc import Iterator
from typing import NamedTuple

import cv2
import numpy as np
from numpy.typing import NDArray

from inkproof.imaging.decode import Pixels

MAX_TILT, TILT_STEP = np.radians(6), np.radians(0.25)
MAX_RULES, MAX_MISSES = 16, 4
REACH = 9  # rows looked at on either side of a candidate, which bounds a rule's thickness
# Hands do draw short lines straight. So a rule's length in its own thicknesses, times its share of all the marks'
# width, must reach MIN_SLENDERNESS; or it is a box's side, which spans everything and which little touches.
MIN_SLENDERNESS, MIN_SHARE_OF_WIDTH = 140, 0.3
BOX_SHARE_OF_WIDTH, BOX_BARE_SHARE = 0.97, 0.85
STRAY = 0.6  # pixels by which a rule's edge may leave the straight line; sampling alone accounts for 0.5
STRAY_OF_DOTS = 1.1
SQUARE_WITHIN, MAX_RADIUS = 5, 0.4  # a box's corner: in pixels, and as a share of its side
MIN_TRUE_SHARE = 0.9  # of the columns in which nothing crosses it
MIN_BARE_SHARE = 0.45  # of its inked columns, in which nothing crosses it


class Rule(NamedTuple):
    columns: NDArray[np.int64]
    centres: NDArray[np.float64]
    thickness: float
    bare_share: float


def erase_rules(dark: Pixels, mask: Pixels) -> list[Rule]:
    """Change `dark` in place, and return the level rules."""
    _, _, width, height = cv2.boundingRect(mask)
    level = [line for line in _straight_lines(mask, MIN_SHARE_OF_WIDTH * width, 45) if _is_ruled(line, width)]
    for side in _straight_lines(np.ascontiguousarray(mask.T), 0.3 * height, 15) if level else ():
        # A hand can draw a short upright stroke dead straight. A box's side ends at a rule or leaves the image.
        top, bottom = (_corner(side, end, level, len(mask)) for end in (0, -1))
        if top and bottom:
            _erase(dark.T, side)
            dark[top] = dark[bottom] = 0
    for rule in level:
        _erase(dark, rule)
    return level


def _is_ruled(line: Rule, width: int) -> bool:
    share = len(line.columns) / width
    is_slender = share * len(line.columns) / line.thickness >= MIN_SLENDERNESS
    return is_slender or (share >= BOX_SHARE_OF_WIDTH and line.bare_share >= BOX_BARE_SHARE)


def _corner(side: Rule, end: int, level: list[Rule], height: int) -> tuple[slice, slice] | None:
    """If this end of an upright line is a box's, the rounded part that joins it to a rule; empty if it is square."""
    row, column = int(side.columns[end]), round(side.centres[end])
    gaps = [abs(np.interp(column, rule.columns, rule.centres) - row) for rule in level]
    if min(row, height - 1 - row, *gaps) <= SQUARE_WITHIN:
        return slice(0), slice(0)
    for x, y in ((int(rule.columns[tip]), round(rule.centres[tip])) for rule in level for tip in (0, -1)):
        if max(abs(x - column), abs(y - row)) <= MAX_RADIUS * len(side.columns):
            return slice(max(0, min(y, row) - 4), max(y, row) + 5), slice(
                max(0, min(x, column) - 4), max(x, column) + 5
            )
    return None


def _straight_lines(mask: Pixels, min_length: float, min_aspect: float) -> Iterator[Rule]:
    tops = cv2.subtract(mask[1:], mask[:-1]) if len(mask) > 1 else mask
    tops = np.vstack([mask[:1], tops])
    votes = max(20, round(0.3 * min_length))
    tilts = {"min_theta": np.pi / 2 - MAX_TILT, "max_theta": np.pi / 2 + MAX_TILT}
    candidates = cv2.HoughLines(tops, 1, TILT_STEP, votes, **tilts)
    if candidates is None or not len(candidates):
        return
    distance, angle = candidates.reshape(-1, 2)[:400].T[..., None]
    guesses, misses = (distance - np.linspace(0, mask.shape[1] - 1, 32) * np.cos(angle)) / np.sin(angle), 0
    for _ in range(MAX_RULES):
        rule = _measured(mask, np.linspace(guesses[0, 0], guesses[0, -1], mask.shape[1]))
        if rule and len(rule.columns) >= max(min_length, min_aspect * rule.thickness):
            yield rule
        else:
            misses += 1
        guesses = guesses[(abs(guesses - guesses[0]) < 3).mean(1) < 0.3]  # the rest are the same line again
        if misses == MAX_MISSES or not len(guesses):
            return


def _strip(image: Pixels, rows: NDArray[np.int64], columns: NDArray[np.int64]) -> Pixels:
    """Pixels by index, with paper outside the image."""
    return np.asarray(image[rows.clip(0, len(image) - 1), columns] * ((rows >= 0) & (rows < len(image))))


def _measured(mask: Pixels, guess: NDArray[np.float64]) -> Rule | None:
    """The rule whose top edge is near the guessed rows, if there is one."""
    columns = np.arange(mask.shape[1])
    rows = np.rint(guess).astype(int) + np.arange(-REACH, REACH + 1)[:, None]
    strip = _strip(mask, rows, columns).view(bool)
    # In each column, the run of ink nearest to the guess.
    near = np.array([1, 0, 2, -1, 3, -2]) + REACH
    inked, seed = strip[near].any(0), near[strip[near].argmax(0)]
    index = np.arange(len(strip))[:, None]
    top = np.where(~strip & (index < seed), index, -1).max(0) + 1
    height = np.where(~strip & (index > seed), index, len(strip)).min(0) - top
    if not inked.any():
        return None
    thickness = np.sort(height[inked])[int(0.3 * inked.sum())]
    bare = inked & (height <= thickness + 1)
    if thickness >= REACH or bare.sum() < 20:
        return None

    centres, true = rows[0] + top + (height - 1) / 2, bare
    dots = np.diff(np.flatnonzero(np.diff(inked.view(np.int8)) > 0))  # a dry pen breaks up too, but not evenly
    is_dotted = len(dots) > 15 and np.mean(abs(dots - np.median(dots)) <= 1) > 0.6
    for tolerance in (2, 1.2, STRAY_OF_DOTS if is_dotted else STRAY):
        x, middle = columns - columns[true].mean(), centres[true].mean()
        line = middle + x * (x[true] @ centres[true]) / (x[true] @ x[true])
        true = bare & (abs(centres - line) <= tolerance)
        if true.sum() < 20:
            return None
    # Its extent is the best run of columns without a gap wider than a dashed line's.
    on_line = np.flatnonzero(_strip(mask, np.rint(line).astype(int), columns).view(bool) | true)
    run = max(np.split(on_line, np.flatnonzero(np.diff(on_line) > 6 * thickness + 6) + 1), key=lambda r: true[r].sum())
    span = slice(run[0], run[-1] + 1)
    if true[span].sum() < max(MIN_TRUE_SHARE * bare[span].sum(), MIN_BARE_SHARE * inked[span].sum()):
        return None
    return Rule(
        columns[span], line[span].astype(float), float(height[true].mean()), true[span].sum() / inked[span].sum()
    )


def _erase(dark: Pixels, rule: Rule) -> None:
    """Fill the rule's band from the rows on either side. A stroke that crosses it, at any slant, is on both."""
    columns = np.arange(max(0, rule.columns[0] - 3), min(dark.shape[1], rule.columns[-1] + 4))
    centres = np.interp(columns, rule.columns, rule.centres)
    band = round(rule.thickness) + 2  # with its blurred edges
    first = np.rint(centres - (band - 1) / 2).astype(int)
    above, below = (np.pad(_strip(dark, rows, columns), 3 * band) for rows in (first - 1, first + band))
    at = np.arange(len(columns)) + 3 * band
    for row in range(band):
        depth = (row + 1) / (band + 1)
        slants = np.arange(-3 * band // 2, 3 * band // 2 + 1)[:, None]
        up, down = (
            above[at - np.rint(slants * depth).astype(int)],
            below[at + np.rint(slants * (1 - depth)).astype(int)],
        )
        crossing = np.minimum(up, down).max(0)
        touching = np.maximum(above[at] * (depth < 0.5), below[at] * (depth > 0.5))
        inside = (first + row >= 0) & (first + row < len(dark))
        where = (first + row)[inside], columns[inside]
        dark[where] = np.minimum(dark[where], np.maximum(crossing, touching)[inside])
