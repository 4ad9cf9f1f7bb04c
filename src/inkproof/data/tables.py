"""The CSV files that we write. A name stays text: `007` and `NA` in pandas, `=1+1` in a spreadsheet."""

import re
from collections import defaultdict
from pathlib import Path
from typing import BinaryIO

import pandas as pd

from inkproof.files import replacing

_FORMULA = re.compile(r"^(?!-[\d.,]+$)([-=+@'\t\r])")  # a negative number is none


def inert(text: str) -> str:
    """Put an apostrophe before text that a spreadsheet would run as a formula."""
    return _FORMULA.sub(r"'\1", text)


def restored(text: str) -> str:
    """Undo `inert`."""
    return text[1:] if text.startswith("'") and _FORMULA.match(text[1:]) else text


def table_bytes(table: pd.DataFrame) -> bytes:
    """Return a table as a CSV file whose text cannot run in a spreadsheet."""
    texts = [column for column in table if pd.api.types.is_string_dtype(table[column])]
    quoted = {str(column): table[column].str.replace(_FORMULA, r"'\1", regex=True) for column in texts}
    return table.assign(**quoted).to_csv(index=False, lineterminator="\n").encode()


def write_table(path: Path, table: pd.DataFrame) -> None:
    """Write `table_bytes` to a whole file, or none."""
    with replacing(path) as partial:
        partial.write_bytes(table_bytes(table))


def read_table(path: Path | BinaryIO, integers: tuple[str, ...] = ()) -> pd.DataFrame:
    """Read a file from `write_table`. Every column is text, apart from the named `integers`."""
    types = defaultdict(lambda: "str", dict.fromkeys(integers, "int64"))
    table = pd.read_csv(path, dtype=types, keep_default_na=False)
    return table.assign(**{name: table[name].str.removeprefix("'") for name in table.columns if name not in integers})
