"""Users' CSV files as spreadsheets really save them: any separator or letter case, empty rows, a title on top."""

import csv
import re
from collections.abc import Iterator
from itertools import chain
from typing import NamedTuple, TextIO

from inkproof.errors import InputError

_HEADER_WITHIN_ROWS = 50
_END = "\x1e"  # a line of our own after the last: only an unclosed quote can swallow it


class Row(NamedTuple):
    line: int
    titles: list[str]  # the header as it was typed
    names: list[str]  # the header in our spelling
    cells: list[str]  # at least one for each column

    @property
    def overflows(self) -> bool:
        return any(self.cells[len(self.names) :])

    def by_name(self) -> dict[str, str]:
        return dict(zip(self.names, self.cells, strict=False))


def rows(file: TextIO, synonyms: dict[str, str], required: set[str], where: str) -> Iterator[Row]:
    """Each filled row under the header. The separator is the one that reveals a header; without one, no rows."""
    for separator in ",;\t|":
        file.seek(0)
        reader = csv.reader(chain(file, [_END]), delimiter=separator, skipinitialspace=True)
        titles: list[str] = []
        header: list[str] = []
        line = 0
        try:
            for record in reader:
                if record == [_END]:
                    break
                if header and record and record[-1].endswith(_END):
                    raise InputError(f"{where}, line {line + 1}: a quote is never closed")
                line, cells = reader.line_num, [cell.strip() for cell in record]
                names = [synonyms.get(key, key) for key in (re.sub(r"[\s_-]", "", c.casefold()) for c in cells)]
                if required <= set(names):
                    titles, header = cells, _checked(names, set(synonyms.values()), where)
                elif header and any(cells):
                    yield Row(line, titles, header, cells + [""] * (len(header) - len(cells)))
                elif not header and line > _HEADER_WITHIN_ROWS:
                    break
        except csv.Error as error:
            if header:
                raise InputError(f"{where}, line {line + 1}: {error}") from error
        if header:
            return


def _checked(header: list[str], known: set[str], where: str) -> list[str]:
    for name in header:
        if name in known and header.count(name) > 1:
            raise InputError(f"{where}: two columns could hold the {name}; remove or rename one")
    return header
