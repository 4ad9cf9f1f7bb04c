"""Build the page on which a person decides the doubtful rows of a file of scores."""

import base64
import io
import json
import re
from functools import lru_cache, partial
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from PIL import Image, ImageDraw, ImageOps

from inkproof.calibration.decision import REVIEW
from inkproof.cores import on_all_cores
from inkproof.data import spreadsheets
from inkproof.data.tables import restored
from inkproof.errors import InputError
from inkproof.files import digest
from inkproof.imaging.copies import overlay
from inkproof.imaging.decode import Pixels
from inkproof.imaging.ink import normalised
from inkproof.imaging.scan import Box, Scan
from inkproof.imaging.signatures import Signature, find_signatures
from inkproof.imaging.thumbnails import shape_vectors, thumbnail
from inkproof.verifier.batch import COLUMNS, path_in, reference_cells
from inkproof.verifier.enrolment import holds_an_enrolment
from inkproof.verifier.references import flattened

MAX_ROWS = 5000
SHOWN_REFERENCES = 6
# The largest size of each kind of picture.
DOCUMENT, ENLARGED, REFERENCE = (900, 700), (720, 320), (360, 160)
_WRITER = dict.fromkeys(["writer", "writerid", "signer", "signerid"], "writer")


class _Reference(NamedTuple):
    cell: str  # of the table, which names its owner
    picture: str
    ink: Pixels


def review_page(scores: Path, root: Path) -> tuple[str, int]:
    """Return the page and its number of rows. The table's relative paths start from `root`."""
    with scores.open(encoding="utf-8-sig", errors="replace") as file:
        columns = COLUMNS | _WRITER | {"foundbox": "foundbox"}
        rows = list(spreadsheets.rows(file, columns, {"query", "decision", "foundbox"}, str(scores)))
    if not rows:
        raise InputError(f"{scores} has no rows from `inkproof score`")
    if len(rows := [row for row in rows if row.by_name()["decision"] == REVIEW]) > MAX_ROWS:
        raise InputError(f"{scores} has more than {MAX_ROWS:,} rows to review: divide it")
    references = lru_cache(256)(partial(_references, root))

    def case(row: spreadsheets.Row) -> dict[str, Any]:
        try:
            cells = {name: restored(cell) for name, cell in row.by_name().items()}
            shown = [each for cell in reference_cells(cells) for each in references(cell)]
            return {"line": row.line} | _case(cells, shown, root)
        except InputError as error:
            raise error.about(f"{scores}, line {row.line}") from error

    cases = list(on_all_cores(case, rows, "review", threads=True))
    pictures = [each.pop("pictures") for each in cases]
    # Each row's pictures are a block of their own, which the page parses only when it shows that row.
    blocks = [_json_block("cases", {"key": digest(cases)[:16], "cases": cases})]
    blocks += [_json_block(f"pictures-{number}", each) for number, each in enumerate(pictures)]
    template = Path(__file__).with_suffix(".html").read_text(encoding="utf-8")
    return template.replace("<!-- data -->", "\n".join(blocks)), len(cases)


def _case(cells: dict[str, str], references: list[_Reference], root: Path) -> dict[str, Any]:
    path = path_in(root, cells["query"]).resolve()
    grey, _ = Scan.from_cells(path, "", cells.get("page", "")).read()
    box = Box.parse(cells["foundbox"]).in_pixels(grey.shape)
    ink = _ink(find_signatures(grey[box.padded(0.1 * box.height, grey.shape).slices])[0])
    own, *others = shape_vectors([thumbnail(each) for each in (ink, *(each.ink for each in references))])
    references = [references[at] for at in np.argsort([-float(own @ other) for other in others])]

    document = ImageOps.contain(Image.fromarray(grey), np.minimum(DOCUMENT, grey.shape[::-1]).tolist()).convert("RGB")
    corners = np.array([box.left, box.top, box.left + box.width, box.top + box.height]) * document.width / grey.shape[1]
    ImageDraw.Draw(document).rectangle(corners.tolist(), None, "#0a8f3c", 3)
    return {
        "path": str(path),
        "writer": cells.get("writer") or _writer_of(path_in(root, references[0].cell)),
        "box": cells["foundbox"],
        "page": cells.get("page", ""),
        "reason": cells.get("reason", ""),
        "score": re.sub(r"(\d{4})\d+", r"\1", cells.get("score", "")),
        "pictures": {
            "document": _data_url(document),
            "query": _data_url(ImageOps.contain(Image.fromarray(grey[box.slices]), ENLARGED)),
            "difference": _data_url(Image.fromarray(overlay(references[0].ink, ink))),
            "references": [each.picture for each in references[:SHOWN_REFERENCES]],
        },
    }


def _references(root: Path, cell: str) -> list[_Reference]:
    found = []
    for image in flattened(path_in(root, cell), model=""):
        grey, searched = image.scan.read()
        for signature in find_signatures(grey):
            crop = Image.fromarray(grey[Box(*signature.outline(searched)).slices])
            found.append(_Reference(cell, _data_url(ImageOps.contain(crop, REFERENCE)), _ink(signature)))
    return found


def _writer_of(reference: Path) -> str:
    """Return whose references these are, from the name of their enrolment or folder."""
    if holds_an_enrolment(reference):
        return reference.name.removesuffix(".enrolment")
    if reference.is_dir():
        is_label = re.fullmatch("genuine|real|ref(erence)?s?", reference.name.lower())
        return reference.parent.name if is_label else reference.name
    raise InputError(f"the image {reference.name} does not say whose it is: add a column `writer`")


def _ink(signature: Signature) -> Pixels:
    return normalised(signature.dark, signature.mask, even_tone=True)


def _data_url(image: Image.Image) -> str:
    image.save(file := io.BytesIO(), "WEBP", quality=70, method=1)
    return f"data:image/webp;base64,{base64.b64encode(file.getvalue()).decode()}"


def _json_block(name: str, value: object) -> str:
    text = json.dumps(value).replace("<", "\\u003c")  # so that users' text cannot end the block
    return f'<script type="application/json" id="{name}">{text}</script>'
