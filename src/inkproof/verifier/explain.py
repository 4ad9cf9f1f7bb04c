"""A picture of a verdict."""

import textwrap
from typing import NamedTuple

from PIL import Image, ImageDraw, ImageFont, ImageOps

from inkproof.imaging.decode import Pixels
from inkproof.models.base import SignatureModel
from inkproof.verifier.encodings import Candidate
from inkproof.verifier.occlusion import PANEL, coloured, occlusion_maps
from inkproof.verifier.references import Named
from inkproof.verifier.verdict import Verdict

GAP, LINE = 16, 22
COLUMNS = ("as given", "what preprocessing kept", "blue raises the score, red lowers it")


class Shown(NamedTuple):
    """One side of the pair that is explained."""

    image: Named
    found: Candidate
    ink: Pixels  # the network's input


def explanation(network: SignatureModel, verdict: Verdict, reference: Shown, query: Shown) -> Image.Image:
    """Draw both sides as given, as preprocessed, and with the parts that drove their score."""
    heats = occlusion_maps(network, reference.ink, query.ink)
    caption = textwrap.wrap(f"{verdict.decision}, score {verdict.score:.4f}: {verdict.reason}", 150)
    top = 2 * GAP + LINE * len(caption)
    picture = Image.new("RGB", (3 * (PANEL[0] + GAP) + GAP, top + 2 * (PANEL[1] + LINE + GAP)), "#eeeeee")
    pen, font = ImageDraw.Draw(picture), ImageFont.load_default(16)
    pen.multiline_text((GAP, GAP), "\n".join(caption), "black", font)
    roles = ("reference" if verdict.references == 1 else f"nearest of {verdict.references} references", "query")
    for row, (role, (image, found, ink), heat) in enumerate(zip(roles, (reference, query), heats, strict=True)):
        panels = _as_given(image, found), Image.fromarray(255 - ink).resize(PANEL), coloured(ink, heat)
        for column, (title, panel) in enumerate(zip(COLUMNS, panels, strict=True)):
            x, y = GAP + column * (PANEL[0] + GAP), top + row * (PANEL[1] + LINE + GAP)
            pen.text((x, y), f"{role}, {title}" if column == 0 else title, "black", font)
            picture.paste(panel, (x, y + LINE))
    return picture


def _as_given(image: Named, found: Candidate) -> Image.Image:
    """Return the scan, with a frame around the signature that was judged."""
    grey, searched = image.scan.read()
    small = ImageOps.contain(Image.fromarray(grey), PANEL, Image.Resampling.LANCZOS).convert("RGB")
    left, top, width, height = found.box
    left, top, zoom = left - int(searched.left), top - int(searched.top), small.width / searched.width
    ImageDraw.Draw(small).rectangle(
        [zoom * side for side in (left, top, left + width, top + height)], None, "#0a8f3c", 2
    )
    return ImageOps.pad(small, PANEL, color="#c8c8c8")
