"""Pen paths of signatures and of other handwriting, in several scripts."""

from dataclasses import dataclass
from typing import Self

import cv2
import numpy as np
from numpy.random import Generator

from inkproof.data.synthetic.documents import fonts
from inkproof.data.synthetic.documents.drawing import Line, log_uniform, pick, rotation
from inkproof.data.synthetic.documents.glyphs import WITH_HEADLINE, Glyph, hershey, traced
from inkproof.data.synthetic.handwriting import Hand

POINTS_PER_MOVE = 8
# How often each kind of signature is drawn.
KINDS = {"cursive": 30, "handwriting": 7, "block": 4, "scrawl": 8, "loops": 12, "sweeps": 7, "oscillation": 3}
KINDS |= {"devanagari": 13, "bengali": 9, "chinese": 8, "arabic": 3, "thai": 1, "tamil": 1, "hebrew": 1}


@dataclass(frozen=True)
class Style:
    """One writer's habits."""

    haste: float  # from 0, neat, to 1, barely legible
    joined: float  # how often the pen stays down between strokes
    capitals: float  # how much larger they are than in a copybook
    spacing: float
    face: int

    @classmethod
    def invent(cls, rng: Generator, kind: str, signing: bool) -> Self:
        """Choose a writer's habits at random."""
        joined = rng.uniform(0.6, 1) if kind == "cursive" else 0.45 * rng.random() ** 3
        capitals = rng.uniform(0.9, 1.9) if signing and kind in ("cursive", "handwriting") else 1.0
        haste = rng.random() ** (1.5 if kind in fonts.ALPHABETS else 1) * (1 if signing else 0.6)
        return cls(haste, joined, capitals, rng.uniform(0.85, 1.3), int(rng.integers(12)))


def signature(rng: Generator, kind: str | None = None) -> list[Line]:
    """Return the pen paths of a random signature."""
    kind = kind or str(rng.choice(list(KINDS), p=np.array(list(KINDS.values())) / sum(KINDS.values())))
    if kind == "oscillation":
        return [line * (1, -1) for line in Hand.invent(rng).trajectory()]
    if kind == "loops":
        lines = _loops(rng)
    elif kind == "sweeps":
        lines = _sweeps(rng)
    elif kind == "scrawl":
        lines = _scrawl(rng)
    else:
        lines = _written(rng, kind, _name(rng, kind), Style.invent(rng, kind, signing=True))
    if rng.random() < (0.1 if kind in fonts.ALPHABETS else 0.45):
        lines += _flourishes(rng, lines)
    slant = rng.normal(0.05, 0.15) if kind in fonts.ALPHABETS else rng.uniform(-0.4, 0.7)
    slope = rng.normal(-0.03, 0.05) if rng.random() < 0.8 else rng.uniform(-0.7, 0.1)
    return _distorted(rng, lines, slant, log_uniform(rng, 0.65, 1.4), slope)


def note(rng: Generator, words: int, rows: int = 1) -> list[Line]:
    """Return the pen paths of handwriting that is no signature: a payee, an amount in words, a remark."""
    kind = pick(rng, ["cursive"] * 5 + ["handwriting"] * 3 + ["block"] * 2 + ["devanagari", "chinese"])
    style, leading, lines = Style.invent(rng, kind, signing=False), rng.uniform(2.8, 4.2), []
    for row in range(rows):
        text = [_word(rng, kind, capital=rng.random() < 0.3) for _ in range(max(1, words - int(rng.integers(2))))]
        lines += [line + np.array([rng.normal(0, 0.02), leading * row]) for line in _written(rng, kind, text, style)]
    return _distorted(rng, lines, rng.uniform(-0.3, 0.4), log_uniform(rng, 0.8, 1.4), rng.normal(0, 0.015))


def number(rng: Generator) -> list[Line]:
    """Return a date, an amount or a reference code."""
    form = pick(
        rng, ["#/##/##", "##/##/####", "##-##-##", "#,###.##", "####/-", "###", "####-AA#-A", "AA ##/##", "Aaa ##"]
    )
    pools = {"#": "0123456789", "A": "ABCDEFGHJKLMNPRSTW", "a": "aceinorstu"}
    text = [pick(rng, pools.get(letter, letter)) for letter in form]
    style = Style(0.6 * rng.random(), 0.1 * rng.random(), 1.0, rng.uniform(0.7, 1.2), 0)
    return _distorted(rng, _written(rng, "block", [text], style), rng.uniform(-0.1, 0.5), log_uniform(rng, 0.6, 1.1), 0)


def mark(rng: Generator) -> list[Line]:
    """Return a tick, a ring or a stroke, as readers leave them."""
    turns = np.linspace(0, rng.uniform(5.5, 7.5), 12)
    shapes = [[(0, 0), (1, 1), (3, -2)], [(0, 0), (6, 0.1), (12, 0)], [(0, 0), (1, 5), (1, 10)], [(0, 3), (4, -3)]]
    ring = np.column_stack([rng.uniform(2, 6) * np.cos(turns), 2 * np.sin(turns)])
    points = np.array(pick(rng, [*shapes, ring.tolist()]))
    return [_moved(points + rng.normal(0, 0.2, points.shape), 1.5)]


def _name(rng: Generator, kind: str) -> list[list[str]]:
    words = [_word(rng, kind, capital=True) for _ in range(pick(rng, [1, 2, 2, 2, 3]))]
    if kind == "chinese":
        return [[fonts.syllable(rng, kind) for _ in range(rng.integers(2, 4))]]
    for at in range(len(words) - 1):
        if kind not in fonts.ALPHABETS and rng.random() < 0.45:
            words[at] = words[at][:1] + ["."] * (rng.random() < 0.6)
    return words


def _word(rng: Generator, kind: str, capital: bool) -> list[str]:
    if kind in fonts.ALPHABETS:
        syllables = [fonts.syllable(rng, kind) for _ in range(rng.integers(2, 5))]
        return ["".join(syllables[:2]), *syllables[2:]] if kind == "arabic" else syllables
    text = fonts.word(rng)[:8]
    return list(text.upper() if kind == "block" and rng.random() < 0.6 else text.capitalize() if capital else text)


def _glyph(rng: Generator, kind: str, style: Style, letter: str) -> Glyph:
    if kind not in ("cursive", "block"):
        return traced(kind, style.face if kind == "handwriting" else 1, letter)
    is_plain = kind == "block" or rng.random() < (0.4 if letter.isupper() else 0.08)
    return hershey("futural" if is_plain else pick(rng, ["scripts", "cursive"]))[ord(letter) - 32]


def _written(rng: Generator, kind: str, words: list[list[str]], style: Style) -> list[Line]:
    lines, x = [], 0.0
    slip = 0.02 + 0.1 * style.haste
    for word in words:
        start, fading = x, style.haste * rng.random() * (kind == "cursive")
        strokes: list[Line] = []
        for at, letter in enumerate(word):
            glyph = _glyph(rng, kind, style, letter)
            size = np.exp(rng.normal(0, 0.07 + 0.12 * style.haste, 2))
            size *= (style.capitals**0.7, style.capitals) if letter.isupper() else (1, 1 - fading * at / len(word))
            drop = rng.normal(0, 0.07) + 0.5 * (style.capitals - 1) * letter.isupper()
            for stroke in glyph.strokes:
                targets = _targets(stroke, 0.03 + 0.2 * style.haste * rng.random())
                targets = (targets + rng.normal(0, slip, targets.shape) * 0.7) * size + (x, drop)
                targets += rng.normal(0, slip, 2)
                gap = np.abs(strokes[-1][-1] - targets[0]).sum() if strokes else np.inf
                if rng.random() < style.joined * (gap < 1.2) + 0.3 * style.joined * style.haste * (gap < 4):
                    strokes[-1] = np.vstack([strokes[-1], targets[int(gap < 0.4) :]])
                else:
                    strokes.append(targets)
            x += glyph.advance * size[0] * style.spacing * (0.85 if letter.isupper() and kind == "cursive" else 1)
        if kind in WITH_HEADLINE and rng.random() < 0.8:
            across = np.linspace(start - rng.uniform(0, 0.5), x + rng.uniform(-0.3, 0.6), 4)
            strokes.append(np.column_stack([across, rng.normal(-1.45, 0.07) + rng.normal(0, 0.06 * rng.random(), 4)]))
        lines += [_moved(stroke, rng.uniform(1.2, 2.6)) for stroke in strokes]
        x += rng.uniform(0.1, 1.8)
    return lines or mark(rng)


def _targets(stroke: Line, tolerance: float) -> Line:
    """Return the few points that a hand aims at."""
    points = cv2.approxPolyDP(stroke.astype(np.float32), tolerance, False).reshape(-1, 2)
    return points if len(points) > 1 else stroke[[0, -1]]


def _moved(targets: Line, inertia: float) -> Line:
    """Return the path of a hand that takes equally long between targets, and so cuts the corners."""
    time = np.arange((len(targets) - 1) * POINTS_PER_MOVE + 1) / POINTS_PER_MOVE
    path = np.column_stack([np.interp(time, np.arange(len(targets)), axis) for axis in targets.T])
    return np.asarray(
        cv2.GaussianBlur(path, (1, 21), 0, sigmaY=inertia * POINTS_PER_MOVE / 6, borderType=cv2.BORDER_REPLICATE)
    )


def _scrawl(rng: Generator) -> list[Line]:
    """Return quick zigzags and loops with no letters left in them."""
    lines, x = [], 0.0
    for _ in range(rng.integers(1, 4)):
        moves = int(rng.integers(6, 22))
        heights = np.exp(rng.normal(0, 0.7, moves)) * np.linspace(rng.uniform(1, 3), rng.uniform(0.3, 1), moves)
        across = x + np.cumsum(rng.uniform(0.1, 0.7, moves)) + rng.normal(0, 0.5, moves) * heights
        lines.append(_moved(np.column_stack([across, heights * np.resize([-1, 0.5], moves)]), rng.uniform(1, 3)))
        x = across[-1] + rng.uniform(-2, 1)
    return lines


def _loops(rng: Generator) -> list[Line]:
    """Return wide sweeps around a small knot, as is usual in Persian and Arabic signatures."""
    lines = []
    for _ in range(rng.integers(1, 4)):
        angles = rng.uniform(0, 7) + np.cumsum(rng.uniform(0.6, rng.uniform(1, 3), rng.integers(4, 13)))
        radii = 6 * np.exp(rng.normal(0, rng.uniform(0.05, 0.4), len(angles)))
        ring = np.column_stack([radii * np.cos(angles), radii * np.sin(angles) * log_uniform(rng, 0.08, 1)])
        lines.append(
            _moved(
                ring @ rotation(rng.normal(-0.1, pick(rng, [0.1, 0.7]))) + rng.normal(0, 1.5, 2), rng.uniform(2, 3.5)
            )
        )
    return lines + _knot(rng)


def _sweeps(rng: Generator) -> list[Line]:
    """Return long, nearly straight strokes to and fro, which a careless network would take for a form's lines."""
    moves = int(rng.integers(2, 7))
    across = np.resize([-1, 1], moves + 1) * rng.uniform(4, 11, moves + 1)
    down = np.cumsum(rng.normal(0.5, 0.9, moves + 1))
    targets = np.column_stack([across, down])
    if rng.random() < 0.5:  # wide turns instead of sharp ones
        targets = np.repeat(targets, 2, 0) + np.resize([(0, -1), (0, 1)], (2 * len(targets), 2)) * rng.normal(0, 1)
    start = rng.normal((0, -4), 2.5, (rng.integers(4), 2))
    return [_moved(np.vstack([start, targets]), rng.uniform(1, 3)), *_knot(rng)[: pick(rng, [0, 9, 9])]]


def _knot(rng: Generator) -> list[Line]:
    knot = _scrawl(rng)[:1] if rng.random() < 0.5 else _written(rng, "arabic", _name(rng, "arabic")[:1], _QUICK)
    turn, place = rotation(rng.normal(-0.4, 0.6)) * rng.uniform(0.3, 0.9), rng.normal((-2, 0), 1.5)
    return [line @ turn + place for line in knot]


_QUICK = Style(haste=0.7, joined=0.3, capitals=1.0, spacing=1.0, face=0)


def _flourishes(rng: Generator, lines: list[Line]) -> list[Line]:
    points = np.vstack(lines)
    (left, top), (right, bottom) = points.min(0), points.max(0)
    width, end, under = right - left, lines[-1][-1], rng.uniform(0.4, 1.5)
    shapes = [
        [(left + rng.uniform(0, 0.4) * width, under), (left + 0.6 * width, under - 0.2), (right, under - 0.4)],
        [end, (right + 1, -1), (right, under), (left, under + 0.5), (left + rng.random() * width, under + 1)],
        [end, (right + 1, -0.2), (right + rng.uniform(0.1, 1) * width, rng.normal(-0.3, 0.4))],
        [(left + rng.random() * width, top - 1), (left + rng.random() * width, bottom + rng.uniform(0, 4))],
        [end, (right + 1, top), (left, top - 1), (left - 2, 0), (left, bottom + 1), (right, bottom)],
        [(left + 0.3 * width, -1.8), (right, -2.2)],
        [(right + 0.5, 0), (right + 0.6, 0.1)],
    ]
    chosen = (np.array(pick(rng, shapes)) for _ in range(rng.integers(1, 3)))
    return [_moved(shape + rng.normal(0, 0.15, shape.shape), rng.uniform(1.5, 3.5)) for shape in chosen]


def _distorted(rng: Generator, lines: list[Line], slant: float, stretch: float, slope: float) -> list[Line]:
    """Slant, stretch and turn the writing, and bend it so that no line is quite straight."""
    points = np.vstack(lines)
    for wavelength, reach in ((14, 0.16), (3.5, 0.05), (1.2, 0.025)):
        waves = rng.normal(0, 6 / wavelength, (2, 3))
        points = points + np.sin(points @ waves + rng.uniform(0, 7, 3)) @ rng.normal(0, reach * rng.random(), (3, 2))
    points = points @ np.array([[stretch, 0], [-slant, 1]]) @ rotation(slope)
    return np.split(points, np.cumsum([len(line) for line in lines])[:-1])
