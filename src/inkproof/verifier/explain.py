"""A picture of a verdict."""

from __future__ import annotations

import textwrap
from typing import TYPE_CHECKING

from PIL import Image, ImageDraw, ImageFont, ImageOps

from inkproof.evaluation.heat import PANEL, coloured, heat_maps
from inkproof.verifier.references import Named, References

if TYPE_CHECKING:
    from inkproof.verifier.verifier import Verifier

GAP, LINE = 16, 22
COLUMNS = ("as given", "what preprocessing kept", "blue raises the score, red lowers it")


def explanation(verifier: Verifier, query: Named, references: References) -> Image.Image:
    verdict, distinct = verifier.verify(query.scan, references), verifier.distinct(references)
    nearest, _ = distinct[verifier.scores([sample for _, sample in distinct], [verifier.sample(query)]).argmax()]
    inks = [verifier.preprocess(image.scan) for image in (nearest, query)]
    heats = heat_maps(verifier.model.network, *inks)

    caption = textwrap.wrap(f"{verdict.decision}, score {verdict.score:.4f}: {verdict.reason}", 150)
    top = 2 * GAP + LINE * len(caption)
    picture = Image.new("RGB", (3 * (PANEL[0] + GAP) + GAP, top + 2 * (PANEL[1] + LINE + GAP)), "#eeeeee")
    pen, font = ImageDraw.Draw(picture), ImageFont.load_default(16)
    pen.multiline_text((GAP, GAP), "\n".join(caption), "black", font)
    roles = ("reference" if len(distinct) == 1 else f"nearest of {len(distinct)} references", "query")
    for row, (role, image, ink, heat) in enumerate(zip(roles, (nearest, query), inks, heats, strict=True)):
        given = ImageOps.pad(Image.fromarray(image.scan.grey()), PANEL, color=200)
        panels = given, Image.fromarray(255 - ink).resize(PANEL), coloured(ink, heat)
        for column, (title, panel) in enumerate(zip(COLUMNS, panels, strict=True)):
            x, y = GAP + column * (PANEL[0] + GAP), top + row * (PANEL[1] + LINE + GAP)
            pen.text((x, y), f"{role}, {title}" if column == 0 else title, "black", font)
            picture.paste(panel, (x, y + LINE))
    return picture
