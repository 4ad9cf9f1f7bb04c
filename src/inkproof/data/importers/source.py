"""A folder or a zip archive, read alike and never written to."""

import os
import unicodedata
import zipfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from pathlib import Path, PurePosixPath, PureWindowsPath
from typing import IO

from inkproof.errors import InputError
from inkproof.files import MAX_FILE_BYTES, digest

IMAGE_SUFFIXES = {".png", ".jpg", ".jpeg", ".jfif", ".jp2", ".tif", ".tiff", ".bmp", ".gif", ".webp"}
IMAGE_SUFFIXES |= {".pbm", ".pgm", ".ppm", ".heic", ".heif", ".avif"}
MAX_FILES = 2_000_000
MAX_GROWTH, HARMLESS_BYTES = 300, 1 << 30  # an archive may unpack to so many times its size, or to so much


@dataclass(frozen=True)
class File:
    """A file's size, and the means to open it."""

    size: int
    open: Callable[[], IO[bytes]]


@dataclass(frozen=True)
class Source:
    """The files of a folder or an archive."""

    location: Path
    files: dict[str, File]  # by relative POSIX path

    def named(self, suffixes: set[str]) -> list[str]:
        """Return the files of these types, without hidden ones and those that operating systems leave behind."""
        return sorted(
            path
            for path in self.files
            if PurePosixPath(path).suffix.lower() in suffixes
            and not any(part.startswith((".", "~$")) or part in ("__MACOSX", "@eaDir") for part in path.split("/"))
        )

    def add_scan(self, path: Path) -> str | None:
        """Include an image or a PDF file that lies elsewhere, and return its name here, or None if it is neither."""
        if not (path.is_absolute() and path.suffix.lower() in IMAGE_SUFFIXES | {".pdf"} and path.is_file()):
            return None
        name = f"{digest(str(path.parent))[:8]}/{normalised(path.name)}"
        self.files[name] = File(path.stat().st_size, partial(_open_binary, path))
        return name

    def read(self, path: str) -> bytes:
        """Return a file's bytes, or raise `InputError`."""
        if self.files[path].size > MAX_FILE_BYTES:
            raise InputError(f"{self.location}: {path} is larger than {MAX_FILE_BYTES >> 20} MiB")
        try:
            with self.files[path].open() as file:
                return file.read(MAX_FILE_BYTES)
        except (OSError, RuntimeError, ValueError, EOFError, zipfile.BadZipFile, zlib.error) as error:
            raise InputError(f"{self.location}: {path} cannot be read: {error}") from error


@contextmanager
def open_source(location: Path) -> Iterator[Source]:
    """Open a folder or a zip archive."""
    if location.is_dir():
        yield _source(location, _folder_files(location))
    elif not location.exists():
        raise InputError(f"{location} does not exist")
    else:
        try:
            archive = zipfile.ZipFile(location)
        except (zipfile.BadZipFile, NotImplementedError, ValueError) as error:
            raise InputError(f"{location} is neither a folder nor a whole zip archive") from error
        with archive:
            members = [member for member in archive.infolist() if not member.filename.endswith("/")]
            _check_bounded(location, members)
            yield _source(location, ((m.filename, File(m.file_size, partial(archive.open, m))) for m in members))


def _check_bounded(location: Path, members: list[zipfile.ZipInfo]) -> None:
    # zipfile unpacks the other methods in memory, whatever size the archive declares.
    if {member.compress_type for member in members} - {zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED}:
        raise InputError(f"{location} is not compressed with the usual Deflate: unpack it, and import the folder")
    if sum(member.file_size for member in members) > max(HARMLESS_BYTES, MAX_GROWTH * location.stat().st_size):
        raise InputError(f"{location} would grow more than {MAX_GROWTH} times: if you trust it, import it unpacked")


def normalised(path: str) -> str:
    """Return one spelling for a path, whether Windows or macOS wrote it."""
    return PurePosixPath(unicodedata.normalize("NFC", path).replace("\\", "/")).as_posix()


def _source(location: Path, found: Iterator[tuple[str, File]]) -> Source:
    files: dict[str, File] = {}
    for name, file in found:
        path = normalised(name)
        if path.startswith("/") or ".." in path.split("/") or PureWindowsPath(path).drive:
            raise InputError(f"{location}: {name!r} points outside the archive")
        if any(unicodedata.category(letter) in ("Cc", "Cs") for letter in path) and not path.endswith("Icon\r"):
            raise InputError(f"{location}: {name!r} has a control character or is not UTF-8; rename it")
        if path in files:
            raise InputError(f"{location} holds two files named {path}")
        files[path] = file
        if len(files) > MAX_FILES:
            raise InputError(f"{location} holds more than {MAX_FILES:,} files")
    return Source(location, files)


def _open_binary(path: Path) -> IO[bytes]:
    return path.open("rb")


def _folder_files(root: Path) -> Iterator[tuple[str, File]]:
    def refuse(error: OSError) -> None:
        raise InputError(f"{error.filename} cannot be read: {error.strerror}")

    for folder, subfolders, names in os.walk(root, onerror=refuse, followlinks=True):
        here = Path(folder)
        for link in (here / name for name in subfolders if (here / name).is_symlink()):
            if here.resolve().is_relative_to(link.resolve()):
                raise InputError(f"{link} links back to a folder above it")
        for path in (here / name for name in names):
            size = path.stat().st_size if path.exists() else 0
            yield path.relative_to(root).as_posix(), File(size, partial(_open_binary, path))
