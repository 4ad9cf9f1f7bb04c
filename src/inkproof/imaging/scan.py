"""A picture that a user hands us, and where on it the signature lies."""

import math
import re
from collections.abc import Iterable
from dataclasses import dataclass, field
from os import PathLike
from pathlib import Path
from typing import NamedTuple, Self

from inkproof.errors import WrongPlace
from inkproof.files import read_limited
from inkproof.imaging.decode import Picture, Pixels, decode


class Box(NamedTuple):
    """A rectangle, in pixels of the upright image, or as fractions of its sides if no number is above 1."""

    left: float
    top: float
    width: float
    height: float

    @classmethod
    def parse(cls, given: str | Iterable[float]) -> Self:
        """Read a box from four numbers, or from text that holds them."""
        try:
            numbers = re.split(r"[,;\s]+", given.strip("()[] ")) if isinstance(given, str) else given
            return cls(*map(float, numbers))
        except (TypeError, ValueError) as error:
            raise WrongPlace(f"the box {given!r} is not four numbers: LEFT,TOP,WIDTH,HEIGHT") from error

    @classmethod
    def around(cls, image: Pixels) -> Self:
        """Return the box of a whole image."""
        return cls(0, 0, *image.shape[::-1])

    @property
    def area(self) -> float:
        """The width times the height."""
        return self.width * self.height

    @property
    def slices(self) -> tuple[slice, slice]:
        """The rows and the columns of a box in pixels."""
        return slice(int(self.top), int(self.top + self.height)), slice(int(self.left), int(self.left + self.width))

    def in_pixels(self, shape: tuple[int, ...]) -> Self:
        """Return the box in whole pixels of an image of this shape, which it must lie inside."""
        name = ",".join(f"{number:g}" for number in self)
        if not all(map(math.isfinite, self)):
            raise WrongPlace(f"the box {name} is not four finite numbers")
        rows, columns = shape
        across, down = (columns, rows) if max(self) <= 1 else (1, 1)
        left, right = round(self.left * across), round((self.left + self.width) * across)
        top, bottom = round(self.top * down), round((self.top + self.height) * down)
        if not (0 <= left < right <= columns and 0 <= top < bottom <= rows):
            raise WrongPlace(f"the box {name} (LEFT,TOP,WIDTH,HEIGHT) is not inside its {columns}x{rows} pixels")
        return type(self)(left, top, right - left, bottom - top)

    def part(self, inner: Iterable[float], shape: tuple[int, ...]) -> Self:
        """Convert a box that was measured on a picture of this one, of the given shape, into this one's coordinates."""
        across, down = self.width / shape[1], self.height / shape[0]
        left, top, width, height = (round(each * zoom) for each, zoom in zip(inner, (across, down) * 2, strict=True))
        return type(self)(self.left + left, self.top + top, max(1, width), max(1, height))

    def padded(self, margin: float, shape: tuple[float, ...]) -> Self:
        """Return the box with a margin all round, as far as an image of this shape reaches."""
        margin = round(margin)
        left, top = max(0, self.left - margin), max(0, self.top - margin)
        right, bottom = min(shape[1], self.left + self.width + margin), min(shape[0], self.top + self.height + margin)
        return type(self)(left, top, right - left, bottom - top)


def _parse_page(text: str) -> int:
    if not (match := re.fullmatch(r"(\d{1,6})([.,]0*)?", text.strip())):  # a column with gaps is saved as 2.0
        raise WrongPlace(f"the page {text!r} is not a whole number")
    return int(match[1])


@dataclass(frozen=True, eq=False)
class Scan:
    """An image, with the place in it at which to look.

    Attributes:
        source: A path, a file's bytes, a data URL, an array or a PIL image.
        box: Left, top, width and height, in pixels of the upright image, or as fractions if none is above 1.
        page: The page of a PDF or TIFF file, counted from 1.
    """

    source: str | PathLike[str] | Picture = field(repr=False)
    box: tuple[float, float, float, float] | None = None
    page: int | None = None

    @classmethod
    def from_cells(cls, source: Path | bytes, box: str, page: str) -> Self:
        """Build a scan from the `box` and `page` cells of a table, which may be empty."""
        return cls(source, Box.parse(box) if box else None, _parse_page(page) if page else None)

    @property
    def path(self) -> Path | None:
        """The path of its file, if it has one."""
        is_data_url = isinstance(self.source, str) and self.source.startswith("data:") and "," in self.source[:200]
        return Path(self.source) if isinstance(self.source, str | PathLike) and not is_data_url else None

    def content(self) -> Picture:
        """Return the file's bytes, or the array or image that was given."""
        if not isinstance(self.source, str | PathLike):
            return self.source
        return read_limited(self.path) if self.path else str(self.source).encode(errors="replace")

    def read(self) -> tuple[Pixels, Box]:
        """Return the grey pixels within the box, and the box in pixels of the whole upright image."""
        grey = decode(self.content(), self.page)
        if self.box is None:
            return grey, Box.around(grey)
        box = Box.parse(self.box).in_pixels(grey.shape)
        return grey[box.slices].copy(), box  # a copy, so that the page is freed
