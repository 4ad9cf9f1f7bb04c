"""Close-ups of one signature, or of the empty place for it, among whatever a box may take in."""

import numpy as np
from numpy.random import Generator

from inkproof.data.synthetic.documents import graphics, pen, printing, writing
from inkproof.data.synthetic.documents.drawing import log_uniform, paste, pick, rotation
from inkproof.data.synthetic.documents.printing import Typeface
from inkproof.data.synthetic.documents.sheet import Sheet


def signature_field(rng: Generator, height: int, width: int) -> Sheet:
    """Draw the close-up of a signature field with its clutter."""
    sheet, kind = Sheet.empty(height, width), rng.random()
    is_clean, is_signed = kind < 0.25, kind < 0.87
    if is_signed:
        _sign(rng, sheet, rng.uniform(0.85, 1) if is_clean else rng.uniform(0.4, 1))
    unit = np.sqrt(height * width) / 240  # a pixel of the network's view
    if is_clean:
        if rng.random() < 0.3:
            graphics.speckle(rng, sheet.printed, unit * 0.7)
        return sheet
    for _ in range(pick(rng, [1, 1, 1, 2, 2, 3])):
        pick(rng, _CLUTTER)(rng, sheet, unit)
    sheet.printed[:] = sheet.printed * (1 - 0.6 * rng.random() ** 3)
    if rng.random() < 0.3:  # a pale pen beside darker print
        sheet.pen[:] = sheet.pen * rng.uniform(0.5, 1)
    return sheet.skewed(rng.normal(0, pick(rng, [0.01, 0.5, 2])))


def _sign(rng: Generator, sheet: Sheet, share: float) -> None:
    """Sign across `share` of the sheet, with the one of a few signatures that suits its shape best."""
    room = np.array(sheet.pen.shape[::-1])
    offers = [writing.signature(rng) for _ in range(pick(rng, [1, 2]))]
    lines = min(offers, key=lambda each: np.ptp(np.log(pen.extent(each) / room)))
    if rng.random() < 0.08:
        turn = rotation(rng.uniform(-1.2, 1.2))
        lines = [line @ turn for line in lines]
    size = pen.extent(lines)
    zoom = share * (room / size).min()
    width = np.sqrt(size.prod()) * zoom * np.exp(rng.normal(np.log(0.013), 0.5)).clip(0.003, 0.045)
    written = pen.write(rng, lines, zoom, max(0.7, width))
    sheet.sign(written, *(room - written.ink.shape[::-1]) * rng.uniform(0.1, 0.9, 2))


def _place(rng: Generator, sheet: Sheet, sprite: np.ndarray, tone: float = 1.0) -> None:
    """Paste a sprite anywhere, perhaps partly outside the sheet."""
    x, y = rng.uniform(0.02, 0.98, 2) * sheet.pen.shape[::-1] - np.array(sprite.shape[::-1]) / 2
    paste(sheet.printed, sprite, x, y, tone)


def _words(rng: Generator, sheet: Sheet, unit: float) -> None:
    typeface = Typeface.invent(rng, unit * log_uniform(rng, 9, 60))
    block = printing.paragraph(rng, typeface, sheet.pen.shape[1] * rng.uniform(0.3, 1.1), pick(rng, [1, 1, 2, 3]), True)
    _place(rng, sheet, np.rot90(block).copy() if rng.random() < 0.08 else block)


def _closing(rng: Generator, sheet: Sheet, unit: float) -> None:
    """Print a letter's closing: a line above the signature, and a name and title below, which the pen may cross."""
    (height, width), size = sheet.pen.shape, unit * log_uniform(rng, 14, 42)
    typeface, left = Typeface.invent(rng, size, pick(rng, ["text", "typewriter"])), rng.uniform(-0.15, 0.3) * width
    if rng.random() < 0.7:
        paste(sheet.printed, typeface.text(rng, rng.uniform(0.4, 1) * width), left, rng.uniform(-0.9, 0.4) * size)
    paste(sheet.printed, printing.paragraph(rng, typeface, width, 3, True), left, rng.uniform(0.45, 0.95) * height)


def _rules(rng: Generator, sheet: Sheet, unit: float) -> None:
    (height, width), thickness = sheet.pen.shape, unit * log_uniform(rng, 0.6, 4)
    for _ in range(pick(rng, [1, 1, 1, 2, 3])):
        y, left = rng.uniform(0.3, 0.98) * height if rng.random() < 0.8 else 3, rng.uniform(-0.2, 0.2) * width
        graphics.rule(rng, sheet.printed, (left, y), (rng.uniform(0.75, 1.3) * width, y), thickness)
        if rng.random() < 0.3:
            prompt = Typeface.invent(rng, unit * rng.uniform(14, 40)).text(rng, 1)
            paste(sheet.printed, prompt, left - rng.random() * prompt.shape[1], y - 0.8 * len(prompt))
    if rng.random() < 0.25:
        x = pick(rng, [0.02, 0.98, rng.random()]) * width
        graphics.rule(rng, sheet.printed, (x, 0), (x, height), thickness)


def _frame(rng: Generator, sheet: Sheet, unit: float) -> None:
    corners = (rng.normal(0.03, 0.07, (2, 2)) * [[1], [-1]] + [[0], [1]]) * sheet.pen.shape[::-1]
    left, top, right, bottom = corners.flat
    graphics.frame(rng, sheet.printed, left, top, right, bottom, unit * log_uniform(rng, 0.6, 5))


def _stamp(rng: Generator, sheet: Sheet, unit: float) -> None:
    _place(rng, sheet, printing.stamp(rng, unit * rng.uniform(90, 300)), rng.uniform(0.4, 1))


def _logo(rng: Generator, sheet: Sheet, unit: float) -> None:
    _place(rng, sheet, printing.logo(rng, unit * rng.uniform(20, 190)))


def _barcode(rng: Generator, sheet: Sheet, unit: float) -> None:
    _place(rng, sheet, graphics.barcode(rng, unit * rng.uniform(60, 220)))


def _pattern(rng: Generator, sheet: Sheet, unit: float) -> None:
    paste(sheet.printed, graphics.pattern(rng, sheet.pen.shape, unit), 0, 0)


def _dirt(rng: Generator, sheet: Sheet, unit: float) -> None:
    pick(rng, [graphics.speckle, graphics.speckle, graphics.scanner_edge])(rng, sheet.printed, unit)


_CLUTTER = [_words] * 4 + [_closing, _rules, _pattern] * 3 + [_stamp, _dirt, _logo] * 2 + [_frame, _barcode]
