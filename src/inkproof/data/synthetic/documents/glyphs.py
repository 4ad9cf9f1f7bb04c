"""Letters as pen paths. The baseline is at y = 0, and a small Latin letter is about 1 high."""

from functools import cache
from typing import NamedTuple

import cv2
import numpy as np
from PIL import Image, ImageDraw
from skimage.morphology import skeletonize

from inkproof.data.synthetic.documents import fonts
from inkproof.data.synthetic.documents.drawing import Line

WITH_HEADLINE = ("devanagari", "bengali")
TRACING_SIZE, TRACING_UNIT = 64, 26  # pixels: the font's size, and what counts as 1
_NEIGHBOURS = [(dx, dy) for dx in (-1, 0, 1) for dy in (-1, 0, 1) if dx or dy]


class Glyph(NamedTuple):
    """A letter as the paths of a pen."""

    strokes: list[Line]
    advance: float


@cache
def hershey(name: str) -> list[Glyph]:
    """Return a single-stroke Hershey font, in ASCII order from the space. Its strokes are in writing order."""
    glyphs = []
    for record in (fonts.SHARE / f"hershey-fonts/{name}.jhf").read_text(encoding="ascii").splitlines():
        left, right = (ord(code) - ord("R") for code in record[8:10])
        paths = (np.frombuffer(part.encode(), np.uint8).reshape(-1, 2) for part in record[10:].split(" R") if part)
        glyphs.append(Glyph([(path - 82.0 - (left, 9)) / 10 for path in paths], (right - left) / 10))
    return glyphs


@cache
def traced(family: str, face: int, text: str) -> Glyph:
    """Return the centre lines of some printed letters, without their headline, which a hand draws in one go."""
    files = fonts.family(family)
    font, baseline = fonts.load(files[face % len(files)], TRACING_SIZE), 1.5 * TRACING_SIZE
    advance = font.getlength(text)
    image = Image.new("L", (int(advance) + TRACING_SIZE, 2 * TRACING_SIZE + 16))
    ImageDraw.Draw(image).text((TRACING_SIZE / 2, baseline), text, 255, font, "ls")
    ink = np.asarray(image) > 100
    if family in WITH_HEADLINE:
        top = int(baseline - 0.45 * TRACING_SIZE)
        ink[:top][ink[:top].sum(1) > 0.75 * advance] = False
    paths = _paths(skeletonize(ink))
    return Glyph([(path - (TRACING_SIZE / 2, baseline)) / TRACING_UNIT for path in paths], advance / TRACING_UNIT)


def _paths(skeleton: np.ndarray) -> list[Line]:
    """Walk the skeleton from its ends, going as straight as possible at each junction."""
    left = {(int(x), int(y)) for y, x in np.argwhere(skeleton)}

    def around(x: int, y: int) -> list[tuple[int, int]]:
        return [(x + dx, y + dy) for dx, dy in _NEIGHBOURS if (x + dx, y + dy) in left]

    paths = []
    for start in sorted(left, key=lambda point: (len(around(*point)) > 1, point)):
        if start not in left:
            continue
        left.remove(start)
        path = [start]
        while steps := around(*path[-1]):
            (x, y), (before_x, before_y) = path[-1], path[max(0, len(path) - 6)]
            _, step = max(((sx - x) * (x - before_x) + (sy - y) * (y - before_y), (sx, sy)) for sx, sy in steps)
            left.remove(step)
            path.append(step)
        if len(path) > 4 or skeleton[start[1] - 5 : start[1] + 6, start[0] - 5 : start[0] + 6].sum() == len(path):
            paths.append(cv2.approxPolyDP(np.array(path + path[-1:], np.int32), 1.0, False).reshape(-1, 2) * 1.0)
    return sorted(paths, key=lambda path: path[0, 0])
