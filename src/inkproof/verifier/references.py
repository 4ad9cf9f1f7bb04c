"""Whatever a user gives as references, as a flat list of named images."""

import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import replace
from itertools import zip_longest
from os import PathLike
from pathlib import Path
from typing import NamedTuple, cast

import numpy as np
from PIL import Image

from inkproof.data.importers.source import IMAGE_SUFFIXES
from inkproof.data.labels import hints_at_forgery
from inkproof.errors import InputError, Unreadable
from inkproof.imaging.decode import Picture
from inkproof.imaging.scan import Scan
from inkproof.verifier.encodings import Encoding
from inkproof.verifier.enrolment import Enrolment, holds_an_enrolment, is_enrolment

MAX_REFERENCES = 100

Given = Scan | str | PathLike[str] | Picture
References = Given | Enrolment | Iterable[Given | Enrolment]


class Named(NamedTuple):
    """An image that has been read, with the name by which messages call it."""

    name: str
    scan: Scan  # already read
    encoding: Encoding | None = None  # once it is encoded by the model in use


def named(given: Given, fallback: str) -> Named:
    """Read an image. If it has no path, it is called `fallback`."""
    scan = given if isinstance(given, Scan) else Scan(given)
    if scan.path is None and not isinstance(scan.source, str | bytes | np.ndarray | Image.Image):
        raise InputError(f"{fallback} must be a path, bytes, an array or a PIL image, not {type(scan.source).__name__}")
    return Named(str(scan.path or fallback), replace(scan, source=scan.content()))


def sole_enrolment(references: References) -> Enrolment | None:
    """Return the enrolment if the references are just one, so that its stored encodings can be used."""
    sole = references[0] if isinstance(references, list) and len(references) == 1 else references
    if isinstance(sole, bytes) and is_enrolment(sole):
        return Enrolment.from_bytes(sole, "reference" if sole is references else "reference 1")
    with suppress(OSError):  # reading it as an image will name the fault
        if isinstance(sole, str | PathLike) and holds_an_enrolment(Path(sole)):
            return Enrolment.load(sole)
    return sole if isinstance(sole, Enrolment) else None


def reusable(references: References) -> References:
    """Return the references in a form that can be gone through twice, which an iterator cannot."""
    return references if _is_one(references) else list(cast("Iterable[Given | Enrolment]", references))


def _is_one(references: References) -> bool:
    return isinstance(references, str | bytes | np.ndarray) or not isinstance(references, Iterable)


def flattened(references: References, model: str) -> list[Named]:
    """Return each image among the references, with its encoding if an enrolment has one from this `model`."""
    is_one = _is_one(references)
    found: list[Named] = []
    listed = cast("Iterable[Given | Enrolment]", [references] if is_one else references)
    for number, reference in enumerate(listed, 1):
        for image in _images_of(reference, "reference" if is_one else f"reference {number}", model):
            found.append(image)
            check_count(found)
    if not found:
        raise InputError("there is no reference")
    return found


def check_count(references: list[Named]) -> None:
    """Raise `InputError` if there are too many references."""
    if len(references) > MAX_REFERENCES:
        raise InputError(f"{references[-1].name}: there are more than {MAX_REFERENCES} references")


def _images_of(reference: Given | Enrolment, fallback: str, model: str) -> Iterator[Named]:
    if isinstance(reference, Enrolment):
        encodings = reference.encodings if reference.model == model else []
        for name, image, encoding in zip_longest(reference.image_names, reference.images, encodings):
            yield Named(name, Scan(image), encoding)
        return
    scan = reference if isinstance(reference, Scan) else Scan(reference)
    if scan.path and scan.path.is_dir():
        yield from (named(replace(scan, source=path), fallback) for path in _files_in(scan.path))
        return
    one = named(scan, fallback)
    if isinstance(data := one.scan.source, bytes) and is_enrolment(data):
        yield from _images_of(Enrolment.from_bytes(data, one.name), fallback, model)
    else:
        yield one


def _files_in(folder: Path) -> list[Path]:
    """Return a folder's images, without those in subfolders, which may be other people's or forged."""
    suffixes = IMAGE_SUFFIXES | {".pdf"}
    try:
        files = sorted(path for path in folder.iterdir() if path.suffix.lower() in suffixes and path.name[0] != ".")
    except OSError as error:
        raise Unreadable(f"{folder}: {error.strerror}") from error
    if not files:
        raise InputError(f"{folder}: the folder holds no images of its own")
    names = (re.sub(r"(?<=[^\W\d_] )F\.?(?= [^\W\d_])", "", path.name) for path in files)  # without a middle initial
    if suspects := [name for name in names if hints_at_forgery(name, folder.name)]:
        raise InputError(f"{folder}: {suspects[0]} is named like a forgery; name the references one by one")
    return files
