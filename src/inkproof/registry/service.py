"""The verifier as an MLflow model. A request holds images, and no text in it is ever taken for a path."""

import base64
from contextlib import suppress
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
from mlflow.pyfunc.model import PythonModel, PythonModelContext

from inkproof.errors import InputError
from inkproof.imaging.scan import Box, Scan, parse_page
from inkproof.registry.signature import OUTPUTS
from inkproof.verifier.verifier import Verifier


class Service(PythonModel):
    def load_context(self, context: PythonModelContext) -> None:
        self.verifier = Verifier.load(context.artifacts["model"])

    def predict(self, context: Any, model_input: pd.DataFrame, params: Any = None) -> pd.DataFrame:
        with replace(self.verifier, **(params or {})).remembering() as verifier:
            rows = [_answer(verifier, row) for row in model_input.to_dict("records")]
        # Objects, so that what a failed row lacks is null in JSON, and not NaN.
        return pd.DataFrame(
            [[row.get(name) for name in OUTPUTS] for row in rows], model_input.index, list(OUTPUTS), object
        )


def _answer(verifier: Verifier, row: dict[Any, Any]) -> dict[str, Any]:
    always = {"threshold": verifier.model.card.thresholds.equal_error, "model": verifier.identity, "error": ""}
    try:
        box, page, given = _text(row.get("box")), _text(row.get("page")), row["reference"]
        query = Scan(_file(row["query"], "query"), Box.parse(box) if box else None, parse_page(page) if page else None)
        is_many = isinstance(given, list | tuple | np.ndarray)
        verdict = verifier.verify(
            query, [_file(one, "reference") for one in given] if is_many else _file(given, "reference")
        )
    except InputError as error:
        return always | {"error": str(error)}
    thresholds = {f"{name}_threshold": value for name, value in (verdict.thresholds or {}).items()}
    return always | vars(verdict) | thresholds


def _file(cell: object, side: str) -> bytes:
    """Bytes from Python, base64 from JSON."""
    if isinstance(cell, bytes | bytearray):
        return bytes(cell)
    with suppress(ValueError):
        if isinstance(cell, str):
            return base64.b64decode("".join(cell.split()), validate=True)
    raise InputError(f"{side}: not one image file in base64")


def _text(cell: object) -> str:
    if isinstance(cell, list | tuple | np.ndarray):
        return ",".join(map(str, cell))
    return "" if cell is None or cell is pd.NA or cell != cell else str(cell)
