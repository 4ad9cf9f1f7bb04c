"""Preprocess a dataset into one array, and account for every file that is left out."""

from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from inkproof.config import Audit, Profile
from inkproof.cores import on_all_cores
from inkproof.data.arrays import writing_images
from inkproof.data.labels import is_unskilled
from inkproof.data.prepared import pixel_hash
from inkproof.errors import InputError, UnusableImage, some
from inkproof.files import bytes_digest
from inkproof.imaging.decode import decode
from inkproof.imaging.preprocess import preprocess_decoded
from inkproof.imaging.statistics import STATISTICS, statistics

KEPT, DUPLICATE, CONFLICT, UNREADABLE, UNSKILLED = STATUSES = "kept", "duplicate", "conflict", "unreadable", "unskilled"


def preprocess_all(raw: Path, manifest: pd.DataFrame, profile: Profile, out: Path) -> pd.DataFrame:
    """Write an array with a row for each row of the manifest; return its statistics, `pixels` hash and any `cause`."""
    files, outcomes = list(zip(manifest.path, manifest.sha256, strict=True)), []
    with writing_images(out, (len(files), profile.height, profile.width)) as array:
        for pixels, outcome in on_all_cores(partial(_examined, raw, profile), files, "preprocess"):
            array.write(pixels)
            outcomes.append(outcome)
    return pd.DataFrame(outcomes, manifest.index, ["pixels", "cause", *STATISTICS])


def _examined(raw: Path, profile: Profile, file: tuple[str, str]) -> tuple[bytes, list[Any]]:
    path, sha256 = file
    try:
        grey = decode(_read_unchanged(raw / path, sha256))
        image = preprocess_decoded(grey, profile)
    except UnusableImage as error:
        return bytes(profile.height * profile.width), ["", str(error), *[0] * len(STATISTICS)]
    return image.tobytes(), [pixel_hash(image), "", *statistics(grey, image).values()]


def _read_unchanged(path: Path, sha256: str) -> bytes:
    data = path.read_bytes()
    if bytes_digest(data) != sha256:
        raise InputError(f"{path} changed after it was imported: run `dvc checkout`, or import it again")
    return data


def judge(manifest: pd.DataFrame, outcomes: pd.DataFrame, settings: Audit, layout: str) -> pd.DataFrame:
    """Return the manifest with each image's `status`, and the `cause` if it is not kept."""
    table = manifest.assign(status=np.where(outcomes.cause == "", KEPT, UNREADABLE), cause=outcomes.cause)
    # Counted as skilled, they would flatter the figures. Nor is it known whose hand they are, so no split is safe.
    kinds = [kind for kind in set(table.forgery_kind) if is_unskilled(kind, layout)]
    table.loc[table.forgery_kind.isin(kinds), ["status", "cause"]] = [UNSKILLED, "not a skilled forgery"]
    if settings.duplicates == "keep":
        return table
    # Compared after preprocessing, so that another file format or margin does not hide a copy.
    readable = table[table.status == KEPT]
    copies = readable.groupby(outcomes.pixels)
    first = copies.path.transform("first")
    duplicate = first[first != readable.path]
    table.loc[duplicate.index, "status"] = DUPLICATE
    table.loc[duplicate.index, "cause"] = "a copy of " + duplicate
    for column in ("label", "writer"):
        conflict = readable.index[copies[column].transform("nunique") > 1]
        table.loc[conflict, ["status", "cause"]] = [CONFLICT, f"the same image is filed under another {column}"]
    return table


def summarise(table: pd.DataFrame) -> dict[str, Any]:
    """Count the images of each status. The result goes into git, so it holds no names."""
    counts = {status: int((table.status == status).sum()) for status in STATUSES}
    return {
        "images": len(table),
        **counts,
        "identical_files": int(table.sha256.duplicated().sum()),
        "unusable_share": (counts[CONFLICT] + counts[UNREADABLE]) / len(table),
    }


def unusable(table: pd.DataFrame) -> str:
    """List some conflicting and unreadable files with their causes, for a message."""
    rows = table[table.status.isin([CONFLICT, UNREADABLE])]
    return some((f"{path} ({cause})" for path, cause in zip(rows.path, rows.cause, strict=True)), 10)
