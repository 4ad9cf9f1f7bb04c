"""Verify each row of a CSV file, streaming."""

import codecs
import csv
from collections import Counter
from collections.abc import Iterator
from functools import lru_cache, partial
from pathlib import Path
from typing import Any

from inkproof.cores import on_all_cores
from inkproof.data import spreadsheets
from inkproof.data.columns import PLACE, box_text, plain
from inkproof.data.tables import inert
from inkproof.errors import InputError
from inkproof.files import read_limited, replacing
from inkproof.imaging.scan import Scan
from inkproof.verifier.accounts import MAX_SIGNATORIES, Account
from inkproof.verifier.encodings import Candidate
from inkproof.verifier.references import MAX_REFERENCES, named
from inkproof.verifier.signer import Signer
from inkproof.verifier.verdict import Verdict
from inkproof.verifier.verifier import Verifier

ADDED = ["score", "decision", "reason", "model", "error", "code", "found_box", "matched"]  # `box` is an input
RECENT_SIGNERS, RECENT_QUERIES = 2048, 256
_MORE_REFERENCES = {
    f"{word}{n}": f"reference{n}" for word in ("reference", "ref") for n in range(2, MAX_REFERENCES + 1)
}
COLUMNS = dict.fromkeys(["reference", "references", "reference1", "ref1"], "reference") | _MORE_REFERENCES
_SIGNATORIES = {f"signatory{n}": f"signatory{n}" for n in range(2, MAX_SIGNATORIES + 1)}
COLUMNS |= (
    dict.fromkeys(["signatory", "signatory1"], "reference")
    | _SIGNATORIES
    | {"query": "query", "require": "require"}
    | PLACE
)


def score_csv(verifier: Verifier, pairs: Path, out: Path) -> Counter[str]:
    """Judge each row of a table, write the verdicts, and return how many rows had each decision or an `error`."""
    titles, total = _survey(pairs)
    counts: Counter[str] = Counter()
    with pairs.open("rb") as given:  # Excel marks its UTF-8 files, and misreads one without the mark
        encoding = "utf-8-sig" if given.read(3) == codecs.BOM_UTF8 else "utf-8"
    with (
        verifier.caching() as caching,
        replacing(out) as partial_file,
        partial_file.open("w", encoding=encoding, newline="") as file,
    ):
        judge, table = _Judge(caching, pairs.parent), csv.writer(file, lineterminator="\n")
        table.writerow([*(inert(f"input_{t}" if t.casefold() in ADDED else t) for t in titles), *ADDED])
        for cells in on_all_cores(judge.output_row, _rows(pairs), "score", threads=True, total=total):
            counts[cells[len(titles) + 1] or "error"] += 1
            table.writerow(map(inert, cells))
    return counts


def reference_cells(cells: dict[str, str]) -> list[str]:
    """Return a row's filled cells of references or signatories."""
    return [cell for name, cell in cells.items() if cell and name in {"reference", *_MORE_REFERENCES, *_SIGNATORIES}]


def path_in(folder: Path, cell: str) -> Path:
    """Return the path that a cell gives, which may have Windows's backslashes."""
    return folder / cell.replace("\\", "/")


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
    header = COLUMNS, {"reference", "query"}, str(pairs)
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

    def output_row(self, row: spreadsheets.Row) -> list[str]:
        """Return a row's own cells, followed by the `ADDED` ones."""
        try:
            verdict = self._verdict(row)
            result = [repr(verdict.score), verdict.decision, verdict.reason, verdict.model, ""]
            result += [verdict.code, ",".join(map(str, verdict.box)), "; ".join(verdict.matched)]
        except InputError as error:
            result = ["", "", "", self.verifier.identity, str(error), error.code, "", ""]
        return row.cells[: len(row.titles)] + result

    def _verdict(self, row: spreadsheets.Row) -> Verdict:
        cells = row.by_name()
        if row.overflows:
            raise InputError(
                f"line {row.line} has more cells than the header has columns: {row.cells[len(row.names) :]}"
            )
        if empty := [column for column in ("reference", "query") if not cells[column]]:
            raise InputError(f"line {row.line}: the {empty[0]} is empty")
        if plain(row.titles[row.names.index("reference")]).startswith("signatory") or _SIGNATORIES.keys() & cells:
            if any(cells.get(name) for name in _MORE_REFERENCES):
                raise InputError(f"line {row.line} has both further references and signatories")
            require: Any = cells.get("require", "").lower() or "any"
            account = Account({cell: cell for cell in reference_cells(cells)}, require)
            signers = {cell: self.signer(cell) for cell in account.signatories}
            judge = partial(self.verifier.judge_account, signers=signers, require=account.require)
        else:
            judge = partial(self.verifier.judge, signer=self.signer(*reference_cells(cells)))
        return judge(self.query(cells["query"], box_text(cells), cells.get("page", "")))

    def _signer(self, *cells: str) -> Signer:
        return self.verifier.signer([path_in(self.folder, cell) for cell in cells])

    def _query(self, cell: str, box: str, page: str) -> list[Candidate]:
        return self.verifier.candidates(named(Scan.from_cells(path_in(self.folder, cell), box, page), "query"))
