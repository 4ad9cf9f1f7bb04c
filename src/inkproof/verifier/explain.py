"""A picture of a verdict."""

import textwrap
from typing import TYPE_CHECKING

from PIL import Image, ImageDraw, ImageFont, ImageOps

from inkproof.evaluation.heat import PANEL, coloured, heat_maps
from inkproof.verifier.references import Named, References
from inkproof.verifier.samples import Candidate
from inkproof.verifier.verdict import Verdict

if TYPE_CHECKING:
    from inkproof.verifier.verifier import Verifier

GAP, LINE = 16, 22
COLUMNS = ("as given", "what preprocessing kept", "blue raises the score, red lowers it")


def explanation(verifier: Verifier, query: Named, references: References) -> Image.Image:
    candidates, distinct, signer = (
        verifier.candidates(query),
        verifier.distinct(references),
        verifier.signer(references),
    )
    best = verifier.best_of(candidates, signer)
    verdict = Verdict.of(best, len(candidates), signer, verifier.model.card, verifier.identity)
    nearest, _ = distinct[verifier.scores([sample for _, sample in distinct], [best.candidate.sample]).argmax()]
    judged = verifier.candidates(nearest)[0], best.candidate
    inks = [verifier.input_for(each.signature) for each in judged]
    heats = heat_maps(verifier.model.network, *inks)

    caption = textwrap.wrap(f"{verdict.decision}, score {verdict.score:.4f}: {verdict.reason}", 150)
    top = 2 * GAP + LINE * len(caption)
    picture = Image.new("RGB", (3 * (PANEL[0] + GAP) + GAP, top + 2 * (PANEL[1] + LINE + GAP)), "#eeeeee")
    pen, font = ImageDraw.Draw(picture), ImageFont.load_default(16)
    pen.multiline_text((GAP, GAP), "\n".join(caption), "black", font)
    roles = ("reference" if len(distinct) == 1 else f"nearest of {len(distinct)} references", "query")
    for row, (role, image, found, ink, heat) in enumerate(
        zip(roles, (nearest, query), judged, inks, heats, strict=True)
    ):
        panels = _as_given(image, found), Image.fromarray(255 - ink).resize(PANEL), coloured(ink, heat)
        for column, (title, panel) in enumerate(zip(COLUMNS, panels, strict=True)):
            x, y = GAP + column * (PANEL[0] + GAP), top + row * (PANEL[1] + LINE + GAP)
            pen.text((x, y), f"{role}, {title}" if column == 0 else title, "black", font)
            picture.paste(panel, (x, y + LINE))
    return picture


def _as_given(image: Named, found: Candidate) -> Image.Image:
    """The scan, with a frame around the signature that was judged."""
    grey, searched = image.scan.read()
    small = ImageOps.contain(Image.fromarray(grey), PANEL, Image.Resampling.LANCZOS).convert("RGB")
    left, top, width, height = found.box
    left, top, zoom = left - int(searched.left), top - int(searched.top), small.width / searched.width
    ImageDraw.Draw(small).rectangle(
        [zoom * side for side in (left, top, left + width, top + height)], None, "#0a8f3c", 2
    )
    return ImageOps.pad(small, PANEL, color="#c8c8c8")
