"""Work out whose signature each file is, and whether it is genuine. What is ambiguous is refused."""

import re
from collections import defaultdict
from pathlib import PurePosixPath
from typing import NoReturn

from inkproof.config import FORGED
from inkproof.data.importers.folders import WAYS_OUT, read_folders
from inkproof.data.importers.manifest_file import MANIFEST_SUFFIXES, read_manifest_file
from inkproof.data.importers.pattern import read_pattern
from inkproof.data.importers.public_datasets import PUBLIC_DATASETS
from inkproof.data.importers.source import IMAGE_SUFFIXES, Source
from inkproof.data.labels import labels_in
from inkproof.data.manifest import Entry, Layout, tidied
from inkproof.data.spreadsheets import WORKBOOK_SUFFIXES, worksheets
from inkproof.errors import InputError, some

_TABLE_SUFFIXES = MANIFEST_SUFFIXES | {".json", ".jsonl", ".xml", ".yaml", ".yml", ".tab", ".dat", ".lst"}
_OPAQUE_SUFFIXES = {".parquet", ".feather", ".numbers", ".xlsb", ".sqlite", ".accdb", ".mdb", ".pkl", ".mat", ".gz"}


def recognise(
    source: Source, dataset: str, pattern: str | None = None, manifest: str | None = None, append: bool = False
) -> Layout:
    """Return a source's layout. `dataset` is the name to import under, which chooses among public datasets."""
    images = source.named(IMAGE_SUFFIXES)
    tables = [] if pattern else [manifest] if manifest else source.named(MANIFEST_SUFFIXES)
    manifests = {name: found for name in tables if (found := read_manifest_file(source, name, name == manifest))}
    try:
        if not (images or manifests):
            raise InputError(f"it holds no images ({some(sorted(IMAGE_SUFFIXES), 20)})")
        if len(manifests) > 1:
            raise InputError(f"it holds several manifests ({some(manifests)}): give one as the source")
        if manifests:
            [layout] = manifests.values()
        elif pattern:
            layout = read_pattern(images, pattern)
        else:
            if manifest:
                _refuse_table(manifest)
            layout = _published(images, dataset) or _from_folders(source, images, append)
        check_consistent(layout.entries)
        if not append and all(entry.label == FORGED for entry in layout.entries):
            raise InputError(f"its names make every image a forgery, and a dataset needs genuine ones. {WAYS_OUT}")
    except InputError as error:
        raise InputError(f"{source.location}: {error}") from error
    return layout


def check_consistent(entries: list[Entry]) -> None:
    """Refuse two spellings of one name, which could land on both sides of a split, and a writer with two people."""
    for field in ("writer", "person"):
        spellings = defaultdict(set)
        for name in {getattr(entry, field) for entry in entries}:
            spellings[re.sub(r"^0+|(?<=\d)[.,]0$", "", tidied(name).casefold())].add(name)
        if names := next((names for names in spellings.values() if len(names) > 1), None):
            raise InputError(f"the {field}s {some(map(repr, sorted(names)))} may be one; spell them alike or apart")
    people = defaultdict(set)
    for entry in entries:
        people[entry.writer].add(entry.person)
    for writer, hands in people.items():
        if len(hands) > 1:
            raise InputError(f"the writer {writer!r} belongs to more than one person: {some(sorted(hands))}")


def _from_folders(source: Source, images: list[str], append: bool) -> Layout:
    """Read the layout from folders, unless a table that we cannot read may hold other labels."""
    if not any(FORGED in labels_in(path) for path in images):
        stems = {PurePosixPath(path).stem.casefold() for path in images}
        for name in source.named(_TABLE_SUFFIXES | _OPAQUE_SUFFIXES):
            if _may_hold_labels(source, name, stems):
                _refuse_table(name)
    return read_folders(images, source.location.resolve().stem, append)


def _may_hold_labels(source: Source, name: str, stems: set[str]) -> bool:
    """Return whether a file cannot be looked into, or mentions forgeries or images."""
    suffix, data = PurePosixPath(name).suffix.lower(), source.read(name)
    if suffix in WORKBOOK_SUFFIXES:
        data = "\n".join(worksheets(data, name).values()).encode()
    text = data.replace(b"\0", b"").decode(errors="replace").casefold()
    names_images = any(each in text for each in IMAGE_SUFFIXES)
    names_images |= 2 * len(stems.intersection(re.findall(r"[\w-]+", text))) > len(stems)
    return suffix in _OPAQUE_SUFFIXES or names_images or FORGED in labels_in(text)


def _refuse_table(name: str) -> NoReturn:
    raise InputError(
        f"{name} may hold labels, but it is not a spreadsheet or UTF-8 CSV file with rows under the columns path and "
        "writer: mend it, or pass over it with --pattern"
    )


def _published(images: list[str], dataset: str) -> Layout | None:
    found = {name: known.entries(images) for name, known in PUBLIC_DATASETS.items()}
    names = [name for name, entries in found.items() if entries]
    if others := sorted(set(images) - {entry.path for entries in found.values() for entry in entries}):
        if 2 * len(others) >= len(images):
            return None
        raise InputError(f"it looks like {some(names)}, but these are named otherwise: {some(others)}. {WAYS_OUT}")
    chosen = [name for name in names if len(names) == 1 or dataset.startswith(PUBLIC_DATASETS[name].short_name)]
    if not chosen:
        choices = " or ".join(PUBLIC_DATASETS[name].short_name for name in names)
        raise InputError(f"it holds {' and '.join(names)}: choose one by importing it as {choices}")
    return Layout(chosen[0], found[chosen[0]])
