"""A request's rows and their answers. A row holds images, and no text in it is ever taken for a path."""

import base64
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from inkproof.errors import InputError, Unreadable
from inkproof.imaging.decode import without_data_url
from inkproof.imaging.scan import Scan
from inkproof.verifier.columns import OUTPUTS
from inkproof.verifier.verifier import Verifier

Row = dict[Any, Any]


def answers(verifier: Verifier, rows: Iterable[Row], rates: dict[str, Any]) -> list[Row]:
    """What a failed row lacks is None."""
    with replace(verifier, **rates).remembering() as tuned:
        return [{name: answer.get(name) for name in OUTPUTS} for answer in (_answer(tuned, row) for row in rows)]


def _answer(verifier: Verifier, row: Row) -> Row:
    always = {"threshold": verifier.model.card.thresholds.equal_error, "model": verifier.identity, "error": ""}
    try:
        query = Scan.from_cells(_file(row.get("query"), "query"), _text(row.get("box")), _text(row.get("page")))
        given = row.get("reference", "")
        is_many = isinstance(given, list | tuple | np.ndarray)
        verdict = verifier.verify(
            query, [_file(one, "reference") for one in given] if is_many else _file(given, "reference")
        )
    except InputError as error:
        return always | {"error": str(error), "code": error.code}
    thresholds = {f"{name}_threshold": value for name, value in (verdict.thresholds or {}).items()}
    return always | vars(verdict) | thresholds


def _file(cell: object, side: str) -> bytes:
    """Bytes from Python, base64 or a data URL from JSON."""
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
