"""Copy a source's images into a raw dataset, alone or beside those that it already has."""

import logging
import shutil
from collections import defaultdict
from collections.abc import Container, Iterator
from dataclasses import replace
from itertools import chain
from pathlib import Path, PurePosixPath

import pandas as pd
from tqdm import tqdm

from inkproof.data.importers.cutting import cutouts
from inkproof.data.importers.layouts import check_consistent
from inkproof.data.importers.public_datasets import PUBLIC_DATASETS
from inkproof.data.importers.source import IMAGE_SUFFIXES, Source
from inkproof.data.manifest import (
    COLUMNS,
    ORIGIN,
    SYNTHETIC,
    Entry,
    Layout,
    Origin,
    read_manifest,
    read_origin,
    tidied,
    write_dataset,
)
from inkproof.errors import InputError, UnusableImage
from inkproof.files import bytes_digest, naming_the_file
from inkproof.imaging.scan import Scan

log = logging.getLogger(__name__)

# Their writers are numbered, so no others can join them.
_CLOSED_LAYOUTS = {SYNTHETIC, *(name for name, each in PUBLIC_DATASETS.items() if each.people)}


def ingest(
    source: Source, layout: Layout, out: Path, earlier: Path | None, append: bool, forgotten: Container[str] = ()
) -> pd.DataFrame:
    """Build the dataset in the empty folder `out`. `earlier` is the one that it extends or replaces."""
    before = read_manifest(earlier) if earlier else pd.DataFrame(columns=COLUMNS)
    origin = Origin(layout=layout.name, stray_files=len(source.files) - len({e.path for e in layout.entries}))
    if ORIGIN in source.files and f'"{SYNTHETIC}"'.encode() in source.read(ORIGIN):  # it stays so under any name
        origin.layout = SYNTHETIC
    rows: dict[str, tuple[str, Entry]] = {}  # by folded path, since some file systems ignore case
    spelling: dict[str, str] = {}

    if earlier and append:
        known = read_origin(earlier)
        if known.layout != origin.layout and {known.layout, origin.layout} & _CLOSED_LAYOUTS:
            raise InputError(f"{origin.layout} cannot be appended to {known.layout}: their writers would mix")
        for sha256, *fields in before[["sha256", *Entry._fields]].to_numpy():
            rows[fields[0].casefold()] = (sha256, Entry(*fields))
        spelling = {tidied(name): name for name in (*before.writer, *before.person)}  # stored names stay as they are
        check_consistent([entry for _, entry in rows.values()] + [_respelt(each, spelling) for each in layout.entries])
        origin = Origin(layout=known.layout, stray_files=known.stray_files + origin.stray_files)
        shutil.copytree(earlier, out, dirs_exist_ok=True, copy_function=shutil.copyfile)

    if sum(source.files[entry.path].size for entry in layout.entries) > shutil.disk_usage(out).free // 2:
        raise InputError(f"the disk lacks the room for {source.location}, once in data/raw and once in DVC's cache")
    files = (files_of(source, layout, entry) for entry in tqdm(layout.entries, "import", disable=None))
    stored, corrected = defaultdict(list), 0
    for key, (sha256, entry) in rows.items():
        stored[sha256, entry.writer].append(key)
    for given, data in chain.from_iterable(files):
        sha256, entry = bytes_digest(data), _respelt(given, spelling)
        if sha256 in forgotten:
            raise InputError(f"{source.location / given.path} is a scan of a person who was forgotten: take it out")
        # A file that comes again with another label is a correction.
        for key in stored.pop((sha256, entry.writer), []):
            if (old := rows[key][1]).label != entry.label and not layout.has_labels:
                raise InputError(f"{source.location / given.path} was imported as {old.label}, and has no label here")
            if (old.label, old.forgery_kind) != (entry.label, entry.forgery_kind):
                (out / rows.pop(key)[1].path).unlink()
                corrected += 1
        path, attempt = PurePosixPath(entry.path), 1
        if path.suffix.lower() not in IMAGE_SUFFIXES:  # a manifest may list anything; DVC and git act on some names
            entry = entry._replace(path=f"{path}.image")
            path = PurePosixPath(entry.path)
        # Another file under a taken name gets a new one; the same file under the same name is already there.
        while rows.setdefault(entry.path.casefold(), (sha256, entry)) != (sha256, entry):
            attempt += 1
            entry = entry._replace(path=str(path.with_stem(f"{path.stem}~{attempt}")))
        (out / entry.path).parent.mkdir(parents=True, exist_ok=True)
        with naming_the_file(out / entry.path):
            (out / entry.path).write_bytes(data)

    manifest = pd.DataFrame([(sha256, *entry) for sha256, entry in rows.values()], columns=["sha256", *Entry._fields])
    arrivals = dict(zip(before.sha256, before.arrival, strict=True))
    now = max(arrivals.values(), default=-1) + 1
    manifest["arrival"] = [arrivals.get(sha256, now) for sha256 in manifest.sha256]
    if corrected:
        log.info("Labels corrected: %d", corrected)
    if corrected or not (earlier and append and len(manifest) == len(before)):
        write_dataset(out, manifest, origin)
    return manifest


def _respelt(entry: Entry, spelling: dict[str, str]) -> Entry:
    return entry._replace(
        writer=spelling.get(entry.writer, entry.writer), person=spelling.get(entry.person, entry.person)
    )


def files_of(source: Source, layout: Layout, entry: Entry) -> Iterator[tuple[Entry, bytes]]:
    """Yield the entry's own file, or what is cut from it."""
    data = source.read(entry.path)
    for place in layout.places.get(entry, [Scan(data)]):
        try:
            pieces = cutouts(replace(place, source=data))
        except UnusableImage as error:
            raise error.about(source.location / entry.path) from error
        yield from [(entry._replace(path=f"{entry.path}.png"), piece) for piece in pieces] or [(entry, data)]
