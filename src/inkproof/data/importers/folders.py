"""Layouts in which folders name the writers and labels."""

import posixpath
import re
from collections import defaultdict
from typing import NamedTuple

from inkproof.config import FORGED, GENUINE
from inkproof.data.labels import (
    casts_doubt,
    forgery_kind,
    is_generic,
    is_neutral,
    label_of,
    labels_in,
    named_like_a_forgery,
    split_suffix,
)
from inkproof.data.manifest import Entry, Layout
from inkproof.errors import InputError, some

WAYS_OUT = "Say how to read the paths with --pattern, or add a manifest with the columns path, writer, label"


def read_folders(images: list[str], source_name: str, may_be_one_writer: bool) -> Layout:
    """Read each image's writer and label from its folders, or raise `InputError` if they are ambiguous."""
    folders = {posixpath.dirname(path): path.split("/")[:-1] for path in images}
    shared = [part for part in posixpath.commonpath(list(folders)).split("/") if part]
    # Folders around everything are packaging, unless they give a label or are all that names a writer.
    depth = len(shared)
    while depth and not any(_could_be_writer(part) for parts in folders.values() for part in parts[depth:]):
        depth -= 1
    inner = {folder: parts[depth:] for folder, parts in folders.items()}
    if not any(label_of(part) or split_suffix(part)[1] for parts in inner.values() for part in parts):
        for wrapper in filter(casts_doubt, [source_name, *shared[:depth]]):
            if label_of(wrapper) != FORGED:
                raise InputError(f"{wrapper!r} may not hold genuine signatures, and no folder says. {WAYS_OUT}")
            inner = {folder: [wrapper, *parts] for folder, parts in inner.items()}

    read = {folder: _read_folder(folder, inner[folder]) for folder in sorted(folders)}
    writers = {folder.writer for folder in read.values()}
    if len(writers) == 1 and not (may_be_one_writer and _are_one_series(images)):
        raise InputError(f"{writers.pop()!r} may be the only writer, or a folder of many writers' scans. {WAYS_OUT}")
    forms = {form for *_, form in read.values()}
    _check_one_home_each(read)
    _check_no_label_in_names(writers)

    entries = []
    for path in images:
        writer, label, _ = read[posixpath.dirname(path)]
        if label != FORGED and named_like_a_forgery(path, writer):
            raise InputError(f"{path} is named like a forgery, but its folder is not. {WAYS_OUT}")
        kind = forgery_kind(" ".join(filter(label_of, path.split("/")[:-1])))
        entries.append(Entry.of(path, writer, label or GENUINE, forgery_kind=kind))
    return Layout(" and ".join(sorted(forms - {"WRITER/*"})) or "WRITER/*", entries, {}, forms != {"WRITER/*"})


class _Folder(NamedTuple):
    writer: str
    label: str | None
    form: str


def _could_be_writer(name: str) -> bool:
    return not (label_of(name) or is_generic(split_suffix(name)[0]))


def _read_folder(folder: str, parts: list[str]) -> _Folder:
    labels = {label for part in parts if (label := label_of(part))}
    names = [part for part in parts if not label_of(part) and not is_neutral(part)]
    if len(names) != 1 or not _could_be_writer(names[0]):
        doubt = f"any of {some(names)} could be the writer" if names[1:] else "no folder names a writer"
        raise InputError(f"for the images in {folder or 'the top folder'!r}, {doubt}. {WAYS_OUT}")
    writer, suffix = split_suffix(names[0])
    if len(labels | {suffix} - {None}) > 1 or (FORGED in labels_in(writer) and FORGED not in labels | {suffix}):
        raise InputError(f"the label of the folder {folder!r} is unclear. {WAYS_OUT}")
    if suffix:
        return _Folder(writer, suffix, "WRITER beside WRITER_forg")
    if labels:
        return _Folder(writer, labels.pop(), "WRITER/LABEL/*" if label_of(parts[-1]) else "LABEL/WRITER/*")
    return _Folder(writer, None, "WRITER/*")


def _check_one_home_each(read: dict[str, _Folder]) -> None:
    """Refuse a name in two places: `train/001` and `test/001` may be one writer or two."""
    homes = defaultdict(set)
    for folder, (writer, _, _) in read.items():
        homes[writer].add(tuple(part for part in posixpath.dirname(folder).split("/") if is_neutral(part)))
    for writer, found in homes.items():
        if len(found) > 1:
            places = some(folder for folder in read if read[folder].writer == writer)
            raise InputError(f"{places} may be one writer or several. {WAYS_OUT}")


def _check_no_label_in_names(writers: set[str]) -> None:
    """Read as a writer, `017_f` beside `017`, or `F017` beside `G017`, would turn forgeries into genuine signatures."""

    def unmarked(name: str, mark: str) -> set[str]:
        return {re.sub(form, "", name, flags=re.IGNORECASE) for form in (f"^({mark})[-_ ]*", f"[-_ ]*({mark})$")}

    genuine = {stem: writer for writer in sorted(writers) for stem in {writer} | unmarked(writer, "g|gen|genuine|real")}
    for writer in sorted(writers):
        if stems := (unmarked(writer, "f|fg|fk|forg[a-z]*|fakes?") - {writer}) & genuine.keys():
            raise InputError(f"{writer!r} may be a writer or the forgeries of {genuine[min(stems)]!r}. {WAYS_OUT}")


def _are_one_series(images: list[str]) -> bool:
    """Return whether each folder's files differ by a closing number alone, unlike `ana_1.png` and `bob_1.png`."""
    series = {re.sub(r"[-_ (]*\d*\)?$", "", posixpath.splitext(path)[0]) for path in images}
    return len(series) == len({posixpath.dirname(path) for path in images})
