"""A picture of a verdict. The heat map is measured, not inferred: each part is erased in turn and the pair rescored."""

from __future__ import annotations

import textwrap
from typing import TYPE_CHECKING

import cv2
import numpy as np
from PIL import Image, ImageDraw, ImageFont, ImageOps

from inkproof.evaluation.metrics import Scores, logit
from inkproof.imaging.decode import Pixels
from inkproof.models.base import SignatureModel
from inkproof.models.inference import compare_all, encode
from inkproof.verifier.references import Named, References

if TYPE_CHECKING:
    from inkproof.verifier.verifier import Verifier

GRID = (4, 8)
PANEL, GAP, LINE = (440, 220), 16, 22
FOR, AGAINST = (40, 110, 255), (255, 60, 30)
COLUMNS = ("as given", "what preprocessing kept", "blue raises the score, red lowers it")


def explanation(verifier: Verifier, query: Named, references: References) -> Image.Image:
    verdict, distinct = verifier.verify(query.scan, references), verifier.distinct(references)
    nearest, _ = distinct[verifier.scores([sample for _, sample in distinct], [verifier.sample(query)]).argmax()]
    inks = [verifier.preprocess(image.scan) for image in (nearest, query)]
    heats = heat_maps(verifier.model.network, *inks)
    strongest = max(abs(heat).max() for heat in heats) or 1

    caption = textwrap.wrap(f"{verdict.decision}, score {verdict.score:.4f}: {verdict.reason}", 150)
    top = 2 * GAP + LINE * len(caption)
    picture = Image.new("RGB", (3 * (PANEL[0] + GAP) + GAP, top + 2 * (PANEL[1] + LINE + GAP)), "#eeeeee")
    pen, font = ImageDraw.Draw(picture), ImageFont.load_default(16)
    pen.multiline_text((GAP, GAP), "\n".join(caption), "black", font)
    roles = ("reference" if len(distinct) == 1 else f"nearest of {len(distinct)} references", "query")
    for row, (role, image, ink, heat) in enumerate(zip(roles, (nearest, query), inks, heats, strict=True)):
        given = ImageOps.pad(Image.fromarray(image.scan.grey()), PANEL, color=200)
        panels = given, Image.fromarray(255 - ink).resize(PANEL), _coloured(ink, heat / strongest)
        for column, (title, panel) in enumerate(zip(COLUMNS, panels, strict=True)):
            x, y = GAP + column * (PANEL[0] + GAP), top + row * (PANEL[1] + LINE + GAP)
            pen.text((x, y), f"{role}, {title}" if column == 0 else title, "black", font)
            picture.paste(panel, (x, y + LINE))
    return picture


def heat_maps(network: SignatureModel, reference: Pixels, query: Pixels) -> tuple[Scores, Scores]:
    """For each image and each cell of GRID, how far the pair's logit falls when the ink around that cell is erased."""
    references, queries = (encode(network, _with_each_part_erased(ink)) for ink in (reference, query))
    first, second = (
        logit(compare_all(network, *sides)).ravel() for sides in ((references, queries[:1]), (references[:1], queries))
    )
    return (first[0] - first[1:]).reshape(GRID), (second[0] - second[1:]).reshape(GRID)


def _with_each_part_erased(ink: Pixels) -> Pixels:
    """The whole image comes first. The eraser's edge is soft, since a hard one would add strokes' ends."""
    down, across = (
        np.exp(-((np.linspace(0, cells, size) - np.arange(cells)[:, None] - 0.5) ** 4) / 0.15)
        for cells, size in zip(GRID, ink.shape, strict=True)
    )
    erasers = np.einsum("ay,bx->abyx", down, across).reshape(-1, *ink.shape)
    return np.concatenate([ink[None], np.rint(ink * (1 - erasers)).astype(np.uint8)])


def _coloured(ink: Pixels, heat: Scores) -> Image.Image:
    smooth = cv2.resize(heat, PANEL, interpolation=cv2.INTER_CUBIC).clip(-1, 1)[..., None]
    paper = 255 + 0.8 * abs(smooth) * (np.where(smooth > 0, FOR, AGAINST) - 255)
    return Image.fromarray((paper * (1 - cv2.resize(ink, PANEL)[..., None] / 255)).astype(np.uint8))
