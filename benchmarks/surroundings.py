"""One signature among what surrounds real ones, and disguised as a copy of itself.

These are drawn with Pillow alone, and share no code or font with the documents that the networks trained on.
"""

from collections.abc import Callable
from functools import partial
from typing import NamedTuple

import cv2
import numpy as np
from PIL import Image, ImageChops, ImageDraw, ImageFont, ImageOps

from benchmarks.captures import bilevel, scaled
from inkproof.imaging.scan import Box

FIELD_SIZE, FIELD = (720, 340), Box(40, 60, 480, 220)
Pen = ImageDraw.ImageDraw


class Form(NamedTuple):
    blank: Image.Image
    field: Box  # where the signature goes

    def signed(self, signature: Image.Image) -> Image.Image:
        """The form with a clean signature set in its field, as large as fits."""
        ink = ImageOps.contain(
            cropped(signature), (int(self.field.width), int(self.field.height)), Image.Resampling.LANCZOS
        )
        layer = Image.new("L", self.blank.size, 255)
        layer.paste(ink, (int(self.field.left), int(self.field.top + (self.field.height - ink.height) / 2)))
        return ImageChops.multiply(self.blank, layer.convert(self.blank.mode))


def cropped(signature: Image.Image) -> Image.Image:
    signature = ImageOps.autocontrast(signature)
    return signature.crop(signature.point(lambda value: 255 * (value < 140)).getbbox())


def form(draw: Callable[[Pen], object], size: tuple[int, int] = FIELD_SIZE, field: Box = FIELD) -> Form:
    draw(ImageDraw.Draw(blank := Image.new("L", size, 255)))
    return Form(blank, field)


def _text(pen: Pen, x: float, y: float, size: int, words: str, tone: int = 0) -> None:
    pen.text((x, y), words, tone, ImageFont.load_default(size))


def _barcode(pen: Pen) -> None:
    for at, top in enumerate(range(30, 300, 9)):
        pen.rectangle((610, top, 680, top + 1 + at * at % 5), 0)


def _stamp(pen: Pen) -> None:
    pen.circle((520, 170), 150, None, 80, 5)
    pen.circle((520, 170), 104, None, 80, 2)
    for at, letter in enumerate("SPECIMEN COMPANY * BRANCH 7 * "):
        glyph = Image.new("L", (300, 300))
        ImageDraw.Draw(glyph).text((150, 24), letter, 255, ImageFont.load_default(32), "mm")
        pen.bitmap((370, 20), glyph.rotate(-12 * at, Image.Resampling.BICUBIC), 80)
    _text(pen, 470, 150, 34, "PAID", 80)


def _logo(pen: Pen) -> None:
    pen.regular_polygon((620, 170, 75), 6, fill=20)
    pen.line((575, 200, 620, 125, 665, 200), 255, 14)


def _typed_name(pen: Pen) -> None:
    _text(pen, 50, 40, 30, "Yours faithfully,")
    _text(pen, 60, 205, 30, "Authorised Signatory")
    _text(pen, 60, 245, 30, "Accounts Department")


def _speckle(pen: Pen) -> None:
    for x, y in np.random.default_rng(0).integers(0, FIELD_SIZE, (2200, 2)).tolist():
        pen.rectangle((x, y, x + 1, y + 1), 0)


def _guilloche(pen: Pen) -> None:
    turns = np.linspace(0, 2 * np.pi, 400)
    for phase in range(9):
        radius = 170 + 50 * np.sin(7 * turns + 0.7 * phase)
        pen.line(
            np.column_stack([420 + 1.5 * radius * np.cos(turns), 200 + radius * np.sin(turns)]).ravel().tolist(), 175, 2
        )


def _cheque(pen: Pen) -> None:
    pen.rectangle((12, 12, 1487, 667), None, 60, 4)
    pen.regular_polygon((95, 90, 45), 5, fill=50)
    _text(pen, 160, 55, 46, "Specimen Savings Bank")
    for x, y, words, right in (
        (1060, 120, "Date", 1430),
        (60, 240, "Pay", 1100),
        (60, 340, "Sum", 1100),
        (60, 545, "For", 640),
    ):
        _text(pen, x, y - 32, 30, words)
        pen.line((x + 80, y, right, y), 0, 2)
    pen.rectangle((1160, 200, 1430, 275), None, 0, 3)
    pen.line((920, 545, 1430, 545), 0, 2)
    _text(pen, 1060, 552, 22, "Authorised signature")
    _text(pen, 200, 600, 42, "104417   20-45-77   00318825")


def _letter(pen: Pen) -> None:
    _text(pen, 190, 150, 60, "Specimen Savings Bank")
    sentence = "We confirm that the account named above is open, and that its holder has instructed us as follows. "
    for row in range(22):
        _text(pen, 190, 480 + 42 * row + 30 * (row // 6), 29, (2 * sentence)[7 * row % 90 :][:92])
    _text(pen, 190, 1560, 29, "Yours faithfully,")
    _text(pen, 190, 1750, 29, "Branch Manager")


PLAIN = form(lambda pen: None)
FIELDS = {
    "upright barcode": form(_barcode),
    "round stamp": form(_stamp),
    "logo": form(_logo),
    "typed name": form(_typed_name),
    "speckle": form(_speckle),
    "guilloche": form(_guilloche),
}
PAGES = {
    "cheque": form(_cheque, (1500, 680), Box(950, 385, 450, 175)),
    "letter": form(_letter, (1654, 2339), Box(190, 1600, 450, 160)),
}


def specimen_sheet(signatures: list[Image.Image]) -> Image.Image:
    """An A4 sheet at 150 dpi with up to eight signatures in a grid."""
    sheet = Image.new("L", (1240, 1754), 255)
    for at, signature in enumerate(signatures):
        left, top = 100 + 520 * (at % 2), 150 + 360 * (at // 2)
        ImageDraw.Draw(sheet).rectangle((left, top, left + 520, top + 360), None, 0, 3)
        sheet = Form(sheet, Box(left + 60, top + 80, 400, 200)).signed(signature)
    return sheet


def turned(image: Image.Image, degrees: int) -> Image.Image:
    return image.rotate(degrees, Image.Resampling.BICUBIC, expand=True, fillcolor="white")


def with_hairline_pen(image: Image.Image) -> Image.Image:
    """As a signature pad draws it: large, and two pixels wide."""
    from skimage.morphology import skeletonize

    lines = skeletonize(np.asarray(scaled(image, 2.5)) < 180).astype(np.uint8)
    return Image.fromarray(255 - 255 * cv2.dilate(lines, np.ones((2, 2), np.uint8)))


def with_broad_pen(image: Image.Image) -> Image.Image:
    return Image.fromarray(cv2.erode(np.asarray(image), cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (7, 7))))


def cut(image: Image.Image, kept: float) -> Image.Image:
    """The image with the right end of its signature cut off."""
    left, _, right, _ = image.point(lambda value: 255 * (value < 140)).getbbox() or (0, 0, *image.size)
    return image.crop((0, 0, left + kept * (right - left), image.height))


def thumbnail(image: Image.Image) -> Image.Image:
    return scaled(ImageOps.expand(cropped(image), 20, 255), 80 / (max(cropped(image).size) + 40))


def in_perspective(image: Image.Image) -> Image.Image:
    width, height = image.size
    corners = (-0.07 * width, -0.05 * height, 0, height, 1.02 * width, 1.06 * height, 1.08 * width, 0)
    return image.transform(image.size, Image.Transform.QUAD, corners, Image.Resampling.BICUBIC, fillcolor=255)


def bent(image: Image.Image) -> Image.Image:
    """Waved by 3 % of the signature's height."""
    y, x = np.indices((image.height, image.width), np.float32)
    sources = x + 6.6 * np.sin(y / 70 + x / 90), y + 6.6 * np.cos(x / 60)
    return Image.fromarray(cv2.remap(np.asarray(image), *sources, cv2.INTER_LINEAR, borderValue=(255,)))


Change = Callable[[Image.Image], Image.Image]
OTHER_CAPTURES: dict[str, Change] = {f"turned by {angle}": partial(turned, degrees=angle) for angle in (50, 90, 180)}
OTHER_CAPTURES |= {"hairline pen": with_hairline_pen, "broad pen": with_broad_pen}
POOR_CAPTURES: dict[str, Change] = {"thumbnail": thumbnail, "half": partial(cut, kept=0.5)}
COPIES: dict[str, Change] = {
    "in perspective": in_perspective,
    "bilevel": lambda image: bilevel(scaled(image, 0.7)),
    "a quarter cut off": partial(cut, kept=0.75),
    "bent": bent,
}
