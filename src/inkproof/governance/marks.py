"""The marks by which inkproof knows its own pages, and whose signatures its pictures show."""

from collections.abc import Iterable
from pathlib import Path

from inkproof.files import bytes_digest, file_digest

PAGE_MARK = b'<meta name="generator" content="inkproof">'  # in the head of each page that inkproof writes


def name_mark(name: str) -> str:
    """Return the mark of a writer's name."""
    return bytes_digest(name.encode(errors="replace"))


def marks_of(paths: Iterable[Path]) -> str:
    """Return the hashes of some files, and of each name in their paths that may be a writer's."""
    marks = set()
    for path in paths:
        marks |= {name_mark(part.removesuffix(".enrolment")) for part in path.parts}
        marks |= {file_digest(path)} if path.is_file() else set()
    return " ".join(sorted(marks))
