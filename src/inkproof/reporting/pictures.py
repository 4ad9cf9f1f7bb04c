"""Figures as pictures that a page can hold."""

import base64
import io
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass

import matplotlib
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from PIL import Image


@dataclass
class Picture:
    """An image that is embedded in a page, with its title."""

    title: str
    source: str = ""  # a data URI


def of_image(title: str, image: Image.Image) -> Picture:
    """Embed a PIL image."""
    image.save(file := io.BytesIO(), "PNG")
    return Picture(title, _data_uri("image/png", file))


@contextmanager
def chart(picture: Picture, across: str, up: str) -> Iterator[Axes]:
    """Yield axes to draw on, and then embed the chart in the picture."""
    axes = (figure := Figure((4.6, 3.6), layout="constrained")).subplots()
    axes.set(xlabel=across, ylabel=up)
    axes.grid(alpha=0.25)
    yield axes
    axes.legend()
    # Without a date or random ids, the same figures give the same file.
    with matplotlib.rc_context({"svg.hashsalt": "inkproof", "svg.fonttype": "none"}):
        figure.savefig(file := io.BytesIO(), format="svg", metadata={"Date": None})
    picture.source = _data_uri("image/svg+xml", file)


def _data_uri(kind: str, file: io.BytesIO) -> str:
    return f"data:{kind};base64,{base64.b64encode(file.getvalue()).decode()}"
