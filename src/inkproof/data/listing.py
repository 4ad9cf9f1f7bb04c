"""A user's CSV manifest."""

import io
import posixpath
import re
import unicodedata
from collections import defaultdict
from pathlib import Path

from inkproof.data import sheets
from inkproof.data.labels import hints_at_forgery, label_of
from inkproof.data.manifest import FORGED, GENUINE, Entry, Layout
from inkproof.data.source import Source, normalised
from inkproof.errors import InputError
from inkproof.imaging.scan import Scan

LISTING_SUFFIXES = {".csv", ".tsv"}
_COLUMNS = {
    **dict.fromkeys(["path", "file", "filename", "filepath", "image", "imagepath"], "path"),
    **dict.fromkeys(["writer", "writerid", "signer", "signerid"], "writer"),
    "label": "label",
    "person": "person",
    "box": "box",
    "page": "page",
    "forgerykind": "forgery_kind",
}


def listing_at(location: Path) -> str | None:
    """The manifest's name within its folder, if the location that a user gave is a manifest."""
    return normalised(location.name) if location.suffix.lower() in LISTING_SUFFIXES and location.is_file() else None


def read_listing(source: Source, name: str) -> Layout | None:
    """The images that the file lists, or None if it has no `path` and `writer` columns."""
    where = source.location / name
    text = io.StringIO(unicodedata.normalize("NFC", source.read(name).decode("utf-8-sig", "replace")), newline=None)
    rows = []
    for record in sheets.rows(text, _COLUMNS, {"path", "writer"}, str(where)):
        if record.overflows:
            raise InputError(f"{where}, line {record.line}: more cells than the header has columns")
        rows.append((record.line, record.by_name()))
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

    places: dict[Entry, list[Scan]] = defaultdict(list)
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
            entry = Entry.of(locate(row["path"]), row["writer"], label, person, kind)
            places[entry].append(Scan.from_cells(b"", row.get("box", ""), row.get("page", "")))
        except InputError as error:
            raise InputError(f"{where}, line {line}: {error}") from error
    return Layout("CSV manifest", list(places), places)


def _check_no_unread_labels(rows: list[dict[str, str]], where: str) -> None:
    """Passing over a column of labels would file forgeries as genuine."""
    for column in [] if "label" in rows[0] else sorted(rows[0].keys() - {"path", "writer", "person", "box", "page"}):
        values = {row.get(column, "").casefold() for row in rows}
        is_flag = len(values) > 1 and values <= {"", "0", "1", "-1", "x", "y", "n", "yes", "no", "true", "false"}
        is_named_so = re.search("label|class|target|forg|genuine|fake|real|fraud|authentic", column)
        if is_flag or is_named_so or any(label_of(value) == FORGED for value in values):
            raise InputError(f"{where}: the column {column!r} may hold labels; add `label`, with genuine or forged")
