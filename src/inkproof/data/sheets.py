"""Users' CSV files as spreadsheets really save them: any separator or letter case, empty rows, a title on top."""

import csv
import re
from collections.abc import Iterator
from itertools import chain, islice
from typing import NamedTuple, TextIO

from inkproof.errors import InputError

_HEADER_WITHIN_LINES, _LONGEST_HEADER = 51, 100_000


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

    def names_of(record: list[str]) -> list[str]:
        return [synonyms.get(key, key) for key in (re.sub(r"[\s_-]", "", cell.casefold()) for cell in record)]

    def is_header(line: str, separator: str) -> bool:
        cells = next(csv.reader([line[:_LONGEST_HEADER]], delimiter=separator, skipinitialspace=True), [])
        return required <= set(names_of(cells))

    top = enumerate(islice(file, _HEADER_WITHIN_LINES))
    found = next(((at, line, each) for at, line in top for each in ",;\t|" if is_header(line, each)), None)
    if found is None:
        return
    above, first, separator = found
    # Strict, since a quote left open would swallow the rows below it without a word.
    reader, line = csv.reader(chain([first], file), delimiter=separator, skipinitialspace=True, strict=True), above
    try:
        for record in reader:
            line, cells = above + reader.line_num, [cell.strip() for cell in record]
            if required <= set(names := names_of(cells)):
                titles, header = cells, _checked(names, set(synonyms.values()), where)
            elif any(cells):
                yield Row(line, titles, header, cells + [""] * (len(header) - len(cells)))
    except csv.Error as error:
        raise InputError(f"{where}, line {line + 1}: {error}; is a quote left open?") from error


def _checked(header: list[str], known: set[str], where: str) -> list[str]:
    for name in header:
        if name in known and header.count(name) > 1:
            raise InputError(f"{where}: two columns could hold the {name}; remove or rename one")
    return header
