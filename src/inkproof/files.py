"""Hashes, and writes that leave a whole file or none."""

import hashlib
import json
import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from inkproof import git
from inkproof.errors import InputError, Unreadable

MAX_FILE_BYTES = 256 << 20


def digest(*parts: Any) -> str:
    """Return a hash of JSON-like values."""
    return hashlib.sha256(json.dumps(parts, sort_keys=True).encode()).hexdigest()


def bytes_digest(data: bytes) -> str:
    """Return the SHA-256 of some bytes, in hex."""
    return hashlib.sha256(data).hexdigest()


def read_limited(path: Path) -> bytes:
    """Read a user's file, or raise an error that names it."""
    try:
        if (size := path.stat().st_size) <= MAX_FILE_BYTES:
            with path.open("rb") as file:
                return file.read(size or MAX_FILE_BYTES)  # a pipe has no size
    except (OSError, ValueError) as error:
        raise Unreadable(f"{path}: {getattr(error, 'strerror', error)}") from error
    raise Unreadable(f"{path}: the file is larger than {MAX_FILE_BYTES >> 20} MiB")


def file_digest(path: Path) -> str:
    """Return the SHA-256 of a file, in hex."""
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def partial_of(path: Path) -> Path:
    """Return the name under which a file is written until it is whole."""
    return path.with_name(f".{path.name}.partial")


def keep_out_of_git(path: Path) -> None:
    """Hide an output from git, with what a killed write would leave of it."""
    if path.exists() and git.is_tracked(path):
        raise InputError(f"git tracks {path}, which holds personal data: `git rm --cached` it, or choose another place")
    git.hide([path, partial_of(path)])


@contextmanager
def replacing(path: Path, private: bool = False) -> Iterator[Path]:
    """Yield a path to write; it takes the place of `path` only once it is whole.

    A `private` file is readable by its owner alone, and hidden from any git repository that it lies in.
    """
    path.parent.mkdir(parents=True, exist_ok=True)
    partial = partial_of(path)
    try:
        if private:
            keep_out_of_git(path)
            partial.unlink(missing_ok=True)
            partial.touch(0o600)
        with naming_the_file(path):
            yield partial
            with partial.open("rb+") as written:  # or a power cut could keep the new name and lose the content
                os.fsync(written)
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)


@contextmanager
def naming_the_file(path: Path) -> Iterator[None]:
    """Add a path to the error of a failed write, which on a full disk names none."""
    try:
        yield
    except OSError as error:
        if error.errno and error.filename is None:
            error.filename = str(path)
        raise


def write_text(path: Path, text: str) -> None:
    """Write a whole text file in UTF-8, or none."""
    with replacing(path) as partial:
        partial.write_text(text, encoding="utf-8", newline="\n")


def write_json(path: Path, value: Any) -> None:
    """Write a whole JSON file, or none."""
    write_text(path, json.dumps(value, indent=2, allow_nan=False) + "\n")


def read_json(path: Path) -> Any:
    """Read a JSON file, or raise `InputError` if it is damaged."""
    try:
        return json.loads(path.read_bytes())
    except ValueError as error:
        raise InputError(f"{path} is damaged: {error}") from error
