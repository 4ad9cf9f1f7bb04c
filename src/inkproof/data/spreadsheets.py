"""Read users' tables as spreadsheets really save them: any separator or letter case, empty rows, a title on top."""

import csv
import io
from collections.abc import Iterable, Iterator, Mapping
from itertools import chain, islice
from typing import NamedTuple

from python_calamine import CalamineError, CalamineWorkbook

from inkproof.data.columns import check_titles, named
from inkproof.errors import InputError

WORKBOOK_SUFFIXES = {".xlsx", ".xlsm", ".xls", ".ods"}
EXACT_DIGITS = 15  # of a number in a spreadsheet
_HEADER_WITHIN_LINES, _LONGEST_HEADER = 51, 100_000


class Row(NamedTuple):
    """A row of a user's table, with its header."""

    line: int
    titles: list[str]  # the header as it was typed
    names: list[str]  # the header in our spelling
    cells: list[str]  # at least one for each column

    @property
    def overflows(self) -> bool:
        """Whether it has more filled cells than the header has columns."""
        return any(self.cells[len(self.names) :])

    def by_name(self) -> dict[str, str]:
        """Return the cells by our names for their columns."""
        return dict(zip(self.names, self.cells, strict=False))


def rows(lines: Iterable[str], synonyms: Mapping[str, str], required: set[str], where: str) -> Iterator[Row]:
    """Yield each filled row under the header. The separator is the one that reveals a header; without one, no rows."""

    def is_header(line: str, separator: str) -> bool:
        cells = next(csv.reader([line[:_LONGEST_HEADER]], delimiter=separator, skipinitialspace=True), [])
        return required <= set(named(cells, synonyms))

    top = enumerate(islice(lines := iter(lines), _HEADER_WITHIN_LINES))
    found = next(((at, line, each) for at, line in top for each in ",;\t|" if is_header(line, each)), None)
    if found is None:
        return
    above, first, separator = found
    # Strict, since a quote left open would swallow the rows below it without a word.
    reader, line = csv.reader(chain([first], lines), delimiter=separator, skipinitialspace=True, strict=True), above
    try:
        for record in reader:
            line, cells = above + reader.line_num, [cell.strip() for cell in record]
            if required <= set(names := named(cells, synonyms)):
                check_titles(cells, synonyms)
                titles, header = cells, names
            elif any(cells):
                yield Row(line, titles, header, cells + [""] * (len(header) - len(cells)))
    except csv.Error as error:
        raise InputError(f"{where}, line {line + 1}: {error}; is a quote left open?") from error
    except InputError as error:
        raise error.about(where) from error


def workbook_rows(data: bytes, synonyms: Mapping[str, str], required: set[str], where: str) -> list[Row]:
    """Return the rows of the one sheet that has the header."""
    texts = worksheets(data, where)
    found = {
        name: own for name, text in texts.items() if (own := list(rows(io.StringIO(text), synonyms, required, where)))
    }
    if len(found) > 1:
        raise InputError(f"{where}: the sheets {' and '.join(found)} could each be meant; keep one")
    return next(iter(found.values()), [])


def worksheets(data: bytes, where: str) -> dict[str, str]:
    """Return each sheet of a workbook as CSV text, by its name."""
    try:
        book = CalamineWorkbook.from_filelike(io.BytesIO(data))
        sheets = {
            name: book.get_sheet_by_name(name, load_merged_cells=False).to_python(skip_empty_area=False)
            for name in book.sheet_names
        }
    except CalamineError as error:
        raise InputError(f"{where} cannot be read as a spreadsheet: {error}") from error
    texts = {}
    for name, sheet in sheets.items():
        csv.writer(text := io.StringIO(), lineterminator="\n").writerows(map(_cell_text, row) for row in sheet)
        texts[name] = text.getvalue()
    return texts


def _cell_text(cell: object) -> str:
    """Return a cell as a saved CSV file would have it. A number that has lost digits keeps its exponent."""
    if isinstance(cell, float | int) and not isinstance(cell, bool) and float(cell).is_integer():
        return f"{cell:.0f}" if abs(cell) < 10**EXACT_DIGITS else f"{cell:E}"
    return str(cell)
