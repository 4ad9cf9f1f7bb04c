"""A raw dataset: its images, `manifest.csv` with a row for each, and `dataset.json` on where they came from."""

import re
from collections.abc import Mapping
from pathlib import Path
from typing import NamedTuple

import pandas as pd
from pydantic import BaseModel

from inkproof.config import FORGED, GENUINE
from inkproof.data.tables import read_table, write_table
from inkproof.errors import InputError
from inkproof.files import digest, read_json, write_json
from inkproof.imaging.scan import Scan

MANIFEST = "manifest.csv"
ORIGIN = "dataset.json"
SYNTHETIC = "synthetic"


def tidied(name: str) -> str:
    """Return a name without the differences that nobody sees: doubled, non-breaking and zero-width spaces."""
    return " ".join(re.sub("[\u200b\u200e\u200f\u2060\ufeff\xad]", "", name).split())


class Entry(NamedTuple):
    """An image's path, writer and label."""

    path: str
    writer: str  # whose signature it is, or pretends to be
    person: str  # that writer's hand: one person may sign under several names
    label: str
    forgery_kind: str

    @classmethod
    def of(cls, path: str, writer: str, label: str, person: str = "", forgery_kind: str = "") -> Entry:
        """Build an entry with tidy names. A forgery is skilled unless another kind is given."""
        writer, person = tidied(writer), tidied(person)
        return cls(path, writer, person or writer, label, (forgery_kind or "skilled") if label == FORGED else "")


class Layout(NamedTuple):
    """The entries of a source, with the name of the layout that they were read by."""

    name: str
    entries: list[Entry]
    places: Mapping[Entry, list[Scan]] = {}  # the boxes and pages that a manifest gives for an entry's file
    has_labels: bool = True  # or else every image is genuine only because nothing says otherwise


# `arrival` numbers the import that first brought an image, so that later imports cannot move anyone's split.
COLUMNS = ["sha256", *Entry._fields, "arrival"]


class Origin(BaseModel):
    """The content of `dataset.json`."""

    format_version: int = 1
    layout: str
    stray_files: int = 0


def read_manifest(folder: Path) -> pd.DataFrame:
    """Read a raw dataset's manifest."""
    return read_table(folder / MANIFEST, integers=("arrival",))


def read_origin(folder: Path) -> Origin:
    """Read a dataset's `dataset.json`, or raise `InputError`."""
    if not (folder / ORIGIN).is_file():
        raise InputError(f"{folder} is not an imported dataset: run `inkproof import` or `dvc pull`")
    if (origin := Origin.model_validate(read_json(folder / ORIGIN))).format_version != 1:
        raise InputError(f"{folder} was imported by a later inkproof: upgrade this one")
    return origin


def write_dataset(folder: Path, manifest: pd.DataFrame, origin: Origin) -> None:
    """Write a raw dataset's manifest and `dataset.json`."""
    write_table(folder / MANIFEST, manifest[COLUMNS].sort_values("path"))
    write_json(folder / ORIGIN, origin.model_dump())


def data_hash(manifest: pd.DataFrame) -> str:
    """Return a hash of the images and their labels, whatever the files are called."""
    return digest(sorted(manifest[["sha256", "writer", "person", "label"]].to_numpy().tolist()))


def describe(manifest: pd.DataFrame) -> str:
    """Summarise a manifest's writers and labels in a line."""
    counts = pd.crosstab(manifest.writer, manifest.label).reindex(columns=[GENUINE, FORGED], fill_value=0)
    labels = [f"{n.sum()} {label} ({n.min()} to {n.max()} a writer)" for label, n in counts.items()]
    return f"{len(counts)} writers, {', '.join(labels)}"
