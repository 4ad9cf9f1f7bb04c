"""One clean signature, captured as people really capture them. Each function returns a file's bytes."""

import io
from collections.abc import Callable
from typing import Any

import numpy as np
from PIL import Image, ImageChops, ImageDraw, ImageFilter, ImageFont, ImageOps

from inkproof.imaging.decode import decode

MARGIN = 70


def clean(data: bytes) -> Image.Image:
    """Grey on white."""
    grey = decode(data)
    return Image.fromarray((grey * (255 / np.median(grey))).clip(0, 255).astype(np.uint8))


def saved(image: Image.Image, format: str = "PNG", **options: Any) -> bytes:
    image.save(file := io.BytesIO(), format, **options)
    return file.getvalue()


def scaled(image: Image.Image, factor: float) -> Image.Image:
    return ImageOps.scale(image, factor, Image.Resampling.LANCZOS)


def drawn_on(image: Image.Image, draw: Callable[[ImageDraw.ImageDraw, int, int], object]) -> Image.Image:
    """`draw` gets a pen, and the width and height of the image with a margin."""
    page = ImageOps.expand(image, MARGIN, 255)
    form = Image.new("L", page.size, 255)
    draw(ImageDraw.Draw(form), *page.size)
    return ImageChops.darker(page, form)


def cheque_print(pen: ImageDraw.ImageDraw, width: int, height: int) -> None:
    pen.text((20, 12), "For SAMPLE TRADING Ltd.", 0, ImageFont.load_default(22))
    pen.line((10, height - MARGIN, width - 10, height - MARGIN), 30, 2)
    pen.text((20, height - 55), "Please sign above", 0, ImageFont.load_default(18))
    for bar in range(14):
        pen.rectangle((width - 135 + 9 * bar, height - 50, width - 134 + 9 * bar + bar * 7 % 4, height - 12), 0)


def dotted_line(pen: ImageDraw.ImageDraw, width: int, height: int) -> None:
    for x in range(10, width - 10, 8):
        pen.rectangle((x, 0.6 * height, x + 2, 0.6 * height + 2), 0)


def security_pattern(pen: ImageDraw.ImageDraw, width: int, height: int, tone: int = 215) -> None:
    for row in range(-10, height + 10, 11):
        pen.line([(x, row + 8 * np.sin(x / 17)) for x in range(0, width + 4, 4)], tone, 2)


def photographed(image: Image.Image, width: int = 4000) -> Image.Image:
    """Askew on a dark desk, under a warm lamp, with a hand's shadow across it. 12 megapixels by default."""
    size = (width, width * 3 // 4)
    sheet = ImageOps.pad(ImageOps.expand(image, MARGIN, 255), (width * 9 // 10, width * 6 // 10), color=255)
    desk = Image.new("L", size, 35)
    desk.paste(sheet, (width // 20, width // 14))
    light = Image.new("L", (400, 300), 225)
    ImageDraw.Draw(light).ellipse((170, 120, 520, 460), 135)
    light = light.filter(ImageFilter.GaussianBlur(4)).resize(size, Image.Resampling.BILINEAR)
    lit = np.asarray(ImageChops.multiply(desk.rotate(-2, Image.Resampling.BILINEAR, fillcolor=35), light))
    noisy = lit + 2 * np.random.default_rng(0).standard_normal(lit.shape, np.float32)
    return ImageOps.colorize(Image.fromarray(noisy.clip(0, 255).astype(np.uint8)), "#05081e", "#fff6e0")


def bilevel(image: Image.Image) -> Image.Image:
    """As a scanner thresholds: between the ink and the paper."""
    cut = 255 - 0.35 * (255 - float(np.quantile(np.asarray(image), 0.003)))
    return image.point(lambda value: 255 * (value > cut), "1")


CAPTURES: dict[str, Callable[[Image.Image], bytes]] = {
    "JPEG, quality 40": lambda image: saved(image, "JPEG", quality=40),
    "CMYK JPEG": lambda image: saved(image.convert("CMYK"), "JPEG", quality=90),
    "PDF": lambda image: saved(image, "PDF", resolution=300),
    "twice the resolution": lambda image: saved(scaled(image, 2)),
    "half the resolution": lambda image: saved(image.reduce(2)),
    "bilevel TIFF, 2/3 the resolution": lambda image: saved(
        bilevel(scaled(image, 2 / 3)), "TIFF", compression="group4"
    ),
    "blue on cream": lambda image: saved(ImageOps.colorize(image, "#23349e", "#f2ead0")),
    "skewed by 3 degrees": lambda image: saved(image.rotate(-3, Image.Resampling.BICUBIC, True, fillcolor=255)),
    "photo with shadow and desk": lambda image: saved(photographed(image, 2000), "JPEG", quality=88),
    "in a box": lambda image: saved(drawn_on(image, lambda pen, w, h: pen.rectangle((9, 9, w - 9, h - 9), None, 0, 3))),
    "across a line": lambda image: saved(drawn_on(image, lambda pen, w, h: pen.line((0, 0.55 * h, w, 0.56 * h), 0, 2))),
    "across a dotted line": lambda image: saved(drawn_on(image, dotted_line)),
    "on a security pattern": lambda image: saved(drawn_on(image, security_pattern)),
    "with print and a barcode": lambda image: saved(drawn_on(image, cheque_print)),
}
