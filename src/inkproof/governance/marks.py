"""The marks by which inkproof knows its own pages, and whose signatures its pictures show."""

import re
from pathlib import Path, PurePosixPath

from inkproof.files import bytes_digest, file_digest

PAGE_MARK = b'<meta name="generator" content="inkproof">'  # in the head of each page that inkproof writes


def name_mark(name: str) -> str:
    """Return the mark of a writer's name."""
    return bytes_digest(name.encode(errors="replace"))


def names_in(path: str, is_reference: bool) -> set[str]:
    """Return the parts of a path that may be a writer's name.

    A bare number may as well be a day or a case, so it counts only as the innermost name of a reference's path.
    """
    from inkproof.data.labels import is_generic  # `--help` loads this module, and must not wait for pydantic

    parts = [part.removesuffix(".enrolment") for part in PurePosixPath(path.replace("\\", "/")).parts]
    owners = [part for part in parts if not is_generic(part) and not re.search(r"\.[a-zA-Z]\w{2,3}$", part)]
    return {part for part in parts if not part.isdecimal()}.union(owners[-1:] if is_reference else [])


def marks_of(query: Path, references: list[Path]) -> str:
    """Return the hashes of these files, and of each name in their paths that may be a writer's."""
    names = names_in(str(query), False).union(*(names_in(str(path), True) for path in references))
    files = (file_digest(path) for path in (query, *references) if path.is_file())
    return " ".join(sorted({*map(name_mark, names), *files}))
