"""Work out whose signature each file is, and whether it is genuine. What is ambiguous is refused."""

from collections import defaultdict

from inkproof.data.folders import WAYS_OUT, read_folders
from inkproof.data.labels import labels_in
from inkproof.data.listing import LISTING_SUFFIXES, read_listing
from inkproof.data.manifest import FORGED, Entry, Layout
from inkproof.data.pattern import read_pattern
from inkproof.data.published import PUBLISHED
from inkproof.data.source import IMAGE_SUFFIXES, Source
from inkproof.errors import InputError, some


def recognise(
    source: Source, dataset: str, pattern: str | None = None, manifest: str | None = None, append: bool = False
) -> Layout:
    """`dataset` is the name to import under; it chooses where one archive holds several public datasets."""
    images = source.named(IMAGE_SUFFIXES)
    tables = [] if pattern else [manifest] if manifest else source.named(LISTING_SUFFIXES)
    listings = {name: listing for name in tables if (listing := read_listing(source, name))}
    try:
        if not (images or listings):
            raise InputError(f"it holds no images ({some(sorted(IMAGE_SUFFIXES), 20)})")
        if len(listings) > 1:
            raise InputError(f"it holds several manifests ({some(listings)}): give one as the source")
        if listings:
            [layout] = listings.values()
        elif pattern:
            layout = read_pattern(images, pattern)
        else:
            # A table that we cannot read may call forged what the folders alone would call genuine.
            if manifest or not any(FORGED in labels_in(path) for path in images):
                _refuse_tables_of_images(source, tables, manifest)
            layout = _published(images, dataset) or read_folders(images, source.location.resolve().stem, append)
        check_consistent(layout.entries)
        if not append and all(entry.label == FORGED for entry in layout.entries):
            raise InputError(f"its names make every image a forgery, and a dataset needs genuine ones. {WAYS_OUT}")
    except InputError as error:
        raise InputError(f"{source.location}: {error}") from error
    return layout


def check_consistent(entries: list[Entry]) -> None:
    spellings, people = defaultdict(set), defaultdict(set)
    for entry in entries:
        # Two spellings of one writer could land on both sides of a split.
        spellings[entry.writer.casefold().strip().lstrip("0")].add(entry.writer)
        people[entry.writer].add(entry.person)
    for names in spellings.values():
        if len(names) > 1:
            raise InputError(f"the writers {some(map(repr, sorted(names)))} may be one; spell them alike or apart")
    for writer, hands in people.items():
        if len(hands) > 1:
            raise InputError(f"the writer {writer!r} belongs to more than one person: {some(sorted(hands))}")


def _refuse_tables_of_images(source: Source, tables: list[str], chosen: str | None) -> None:
    for name in tables:
        text = source.read(name).replace(b"\0", b"").lower()
        if name == chosen or any(suffix.encode() in text for suffix in IMAGE_SUFFIXES):
            raise InputError(
                f"{name} has no rows under a header with the columns path and writer, or is not UTF-8: "
                "mend it, or pass over it with --pattern"
            )


def _published(images: list[str], dataset: str) -> Layout | None:
    found = {name: known.entries(images) for name, known in PUBLISHED.items()}
    names = [name for name, entries in found.items() if entries]
    if others := sorted(set(images) - {entry.path for entries in found.values() for entry in entries}):
        if 2 * len(others) >= len(images):
            return None
        raise InputError(f"it looks like {some(names)}, but these are named otherwise: {some(others)}. {WAYS_OUT}")
    chosen = [name for name in names if len(names) == 1 or dataset.startswith(PUBLISHED[name].short_name)]
    if not chosen:
        choices = " or ".join(PUBLISHED[name].short_name for name in names)
        raise InputError(f"it holds {' and '.join(names)}: choose one by importing it as {choices}")
    return Layout(chosen[0], found[chosen[0]])
