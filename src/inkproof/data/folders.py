"""Layouts in which folders name the writers and labels."""

import posixpath
import re
from collections import defaultdict
from typing import NamedTuple

from inkproof.data.labels import is_generic, is_neutral, label_of, labels_in, split_suffix
from inkproof.data.manifest import FORGED, GENUINE, Entry, Layout
from inkproof.errors import InputError, some

WAYS_OUT = "Say how to read the paths with --pattern, or add a UTF-8 CSV manifest with the columns path, writer, label"


def read_folders(images: list[str], may_be_one_writer: bool) -> Layout:
    folders = {posixpath.dirname(path): path.split("/")[:-1] for path in images}
    shared = [part for part in posixpath.commonpath(list(folders)).split("/") if part]
    # Folders around everything are packaging, unless they give a label or are all that names a writer.
    depth = len(shared)
    while depth and not any(_could_be_writer(part) for parts in folders.values() for part in parts[depth:]):
        depth -= 1
    outer_labels = [part for part in shared[:depth] if label_of(part)]

    read = {folder: _read_folder(folder, outer_labels + folders[folder][depth:]) for folder in sorted(folders)}
    writers = {folder.writer for folder in read.values()}
    if len(writers) == 1 and not may_be_one_writer:
        raise InputError(f"{writers.pop()!r} may be the only writer, or a folder of many writers' scans. {WAYS_OUT}")
    forms = {form for *_, form in read.values()}
    _check_one_home_each(read)
    _check_suffixes_pair_up(writers)

    entries = []
    for path in images:
        writer, label, _ = read[posixpath.dirname(path)]
        if label != FORGED and _named_like_a_forgery(path, writer):
            raise InputError(f"{path} is named like a forgery, but its folder is not. {WAYS_OUT}")
        entries.append(Entry.of(path, writer, label or GENUINE))
    return Layout(" and ".join(sorted(forms - {"WRITER/*"})) or "WRITER/*", entries)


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
    """`train/001` and `test/001` may be one writer or two."""
    homes = defaultdict(set)
    for folder, (writer, _, _) in read.items():
        homes[writer].add(tuple(part for part in posixpath.dirname(folder).split("/") if is_neutral(part)))
    for writer, found in homes.items():
        if len(found) > 1:
            places = some(folder for folder in read if read[folder].writer == writer)
            raise InputError(f"{places} may be one writer or several. {WAYS_OUT}")


def _check_suffixes_pair_up(writers: set[str]) -> None:
    """Read as a writer, `017_f` beside `017` would turn forgeries into genuine signatures."""
    for writer in sorted(writers):
        match = re.fullmatch(r"(.+?)[-_ ]*(?:f|fg|fk|forg\w*|fake\w*)", writer, re.IGNORECASE)
        if match and match[1] in writers:
            raise InputError(f"{writer!r} may be a writer or the forgeries of {match[1]!r}. {WAYS_OUT}")


def _named_like_a_forgery(path: str, writer: str) -> bool:
    stem = posixpath.splitext(posixpath.basename(path))[0].replace(writer, "")
    lone_f = re.search(r"(^|[-_ ])f[-_ ]?\d{1,3}$|\d[-_ ]f$", stem, re.IGNORECASE)
    return FORGED in labels_in(stem) or bool(lone_f)
