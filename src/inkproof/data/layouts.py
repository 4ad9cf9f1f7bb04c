"""Work out whose signature each file is, and whether it is genuine. What is ambiguous is refused."""

import re
from collections import defaultdict

from inkproof.data.folders import WAYS_OUT, read_folders
from inkproof.data.listing import LISTING_SUFFIXES, read_listing
from inkproof.data.manifest import Entry, Layout
from inkproof.data.pattern import read_pattern
from inkproof.data.published import PUBLISHED
from inkproof.data.source import IMAGE_SUFFIXES, Source
from inkproof.errors import InputError, some


def recognise(source: Source, dataset: str, pattern: str | None = None, manifest: str | None = None) -> Layout:
    """`dataset` is the name to import under; it chooses where one archive holds several public datasets."""
    images = source.named(IMAGE_SUFFIXES)
    if not images:
        raise InputError(f"{source.location} holds no images ({some(sorted(IMAGE_SUFFIXES), 20)})")
    layout = None if pattern else _by_manifest(source, manifest)
    try:
        layout = layout or (
            read_pattern(images, pattern) if pattern else _published(images, dataset) or read_folders(images)
        )
        check_consistent(layout.entries)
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


def _by_manifest(source: Source, chosen: str | None) -> Layout | None:
    names = [chosen] if chosen else source.named(LISTING_SUFFIXES)
    found = {name: entries for name in names if (entries := read_listing(source, name))}
    if len(found) > 1:
        raise InputError(f"{source.location} holds several manifests ({some(found)}): give one as the source")
    if found:
        return Layout("CSV manifest", *found.values())
    # A manifest that we cannot read may label as forged what the folders alone would call genuine.
    for name in names:
        if chosen or re.search("manifest|label|annotation", name, re.IGNORECASE):
            raise InputError(f"{source.location / name}: no rows under a UTF-8 header with the columns path and writer")
    return None


def _published(images: list[str], dataset: str) -> Layout | None:
    found = {name: [e for path in images if (e := known.entry(path))] for name, known in PUBLISHED.items()}
    recognised = {entry.path for entries in found.values() for entry in entries}
    if 2 * len(recognised) <= len(images):
        return None
    names = [name for name, entries in found.items() if entries]
    if others := sorted(set(images) - recognised):
        raise InputError(f"it looks like {some(names)}, but these are named otherwise: {some(others)}. {WAYS_OUT}")
    chosen = [name for name in names if len(names) == 1 or dataset.startswith(PUBLISHED[name].short_name)]
    if not chosen:
        choices = " or ".join(PUBLISHED[name].short_name for name in names)
        raise InputError(f"it holds {' and '.join(names)}: choose one by importing it as {choices}")
    return Layout(chosen[0], found[chosen[0]])
