"""Read a user's manifest, as a CSV file or a spreadsheet."""

import io
import posixpath
import re
import unicodedata
from collections import defaultdict
from pathlib import Path, PurePosixPath

from inkproof.config import FORGED, GENUINE
from inkproof.data import spreadsheets
from inkproof.data.columns import BOX_SIDES, PLACE, box_text
from inkproof.data.importers.source import Source, normalised
from inkproof.data.labels import forgery_kind, hints_at_forgery, label_of
from inkproof.data.manifest import Entry, Layout, tidied
from inkproof.data.tables import restored
from inkproof.errors import InputError
from inkproof.imaging.scan import Scan

MANIFEST_SUFFIXES = {".csv", ".tsv", ".txt", *spreadsheets.WORKBOOK_SUFFIXES}
MAX_CLASSES = 6  # a column with no more distinct values than this may hold labels
_COLUMNS = {
    **dict.fromkeys(["path", "file", "filename", "filepath", "image", "imagepath"], "path"),
    **dict.fromkeys(["writer", "writerid", "signer", "signerid"], "writer"),
    **dict.fromkeys(["person", "personid"], "person"),
    **dict.fromkeys(["forgerykind", "forgerytype"], "forgery_kind"),
    **PLACE,
    "label": "label",
}
# What a spreadsheet or a script leaves of a name: a rounded number, a formula's error, or a missing value.
_NO_NAME = re.compile(r"\d([.,]\d+)?[eE]\+\d+|#[^\W\d_][^\s\d]*(0!)?|#+|[-?]|[nN]/[aA]|nan|NaN|NULL|null|None|<NA>")
_LABEL_TITLES = re.compile("label|class|target|forg|genuine|fake|real|fraud|authentic|status|verdict|decision|outcome")


def manifest_at(location: Path) -> str | None:
    """Return the manifest's name within its folder, if the location that a user gave is a manifest."""
    return normalised(location.name) if location.suffix.lower() in MANIFEST_SUFFIXES and location.is_file() else None


def read_manifest_file(source: Source, name: str, is_chosen: bool = False) -> Layout | None:
    """Return the images that the file lists, or None if it has no `path` and `writer` columns.

    Only a manifest that the user has chosen as the source may give absolute paths of scans outside its folder.
    """
    where = str(source.location / name)
    if not (rows := _rows(source, name, where)):
        return None
    if "label" not in next(iter(rows.values())):
        _check_no_unread_labels(list(rows.values()), where)

    by_folded_path = defaultdict(list)
    for path in source.files:
        by_folded_path[path.casefold()].append(path)

    def locate(cell: str) -> str:
        path = posixpath.normpath(posixpath.join(posixpath.dirname(name), normalised(cell)))
        path = path.removeprefix(normalised(str(source.location.absolute())) + "/")
        matches = [path] if path in source.files else by_folded_path[path.casefold()]
        if not matches and is_chosen and (outside := source.add_scan(Path(cell))):
            return outside
        if len(matches) != 1:
            raise InputError(f"{cell!r} is not a file in {source.location}")
        return matches[0]

    places: dict[Entry, list[Scan]] = defaultdict(list)
    for line, row in rows.items():
        try:
            entry = _entry(row)._replace(path=locate(row["path"]))
            places[entry].append(Scan.from_cells(b"", box_text(row), row.get("page", "")))
        except InputError as error:
            raise error.about(f"{where}, line {line}") from error
    return Layout("manifest", list(places), places, has_labels="label" in row)


def _rows(source: Source, name: str, where: str) -> dict[int, dict[str, str]]:
    """Return each row's cells by its line."""
    data, header = source.read(name), (_COLUMNS, {"path", "writer"}, where)
    if PurePosixPath(name).suffix.lower() in spreadsheets.WORKBOOK_SUFFIXES:
        records = spreadsheets.workbook_rows(data, *header)
    else:
        records = list(spreadsheets.rows(io.StringIO(data.decode("utf-8-sig", "replace"), newline=None), *header))
    for record in records:
        if record.overflows:
            raise InputError(f"{where}, line {record.line}: more cells than the header has columns")
        if set(record.names) - {""} != set(records[0].names) - {""}:
            raise InputError(f"{where}, line {record.line}: the columns change; keep one header")
    return {
        record.line: {column: unicodedata.normalize("NFC", restored(cell)) for column, cell in record.by_name().items()}
        for record in records
    }


def _entry(row: dict[str, str]) -> Entry:
    if any("\ufffd" in cell for column, cell in row.items() if column in _COLUMNS.values()):
        raise InputError("the text is not UTF-8; save the file as CSV UTF-8")
    if empty := [column for column in ("path", "writer", "label") if column in row and not tidied(row[column])]:
        raise InputError(f"the {empty[0]} is empty")
    for column in ("writer", "person"):
        if _NO_NAME.fullmatch(row.get(column, "")):
            raise InputError(
                f"the {column} {row[column]!r} is a rounded number or a missing value, and would merge people: "
                "format the column as text, and fill it in again"
            )
    label, kind = label_of(row.get("label", GENUINE)), row.get("forgery_kind", "").lower()
    if label is None:
        raise InputError(f"the label {row['label']!r} is unclear: write genuine or forged")
    if "label" not in row and hints_at_forgery(row["path"], row["writer"]):
        raise InputError(f"{row['path']!r} is named like a forgery, but there is no label column")
    if label == GENUINE and forgery_kind(kind):
        raise InputError(f"it is labelled genuine, but has the forgery_kind {kind!r}")
    if label == FORGED and kind and not forgery_kind(kind):
        raise InputError(f"the forgery_kind {kind!r} is unclear: write skilled, simple or random")
    return Entry.of(
        row["path"], row["writer"], label, row.get("person", ""), kind or forgery_kind(row.get("label", ""))
    )


def _check_no_unread_labels(rows: list[dict[str, str]], where: str) -> None:
    """Refuse a column that sorts the images into a few classes: passing over it could file forgeries as genuine."""
    writers = {row["writer"] for row in rows}
    for column in sorted(rows[0].keys() - {"path", "writer", "person", "box", "page", *BOX_SIDES}):
        values = {row.get(column, "").casefold() for row in rows}
        is_flag = values <= {"", "0", "1", "-1", "x", "y", "n", "yes", "no", "true", "false"} and values != {""}
        varies_within_a_writer = len({(row["writer"], row.get(column, "").casefold()) for row in rows}) > len(writers)
        is_classes = varies_within_a_writer and len(values) <= min(MAX_CLASSES, len(rows) - 1)
        if is_flag or is_classes or _LABEL_TITLES.search(column) or FORGED in map(label_of, values):
            raise InputError(f"{where}: the column {column!r} may hold labels; add `label`, with genuine or forged")
