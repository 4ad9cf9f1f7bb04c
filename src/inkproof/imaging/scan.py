"""A picture that a user hands us, and where on it the signature lies."""

import math
import re
from collections.abc import Iterable
from dataclasses import dataclass, field
from os import PathLike
from pathlib import Path
from typing import NamedTuple, Self

from inkproof.errors import InputError, UnusableImage
from inkproof.files import read_limited
from inkproof.imaging.decode import Picture, Pixels, decode


class Box(NamedTuple):
    """In pixels of the upright image, or as fractions of its sides if none is above 1."""

    left: float
    top: float
    width: float
    height: float

    @classmethod
    def parse(cls, given: str | Iterable[float]) -> Self:
        try:
            numbers = re.split(r"[,;\s]+", given.strip("()[] ")) if isinstance(given, str) else given
            return cls(*map(float, numbers))
        except (TypeError, ValueError) as error:
            raise InputError(f"the box {given!r} is not four numbers: LEFT,TOP,WIDTH,HEIGHT") from error

    def cut(self, grey: Pixels) -> Pixels:
        name = ",".join(f"{number:g}" for number in self)
        if not all(map(math.isfinite, self)):
            raise UnusableImage(f"the box {name} is not four finite numbers")
        rows, columns = grey.shape
        across, down = (columns, rows) if max(self) <= 1 else (1, 1)
        left, right = round(self.left * across), round((self.left + self.width) * across)
        top, bottom = round(self.top * down), round((self.top + self.height) * down)
        if not (0 <= left < right <= columns and 0 <= top < bottom <= rows):
            raise UnusableImage(f"the box {name} (LEFT,TOP,WIDTH,HEIGHT) is not inside its {columns}x{rows} pixels")
        return grey[top:bottom, left:right]


def _parse_page(text: str) -> int:
    if not (match := re.fullmatch(r"(\d{1,6})([.,]0*)?", text.strip())):  # a column with gaps is saved as 2.0
        raise InputError(f"the page {text!r} is not a whole number")
    return int(match[1])


@dataclass(frozen=True, eq=False)
class Scan:
    """A path, a file's bytes, an array or a PIL image. Pages count from 1."""

    source: str | PathLike[str] | Picture = field(repr=False)
    box: tuple[float, float, float, float] | None = None
    page: int | None = None

    @classmethod
    def from_cells(cls, source: Path | bytes, box: str, page: str) -> Self:
        return cls(source, Box.parse(box) if box else None, _parse_page(page) if page else None)

    @property
    def path(self) -> Path | None:
        return Path(self.source) if isinstance(self.source, str | PathLike) else None

    def content(self) -> Picture:
        return read_limited(Path(self.source)) if isinstance(self.source, str | PathLike) else self.source

    def grey(self) -> Pixels:
        grey = decode(self.content(), self.page)
        return grey if self.box is None else Box.parse(self.box).cut(grey)
