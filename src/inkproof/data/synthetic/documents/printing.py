"""Printed text, and the things made of it: stamps and logos."""

from functools import lru_cache
from typing import NamedTuple, Self

import cv2
import numpy as np
from numpy.random import Generator
from PIL import Image, ImageDraw

from inkproof.data.synthetic.documents import fonts
from inkproof.data.synthetic.documents.drawing import blank, draw_lines, log_uniform, paste, pick, scaled, smooth_noise
from inkproof.imaging.decode import Pixels

SIZE = 40  # text is set once at this size, and scaled
LINES_PER_FONT = 32
FAMILIES = ["text"] * 14 + ["typewriter"] * 8 + ["digits", "digits", "script", "script", "devanagari", *fonts.ALPHABETS]
_CIRCLE = np.column_stack([wave(np.linspace(0, 2 * np.pi, 90)) for wave in (np.cos, np.sin)])


class Typeface(NamedTuple):
    """A font with a size and a style."""

    family: str
    face: int
    size: float  # in pixels
    stretch: float
    weight: float  # below 1, the ink has spread; above 1, it has worn away

    @classmethod
    def invent(cls, rng: Generator, size: float, family: str | None = None) -> Self:
        """Choose a typeface at random."""
        family = family or pick(rng, FAMILIES)
        face = int(rng.integers(len(fonts.family(family))))
        return cls(family, face, size, log_uniform(rng, 0.85, 1.15), log_uniform(rng, 0.5, 1.3))

    def text(self, rng: Generator, width: float) -> Pixels:
        """Set random words, about `width` pixels long. The baseline is `size` pixels from the top."""
        line, gaps = _set_line(self.family, self.face, int(rng.integers(LINES_PER_FONT)))
        zoom = self.size / SIZE
        length = width / zoom / self.stretch
        start = gaps[rng.integers(max(1, int(gaps.searchsorted(gaps[-1] - length))))]
        end = gaps[max(gaps.searchsorted(start + length, "right") - 1, gaps.searchsorted(start) + 1)]
        words = line[:, start:end]
        if self.weight < 0.62:
            words = np.asarray(cv2.dilate(words, np.ones((2, 2), np.uint8)))
        if self.family in ("text", "typewriter") and rng.random() < 0.06:
            words = words.copy()
            words[SIZE + 3 : SIZE + 6] = 255  # underlined
        sprite = scaled(words, zoom * self.stretch, zoom)
        if zoom > 1.3:  # enlarged type has sharp edges
            sprite = np.asarray(cv2.addWeighted(sprite, zoom, sprite, 0, 128 - 128 * zoom))
        return np.asarray(cv2.convertScaleAbs(sprite, alpha=max(1, 1 / self.weight)))


@lru_cache(8192)
def _set_line(family: str, face: int, seed: int) -> tuple[Pixels, np.ndarray]:
    """Return a line of type, and the columns at which its words start."""
    rng, font = np.random.default_rng([face, seed]), fonts.load(fonts.family(family)[face], SIZE)
    case = pick(rng, [str.lower, str.lower, str.title, str.title, str.title if family == "script" else str.upper])
    words = []
    for _ in range(14):
        if family in fonts.ALPHABETS:
            words.append("".join(fonts.syllable(rng, family) for _ in range(rng.integers(2, 6))))
        elif family == "digits" or rng.random() < 0.08:
            words.append(pick(rng, "  $#(|:") + str(rng.integers(10 ** rng.integers(1, 11))) + pick(rng, "  /-):"))
        elif rng.random() < 0.08:
            words.append(pick(rng, ["X", "By:", "J.", "&", "$", "M.D.", "No.", "S.", "*", "@"]))
        else:
            words.append(case(fonts.word(rng)) + pick(rng, ["", "", "", "", ",", ".", ":"]))
    gaps = np.cumsum([0] + [int(font.getlength(word + " ")) + 2 for word in words])
    image = Image.new("L", (int(gaps[-1]), int(1.4 * SIZE)))
    for word, x in zip(words, gaps, strict=False):
        ImageDraw.Draw(image).text((int(x) + 2, SIZE), word, 255, font, "ls")
    return np.asarray(image), gaps


def paragraph(rng: Generator, typeface: Typeface, width: float, rows: int, ragged: bool = False) -> Pixels:
    """Set some rows of random words."""
    leading = typeface.size * pick(rng, [1.05, 1.15, 1.3, 1.3, 2])
    block, centred = blank(leading * rows + 0.5 * typeface.size, width), ragged and rng.random() < 0.3
    for row in range(rows):
        line = typeface.text(rng, width * (rng.uniform(0.35, 1) if ragged or row == rows - 1 else 1))
        paste(block, line, centred * (width - line.shape[1]) / 2, row * leading)
    return block


def stamp(rng: Generator, size: float) -> Pixels:
    """Return a round, oval or oblong rubber stamp, unevenly inked and askew."""
    side = 256
    sprite, rim = blank(side, side), rng.uniform(1.5, 7)
    if rng.random() < 0.65:
        band = int(rng.uniform(28, 52))
        words = Typeface.invent(rng, 0.8 * band).text(rng, rng.uniform(400, 640))
        unrolled = blank(side // 2, 660)
        paste(unrolled, words[::-1], 0, side // 2 - 4 - len(words))
        sprite = np.asarray(
            cv2.warpPolar(unrolled.T.copy(), (side, side), (128, 128), 128, cv2.WARP_INVERSE_MAP | cv2.INTER_LINEAR | 8)
        )
        for radius, chance in ((122, 1), (114, 0.3), (116 - band, 0.8)):
            if rng.random() < chance:
                draw_lines(sprite, [128 + radius * _CIRCLE], rim * rng.uniform(0.5, 1))
        if rng.random() < 0.7:
            centre = icon(rng, 80) if rng.random() < 0.4 else paragraph(rng, Typeface.invent(rng, 24), 110, 2, True)
            paste(sprite, centre, 128 - centre.shape[1] / 2, 128 - len(centre) / 2)
    else:
        block = paragraph(rng, Typeface.invent(rng, rng.uniform(18, 40)), 200, int(rng.integers(1, 4)), True)[:130]
        paste(sprite, block, 28, 128 - len(block) / 2)
        if rng.random() < 0.7:
            cv2.rectangle(sprite, (20, 120 - len(block) // 2), (236, 136 + len(block) // 2), 255, round(rim))
    turn = cv2.getRotationMatrix2D((128, 128), rng.normal(0, 15), 0.98)
    inking = (1 + rng.uniform(0, 0.4) * smooth_noise(rng, sprite.shape, log_uniform(rng, 2, 60))).clip(0, 1)
    sprite = np.asarray(cv2.convertScaleAbs(cv2.warpAffine(sprite, turn, (side, side)) * inking))
    return scaled(sprite, size / side, size / side * pick(rng, [1, 1, 1, 0.65]))


def icon(rng: Generator, size: float) -> Pixels:
    """Draw a random symbol."""
    image = Image.new("L", (160, 144))
    font = fonts.load(fonts.family("icons")[0], 128)
    ImageDraw.Draw(image).text((80, 72), chr(rng.integers(0xF000, 0xF2B0)), 255, font, "mm")
    return scaled(np.asarray(image), size / 144, size / 144)


def logo(rng: Generator, size: float) -> Pixels:
    """Return an icon, a geometric shape, an engraved crest or a large initial."""
    kind, sprite = rng.random(), blank(160, 160)
    if kind < 0.35:
        sprite = icon(rng, 160)
    elif kind < 0.7:
        turns = np.linspace(0, 2 * np.pi, pick(rng, [4, 5, 5, 6, 7, 40])) + pick(rng, [0, np.pi / 4, np.pi / 2])
        cv2.fillPoly(sprite, [(80 + 75 * np.column_stack([np.cos(turns), np.sin(turns)])).astype(np.int32)], 255)
        cutout = blank(160, 160)
        if rng.random() < 0.5:
            paste(cutout, icon(rng, rng.uniform(50, 110)), *rng.uniform(20, 50, 2))
        else:
            draw_lines(cutout, [rng.uniform(50, 110, 2) + rng.uniform(25, 70) * _CIRCLE], rng.uniform(4, 16))
        sprite = np.asarray(cv2.subtract(sprite, cutout))
    elif kind < 0.85:
        half = (smooth_noise(rng, (160, 80), rng.uniform(2, 7)) > rng.uniform(-0.6, 0.5)).astype(np.uint8)
        sprite = np.hstack([half, half[:, ::-1]]) * np.asarray(cv2.resize(icon(rng, 160), (160, 160)))
    else:
        sprite = Typeface.invent(rng, 110, pick(rng, ["text", "script"])).text(rng, 1)[:, :260]
    if rng.random() < 0.2:
        sprite = np.asarray(cv2.morphologyEx(sprite, cv2.MORPH_GRADIENT, np.ones((4, 4), np.uint8)))
    return scaled(sprite, size / 160, size / 160)
