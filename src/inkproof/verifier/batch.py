"""Verify each row of a CSV file, streaming."""

import codecs
import csv
from collections import Counter
from collections.abc import Iterator
from functools import lru_cache
from pathlib import Path

from tqdm import tqdm

from inkproof.data import spreadsheets
from inkproof.data.columns import PLACE, box_text
from inkproof.data.tables import inert
from inkproof.errors import InputError
from inkproof.files import read_limited, replacing
from inkproof.imaging.scan import Scan
from inkproof.verifier.encodings import Candidate
from inkproof.verifier.references import MAX_REFERENCES, named
from inkproof.verifier.signer import Signer
from inkproof.verifier.verdict import Verdict
from inkproof.verifier.verifier import Verifier

ADDED = ["score", "decision", "reason", "model", "error", "code", "found_box"]  # `box` is an input
RECENT_SIGNERS, RECENT_QUERIES = 2048, 256
_MORE_REFERENCES = {
    f"{word}{n}": f"reference{n}" for word in ("reference", "ref") for n in range(2, MAX_REFERENCES + 1)
}
_COLUMNS = dict.fromkeys(["reference", "references", "reference1", "ref1"], "reference") | _MORE_REFERENCES
_COLUMNS |= {"query": "query"} | PLACE


def score_csv(verifier: Verifier, pairs: Path, out: Path) -> Counter[str]:
    """Judge each row of a table, write the verdicts, and return how many rows had each decision or an `error`."""
    titles, total = _survey(pairs)
    counts: Counter[str] = Counter()
    with pairs.open("rb") as given:  # Excel marks its UTF-8 files, and misreads one without the mark
        encoding = "utf-8-sig" if given.read(3) == codecs.BOM_UTF8 else "utf-8"
    with (
        verifier.caching() as caching,
        replacing(out) as partial,
        partial.open("w", encoding=encoding, newline="") as file,
    ):
        judge, table = _Judge(caching, pairs.parent), csv.writer(file, lineterminator="\n")
        table.writerow([*(inert(f"input_{t}" if t.casefold() in ADDED else t) for t in titles), *ADDED])
        for row in tqdm(_rows(pairs), "score", total, unit="row", disable=None):
            try:
                verdict = judge(row)
                result = [repr(verdict.score), verdict.decision, verdict.reason, verdict.model, ""]
                result += [verdict.code, ",".join(map(str, verdict.box))]
            except InputError as error:
                result = ["", "", "", verifier.identity, str(error), error.code, ""]
            counts[result[1] or "error"] += 1
            table.writerow(map(inert, row.cells[: len(titles)] + result))
    return counts


def _survey(pairs: Path) -> tuple[list[str], int]:
    """Read it through once, so that a fault of the whole file shows before any work."""
    first, total = None, 0
    for row in _rows(pairs):
        first, total = first or row, total + 1
        if row.names != first.names:
            raise InputError(f"{pairs}, line {row.line}: the columns change; keep one header")
    if first is None:
        raise InputError(f"{pairs} has no rows under a header with the columns `reference` and `query`")
    return first.titles, total


def _rows(pairs: Path) -> Iterator[spreadsheets.Row]:
    header = _COLUMNS, {"reference", "query"}, str(pairs)
    if pairs.suffix.lower() in spreadsheets.WORKBOOK_SUFFIXES:
        yield from spreadsheets.workbook_rows(read_limited(pairs), *header)
        return
    try:
        with pairs.open(encoding="utf-8-sig") as file:
            yield from spreadsheets.rows(file, *header)
    except UnicodeDecodeError as error:
        raise InputError(f"{pairs}: the text is not UTF-8; save the file as CSV UTF-8") from error


class _Judge:
    """The verifier's memory saves encoding a file again; these caches save reading the recent ones."""

    def __init__(self, verifier: Verifier, folder: Path) -> None:
        self.verifier, self.folder = verifier, folder
        self.signer, self.query = lru_cache(RECENT_SIGNERS)(self._signer), lru_cache(RECENT_QUERIES)(self._query)

    def __call__(self, row: spreadsheets.Row) -> Verdict:
        cells = row.by_name()
        if row.overflows:
            raise InputError(
                f"line {row.line} has more cells than the header has columns: {row.cells[len(row.names) :]}"
            )
        if empty := [column for column in ("reference", "query") if not cells[column]]:
            raise InputError(f"line {row.line}: the {empty[0]} is empty")
        further = [cell for name, cell in cells.items() if cell and name in _MORE_REFERENCES]
        signer = self.signer(cells["reference"], *further)
        return self.verifier.judge(self.query(cells["query"], box_text(cells), cells.get("page", "")), signer)

    def _signer(self, *cells: str) -> Signer:
        return self.verifier.signer([self._path(cell) for cell in cells])

    def _query(self, cell: str, box: str, page: str) -> list[Candidate]:
        return self.verifier.candidates(named(Scan.from_cells(self._path(cell), box, page), "query"))

    def _path(self, cell: str) -> Path:
        return self.folder / cell.replace("\\", "/")
