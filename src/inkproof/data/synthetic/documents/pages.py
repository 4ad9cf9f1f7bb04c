"""Whole letters, cheques, forms and specimen sheets. Places and sizes are in hundredths of a sheet's longer side."""

import numpy as np
from numpy.random import Generator

from inkproof.data.synthetic.documents import graphics, pen, printing, writing
from inkproof.data.synthetic.documents.drawing import Line, log_uniform, paste, pick, rotation
from inkproof.data.synthetic.documents.printing import Typeface
from inkproof.data.synthetic.documents.sheet import Sheet
from inkproof.imaging.decode import Pixels


class Page:
    """A sheet, with the means to lay things out on it."""

    def __init__(self, rng: Generator, height: float, width: float, side: int, type_size: float) -> None:
        self.rng, self.unit, self.height, self.width = rng, side / 100, height, width
        self.sheet = Sheet.empty(height * self.unit, width * self.unit)
        family = pick(rng, ["text", "text", "typewriter", "typewriter", None])
        self.typeface, self.type_size = Typeface.invent(rng, type_size * self.unit, family), type_size
        self.line_width = self.unit * log_uniform(rng, 0.07, 0.3)

    def chance(self, probability: float) -> bool:
        """Return True with this probability."""
        return self.rng.random() < probability

    def put(self, sprite: Pixels, x: float, y: float) -> float:
        """Print a sprite, and return its lower edge."""
        paste(self.sheet.printed, sprite, x * self.unit, y * self.unit)
        return y + len(sprite) / self.unit

    def text(self, x: float, y: float, width: float, rows: int = 1, ragged: bool = True) -> float:
        """Print a paragraph, and return its lower edge."""
        return self.put(printing.paragraph(self.rng, self.typeface, width * self.unit, rows, ragged), x, y)

    def heading(self, size: float, width: float, family: str | None = None) -> Pixels:
        """Return the sprite of a heading in a new typeface."""
        return Typeface.invent(self.rng, size * self.unit, family).text(self.rng, width * self.unit)

    def rule(self, left: float, top: float, right: float, bottom: float) -> None:
        """Print a line between two points."""
        start, end = (left * self.unit, top * self.unit), (right * self.unit, bottom * self.unit)
        graphics.rule(self.rng, self.sheet.printed, start, end, self.line_width)

    def frame(self, left: float, top: float, right: float, bottom: float) -> None:
        """Print a box."""
        left, top, right, bottom = (side * self.unit for side in (left, top, right, bottom))
        graphics.frame(self.rng, self.sheet.printed, left, top, right, bottom, self.line_width)

    def write(self, lines: list[Line], x: float, y: float, size: float, longest: float = 80) -> None:
        """Write something other than a signature, with small letters `size` high, from x and centred on y."""
        written = self._inked(lines, min(size, longest / pen.extent(lines)[0]))
        self.sheet.write(written, x * self.unit, y * self.unit - len(written.ink) / 2)

    def sign(self, x: float, y: float, width: float, height: float, lines: list[Line] | None = None) -> None:
        """Sign within a box of this size, from x and centred on y."""
        lines = lines or writing.signature(self.rng, pick(self.rng, [None, "cursive"]))
        written = self._inked(lines, (np.array([width, height]) / pen.extent(lines)).min())
        self.sheet.sign(written, x * self.unit, y * self.unit - len(written.ink) / 2)

    def _inked(self, lines: list[Line], zoom: float) -> pen.Writing:
        width = min(log_uniform(self.rng, 0.07, 0.3), 0.35 * zoom)
        return pen.write(self.rng, lines, zoom * self.unit, max(0.7, width * self.unit))


def letter(rng: Generator, side: int) -> Sheet:
    """Draw a business letter."""
    page = Page(rng, 100, rng.uniform(70, 80), side, rng.uniform(1.2, 1.9))
    left, y = rng.uniform(6, 15), _letterhead(page) if page.chance(0.7) else rng.uniform(4, 12)
    column = page.width - left - rng.uniform(5, 12)
    if page.chance(0.8):
        y = page.text(pick(rng, [left, 45]), y + 1, 16)
        y = page.text(left, y + rng.uniform(1, 4), 30, int(rng.integers(2, 6))) + 2
    end = rng.uniform(20, 88)
    while y < end:
        rows = min(int(rng.integers(2, 9)), int(1 + (end - y) / 2.5))
        if page.chance(0.15):  # a heading and a table
            y = page.put(page.heading(page.type_size * rng.uniform(1, 1.4), 22), rng.uniform(left, 35), y) + 1
            y = max(page.text(x, y, 8, rows) for x in np.arange(left + 3, 62, rng.uniform(10, 20))) + 1.2
        else:
            y = page.text(left, y, column, rows, ragged=False) + 1.2
    if page.chance(0.75):
        x = pick(rng, [left, left, rng.uniform(30, 48), rng.uniform(30, 60), rng.uniform(15, 60)])
        y += pick(rng, [0, 0, rng.uniform(0, 12)])
        is_memo = page.chance(0.4)  # with no closing words, and often no typed name
        for at in range(pick(rng, [1] * 10 + [2, 2, 3, 4])):
            if y < 91:
                if x > 36 and page.chance(0.12):
                    _signature_block(page, left, y, closing=page.chance(0.5), named=True)
                closing = page.chance(0.15 if at or is_memo else 0.95)
                y = _signature_block(page, x, y, closing, named=page.chance(0.55 if is_memo else 0.95))
    for _ in range(rng.integers(3)):
        y = page.text(left, y + rng.uniform(1, 4), 22, int(rng.integers(1, 5)))
    if page.chance(0.4):
        page.put(page.heading(1, 50), 12, rng.uniform(93, 97))
    _annotate(page, y)
    return _aged(page)


def _letterhead(page: Page) -> float:
    rng, x, y = page.rng, page.rng.uniform(5, 30), page.rng.uniform(2, 7)
    if page.chance(0.6):
        page.put(printing.logo(rng, page.unit * rng.uniform(4, 11)), pick(rng, [x - 9, 33, 58]), y - 1)
    if page.chance(0.2):  # a trademark in the form of a signature
        page.write(writing.signature(rng, "cursive"), x, y + 1, rng.uniform(1.2, 3), 40)
        y += 5
    else:
        family = pick(rng, ["text", "script"])
        for size in (rng.uniform(2, 6), 2, 2)[: pick(rng, [1, 1, 3])]:
            y = page.put(page.heading(size, rng.uniform(15, 40), family), x, y) - 0.5
    if page.chance(0.3):
        page.rule(5, y + 1, page.width - 5, y + 1)
    return page.put(page.heading(1.1, 35), x, y + 1) + rng.uniform(1, 6)


def _signature_block(page: Page, x: float, y: float, closing: bool, named: bool) -> float:
    rng, gap, room = page.rng, page.rng.uniform(2.2, 6), page.width - x - 1
    if closing:
        y = page.text(x, y, rng.uniform(9, 24)) - 0.5
    if page.chance(0.35):
        page.rule(x, y + gap - 0.4, x + rng.uniform(15, 30), y + gap - 0.4)
    if page.chance(0.95):
        width, height = min(rng.uniform(9, 30), room), log_uniform(rng, 3, 12)
        page.sign(x + rng.normal(-0.5, 2), y + gap * rng.uniform(0.4, 0.7), width, height)
    if page.chance(0.22):  # the date, beside it on a line of its own, or under it
        left, down = pick(rng, [(x + 32, 0.7), (x - 20, 0.7), (x + 32, 0.7), (x + 8, 1.8)])
        page.write(writing.number(rng), left, y + down * gap, rng.uniform(0.7, 1.4))
        if down < 1 and page.chance(0.6):
            page.rule(left, y + gap, left + 14, y + gap)
            page.text(left + 3, y + gap, 5)
    return page.text(x, y + gap, 22, pick(rng, [1, 1, 2, 3])) - rng.random() if named else y + gap + 1


def _annotate(page: Page, end_of_text: float) -> None:
    """Add readers' notes, numbers, initials and ticks, mostly in the margins."""
    rng = page.rng
    for _ in range(pick(rng, [0, 0, 1, 1, 2, 3, 5, 8])):
        places = [(rng.uniform(3, 62), rng.uniform(2, 14))] * 3 + [(rng.uniform(48, 66), rng.uniform(8, 24))]
        places += [(pick(rng, [1, page.width - 9]), rng.uniform(10, 95))]
        places += [(rng.uniform(0, 60), rng.uniform(10, 90))]
        x, y = pick(rng, [*places, (rng.uniform(3, 55), rng.uniform(min(end_of_text + 5, 96), 97))])
        kind = rng.random()
        if kind < 0.45:
            lines = writing.note(rng, int(rng.integers(2, 7)), pick(rng, [1, 1, 2, 3, 4, 6]))
        elif kind < 0.7:
            lines = writing.number(rng)
        elif kind < 0.85 or y > 25:
            lines, y = writing.mark(rng), rng.uniform(5, 95)
        else:  # a name jotted at the top to pass the letter on
            lines = writing.signature(rng, "cursive")
        turn = rotation(rng.normal(-0.1, 0.2) if page.chance(0.92) else np.pi / 2)
        page.write([line @ turn for line in lines], x, y, log_uniform(rng, 0.55, 1.4), 45)
    if page.chance(0.15):
        page.put(printing.logo(rng, page.unit * rng.uniform(4, 12)), rng.uniform(5, 60), rng.uniform(85, 92))
    if page.chance(0.25):
        page.put(printing.stamp(rng, page.unit * rng.uniform(8, 22)), rng.uniform(5, 60), rng.uniform(0, 85))
    if page.chance(0.5):
        serial = page.heading(rng.uniform(1.8, 3), 12, "digits")
        page.put(np.rot90(serial, pick(rng, [0, 3])).copy(), page.width - rng.uniform(5, 16), rng.uniform(70, 93))


def cheque(rng: Generator, side: int) -> Sheet:
    """Draw a cheque."""
    page = Page(rng, rng.uniform(40, 49), 100, side, rng.uniform(1.5, 2.8))
    height, is_filled, size = page.height, page.chance(0.75), rng.uniform(1, 2.1)
    if page.chance(0.65):
        page.put(graphics.pattern(rng, page.sheet.pen.shape, page.unit * 0.13), 0, 0)
    if page.chance(0.5):
        page.frame(1.5, 1.5, 98.5, height - 1.5)
    page.put(printing.logo(rng, page.unit * rng.uniform(4, 8)), 3, pick(rng, [2, 2, 0.62 * height]))
    page.put(page.heading(rng.uniform(2, 5), 25), rng.uniform(12, 45), pick(rng, [1, 0.62 * height]))
    page.text(rng.uniform(5, 14), 2, 30, int(rng.integers(1, 4)))
    rows: list[float] = (height * (np.array([0.15, 0.32, 0.44, 0.54, 0.8]) + rng.normal(0, 0.02, 5))).tolist()
    entries = [(rng.uniform(68, 78), rows[0], 95.0, writing.number(rng))]
    entries.append((rng.uniform(10, 18), rows[1], rng.uniform(68, 88), writing.note(rng, int(rng.integers(2, 5)))))
    if page.chance(0.4):  # a payee's name looks much like a signature
        entries[1] = (*entries[1][:3], writing.signature(rng, pick(rng, ["cursive", "handwriting", "block"])))
    entries.append((rng.uniform(5, 15), rows[2], 70, writing.note(rng, int(rng.integers(3, 7)))))
    entries.append((rng.uniform(76, 80), pick(rng, rows[1:4]), 96, writing.number(rng)))
    for y, right in ((rows[3], 68.0), (rows[4], 42.0)):
        if page.chance(0.5):
            entries.append((rng.uniform(5, 12), y, right, writing.note(rng, int(rng.integers(1, 4)))))
    for left, y, right, lines in entries:
        page.text(left - 8, y - page.type_size, 8)
        if left > 70 and page.chance(0.6):
            page.frame(left, y - 4, right, y + 0.5)
        else:
            page.rule(left, y, right, y)
        if is_filled and page.chance(0.92):
            start = left + rng.uniform(0.02, 0.2) * (right - left)
            page.write(lines, start, y - 1.2 * size, min(size, 7 / pen.extent(lines)[1]), right - start)
    x, y = rng.uniform(56, 76), height * rng.uniform(0.72, 0.84)
    if page.chance(0.6):
        page.rule(x, y, 96, y)
    for offset in (0.3, -11):
        if page.chance(0.55):
            page.text(x + 6, y + offset, 20)
    if page.chance(0.25):
        page.put(graphics.barcode(rng, page.unit * rng.uniform(10, 20)), rng.uniform(88, 96), rng.uniform(5, 25))
    if page.chance(0.15):
        page.put(printing.stamp(rng, page.unit * rng.uniform(12, 24)), rng.uniform(40, 80), y - 16)
    page.put(page.heading(rng.uniform(2.4, 3.4), 62, "digits"), rng.uniform(5, 25), 0.86 * height)
    if page.chance(0.8):
        two = page.chance(0.1)
        width = rng.uniform(0.5, 1) * (21 if two else 98 - x)
        for start in (52, 76) if two else (x + rng.random() * (97 - x - width),):
            page.sign(start, y - rng.uniform(1.5, 5), width, rng.uniform(7, 15))
    return _aged(page)


def form(rng: Generator, side: int) -> Sheet:
    """Draw a form: labelled lines that are filled in by hand, some text, and places to sign with their dates."""
    page = Page(rng, 100, rng.uniform(70, 78), side, rng.uniform(1, 1.6))
    y, end, size = _letterhead(page), rng.uniform(45, 82), rng.uniform(0.55, 1)
    while y < end:
        if page.chance(0.25):
            y = page.text(7, y, 58, int(rng.integers(1, 6)), ragged=False) + 1
            continue
        for left, right in pick(rng, [[(7, 66)], [(7, 35), (38, 66)]]):
            page.text(left, y + 1, 9)
            pick(rng, [page.rule, page.frame])(left + 9, y + 3, right, y + 3)
            if page.chance(0.7):
                lines = writing.number(rng) if page.chance(0.35) else writing.note(rng, int(rng.integers(1, 5)))
                page.write(lines, left + rng.uniform(10, 13), y + 2, size, right - left - 10)
        y += rng.uniform(3.2, 4.5)
    y += rng.uniform(5, 9)
    for x in rng.permutation([8, 40]).tolist():
        page.rule(x, y, x + 25, y)
        page.text(x, y + 0.2, 18)
        if page.chance(0.85 - 0.6 * page.sheet.count):
            page.sign(x + rng.uniform(0, 5), y - 1.5, rng.uniform(12, 25), rng.uniform(4, 9))
        elif page.chance(0.7):
            page.write(writing.number(rng), x + 3, y - 1.2, size)
    return _aged(page)


def specimen_sheet(rng: Generator, side: int) -> Sheet:
    """Draw one person's signature many times, in a grid that may or may not be printed."""
    page = Page(rng, *pick(rng, [(100, 71)] * 3 + [(65, 100)]), side, rng.uniform(1.1, 1.8))
    top = rng.uniform(3, 14)
    across = np.linspace(rng.uniform(2, 10), page.width - rng.uniform(2, 10), pick(rng, [2, 3, 3, 3, 4, 5]))
    down = np.linspace(top, page.height - rng.uniform(2, 12), pick(rng, [2, 3, 4, 5, 5, 6, 7, 9]))
    if top > 6:
        x = rng.uniform(5, 45)
        page.text(x - 5, top - 4.5, 6)
        page.rule(x, top - 2.7, x + 24, top - 2.7)
        lines = writing.number(rng) if page.chance(0.6) else writing.note(rng, 2)
        page.write(lines, x + 2, top - 3.7, rng.uniform(0.5, 1), 22)
    if page.chance(0.65):
        for x in across:
            page.rule(x, down[0], x, down[-1])
        for y in down:
            page.rule(across[0], y, across[-1], y)
    lines, cell = writing.signature(rng), np.array([across[1] - across[0], down[1] - down[0]])
    room = np.minimum(cell, (36, 18)) * rng.uniform(0.3, 0.85)
    for x, y in ((x, y) for y in down[:-1] for x in across[:-1] if page.chance(0.92)):
        (width, height), shear = room * rng.uniform(0.85, 1.1), np.eye(2) + rng.normal(0, 0.04, (2, 2))
        x, y = x + rng.uniform(0.2, 0.8) * (cell[0] - width), y + cell[1] / 2 + rng.normal(0, 0.15) * (cell[1] - height)
        page.sign(x, y, width, height, [line @ shear for line in lines])
    return _aged(page)


def _aged(page: Page) -> Sheet:
    if page.chance(0.35):
        graphics.speckle(page.rng, speckled := np.zeros_like(page.sheet.printed), page.unit * 0.07)
        paste(page.sheet.printed, speckled, 0, 0)
    for _ in range(pick(page.rng, [0, 0, 1, 2])):
        graphics.scanner_edge(page.rng, page.sheet.printed, page.unit * 0.12)
    return page.sheet.skewed(page.rng.normal(0, pick(page.rng, [0.01, 0.5, 1.5])))


LAYOUTS = [letter] * 11 + [cheque] * 5 + [form] * 2 + [specimen_sheet] * 2
