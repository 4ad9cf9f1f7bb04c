"""A request's rows and their answers. A row holds images, and no text in it is ever taken for a path."""

import base64
from collections.abc import Callable, Iterable
from contextlib import suppress
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from inkproof.data.columns import BOX_SIDES, PLACE, box_text, check_titles, named, plain
from inkproof.errors import InputError, Unreadable
from inkproof.imaging.decode import without_data_url
from inkproof.imaging.scan import Scan
from inkproof.serving.columns import OUTPUTS
from inkproof.verifier.verdict import Verdict
from inkproof.verifier.verifier import Verifier

Row = dict[Any, Any]
Recorder = Callable[[bytes, list[bytes], Verdict | InputError], None]  # it gets a row's query and references
_KEYS = {"reference": "reference", "references": "reference", "query": "query"} | PLACE


def answers(
    verifier: Verifier, rows: Iterable[Row], rates: dict[str, Any], record: Recorder = lambda *_: None
) -> list[Row]:
    """Judge each row. What a failed row lacks is None, and the caller's own keys come back."""
    with replace(verifier, **rates).caching() as tuned:
        return [_own_keys(row) | dict.fromkeys(OUTPUTS) | _answer(tuned, row, record) for row in rows]


def _own_keys(row: Row) -> Row:
    return {key: value for key, value in row.items() if plain(str(key)) not in _KEYS}


def _answer(verifier: Verifier, row: Row, record: Recorder) -> Row:
    always = {"threshold": verifier.model.card.thresholds.equal_error, "model": verifier.identity, "error": ""}
    query, references = b"", []
    try:
        check_titles(keys := list(map(str, row)), _KEYS)
        row = dict(zip(named(keys, _KEYS), row.values(), strict=True))
        box = box_text({name: _text(row[name]) for name in ("box", *BOX_SIDES) if name in row})
        query, given = file_from(row.get("query"), "query"), row.get("reference", "")
        is_many = isinstance(given, list | tuple | np.ndarray)
        references = [file_from(one, "reference") for one in (given if is_many else [given])]
        verdict = verifier.verify(
            Scan.from_cells(query, box, _text(row.get("page"))), references if is_many else references[0]
        )
    except InputError as error:
        record(query, references, error)
        return always | {"error": str(error), "code": error.code}
    record(query, references, verdict)
    thresholds = {f"{name}_threshold": value for name, value in (verdict.thresholds or {}).items()}
    return always | {name: value for name, value in vars(verdict).items() if name in OUTPUTS} | thresholds


def file_from(cell: object, side: str) -> bytes:
    """Return a cell's file, which is bytes from Python, and base64 or a data URL from JSON."""
    if isinstance(cell, bytes | bytearray):
        return bytes(cell)
    with suppress(ValueError):
        if isinstance(cell, str) and cell.startswith("data:"):
            return without_data_url(cell.encode())
        if isinstance(cell, str):
            return base64.b64decode("".join(cell.split()), validate=True)
    raise Unreadable(f"{side}: not one image file in base64")


def _text(cell: object) -> str:
    if isinstance(cell, list | tuple | np.ndarray):
        return ",".join(map(str, cell))
    return "" if cell is None or cell is pd.NA or cell != cell else str(cell)
