"""A user's CSV manifest, as spreadsheets really save it."""

import csv
import io
import posixpath
import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterator

from inkproof.data.labels import hints_at_forgery, label_of
from inkproof.data.manifest import FORGED, GENUINE, Entry
from inkproof.data.source import Source, normalised
from inkproof.errors import InputError

LISTING_SUFFIXES = {".csv", ".tsv"}
_COLUMNS = {
    **dict.fromkeys(["path", "file", "filename", "filepath", "image", "imagepath"], "path"),
    **dict.fromkeys(["writer", "writerid", "signer", "signerid"], "writer"),
    "label": "label",
    "person": "person",
    "forgerykind": "forgery_kind",
}
_HEADER_WITHIN_ROWS = 50


def read_listing(source: Source, name: str) -> list[Entry] | None:
    """The images that the file lists, or None if it has no `path` and `writer` columns."""
    where = source.location / name
    data = source.read(name)
    rows = list(_rows(data.decode("utf-8-sig", errors="replace"), str(where)))
    if not rows:
        return None
    _check_no_unread_labels([row for _, row in rows], str(where))

    by_folded_path = defaultdict(list)
    for path in source.files:
        by_folded_path[path.casefold()].append(path)

    def locate(cell: str) -> str:
        path = posixpath.normpath(posixpath.join(posixpath.dirname(name), normalised(cell)))
        path = path.removeprefix(normalised(str(source.location.absolute())) + "/")
        matches = [path] if path in source.files else by_folded_path[path.casefold()]
        if len(matches) != 1:
            raise InputError(f"{cell!r} is not a file in {source.location}")
        return matches[0]

    entries = []
    for line, row in rows:
        try:
            if any("\ufffd" in cell for column, cell in row.items() if column in _COLUMNS.values()):
                raise InputError("the text is not UTF-8; save the file as CSV UTF-8")
            if empty := [column for column in ("path", "writer", "label") if row.get(column) == ""]:
                raise InputError(f"the {empty[0]} is empty")
            label = label_of(row.get("label", GENUINE))
            if label is None:
                raise InputError(f"the label {row['label']!r} is unclear: write genuine or forged")
            if "label" not in row and hints_at_forgery(row["path"], row["writer"]):
                raise InputError(f"{row['path']!r} is named like a forgery, but there is no label column")
            person, kind = row.get("person", ""), row.get("forgery_kind", "").lower()
            entries.append(Entry.of(locate(row["path"]), row["writer"], label, person, kind))
        except InputError as error:
            raise InputError(f"{where}, line {line}: {error}") from error
    return list(dict.fromkeys(entries))


def _rows(text: str, where: str) -> Iterator[tuple[int, dict[str, str]]]:
    """Each filled row under the header, with its line number. The separator is the one that reveals a header."""
    for separator in ",;\t|":
        reader = csv.reader(io.StringIO(text, newline=None), delimiter=separator, skipinitialspace=True)
        header: list[str] = []
        try:
            for record in reader:
                cells = [unicodedata.normalize("NFC", cell).strip() for cell in record]
                names = [_COLUMNS.get(key, key) for key in (re.sub(r"[\s_-]", "", c.casefold()) for c in cells)]
                if {"path", "writer"} <= set(names):
                    header = _checked(names, where)
                elif header and any(cells):
                    if any(cells[len(header) :]):
                        raise InputError(f"{where}, line {reader.line_num}: more cells than the header has columns")
                    yield reader.line_num, dict(zip(header, cells + [""] * len(header), strict=False))
                elif not header and reader.line_num > _HEADER_WITHIN_ROWS:
                    break
        except csv.Error as error:
            if header:
                raise InputError(f"{where}, line {reader.line_num}: {error}") from error
        if header:
            return


def _checked(header: list[str], where: str) -> list[str]:
    for name in header:
        if name in _COLUMNS.values() and header.count(name) > 1:
            raise InputError(f"{where}: two columns could hold the {name}; remove or rename one")
    return header


def _check_no_unread_labels(rows: list[dict[str, str]], where: str) -> None:
    """Passing over a column of labels would file forgeries as genuine."""
    for column in [] if "label" in rows[0] else sorted(rows[0].keys() - {"path", "writer", "person"}):
        values = {row.get(column, "").casefold() for row in rows}
        is_flag = len(values) > 1 and values <= {"", "0", "1", "-1", "x", "y", "n", "yes", "no", "true", "false"}
        is_named_so = re.search("label|class|target|forg|genuine|fake|real|fraud|authentic", column)
        if is_flag or is_named_so or any(label_of(value) == FORGED for value in values):
            raise InputError(f"{where}: the column {column!r} may hold labels; add `label`, with genuine or forged")
