"""Read and preprocess whatever `inkproof import` reads, without a workspace."""

import logging
from collections.abc import Callable, Iterator
from pathlib import Path

import pandas as pd

from inkproof.config import Audit
from inkproof.cores import on_all_cores
from inkproof.data import audit
from inkproof.data.arrays import joined
from inkproof.data.importers.ingest import files_of
from inkproof.data.importers.layouts import recognise
from inkproof.data.importers.manifest_file import manifest_at
from inkproof.data.importers.source import open_source
from inkproof.data.manifest import Entry, describe
from inkproof.data.prepared import ImageSet, pixel_hash
from inkproof.errors import InputError, UnusableImage
from inkproof.files import bytes_digest
from inkproof.imaging.decode import Pixels
from inkproof.process import naming_people

log = logging.getLogger(__name__)

Row = dict[str, str]


def read_labelled(location: Path, pattern: str | None, preprocess: Callable[[bytes], Pixels]) -> ImageSet:
    """Return the usable images of a folder, archive or manifest, without duplicates, as the audit would keep them."""
    manifest_name = manifest_at(location)
    rows: list[Row] = []
    with open_source(location.parent if manifest_name else location) as source:
        layout = recognise(source, location.stem.lower(), pattern, manifest_name)

        def read(entry: Entry) -> list[tuple[Row, Pixels | None]]:
            return [_examined(*file, preprocess) for file in files_of(source, layout, entry)]

        def usable() -> Iterator[Pixels]:
            for results in on_all_cores(read, layout.entries, "preprocess", threads=True):
                rows.extend(row for row, _ in results)
                yield from (image[None] for _, image in results if image is not None)
            if all(row["cause"] for row in rows):
                raise InputError(f"{location}: no image is usable, such as {rows[0]['path']}: {rows[0]['cause']}")

        pixels = joined(usable(), len(layout.entries))

    outcomes = pd.DataFrame(rows)
    table = audit.judge(outcomes.drop(columns=["pixels", "cause"]), outcomes, Audit(), layout.name)
    if faults := audit.unusable(table):
        naming_people.warning("Left out: %s", faults)
    if (share := audit.summarise(table)["unusable_share"]) > Audit().max_unusable:
        raise InputError(
            f"{location}: {share:.1%} of the images are unusable, so the rest may not be typical: {faults}"
        )
    table = table[outcomes.cause == ""].reset_index(drop=True)
    table = table[table.status == audit.KEPT]
    log.info("%s (%s): %s", location, layout.name, describe(table))
    return ImageSet(pixels, table)


def _examined(entry: Entry, data: bytes, preprocess: Callable[[bytes], Pixels]) -> tuple[Row, Pixels | None]:
    row = entry._asdict() | {"sha256": bytes_digest(data), "pixels": "", "cause": ""}
    try:
        image = preprocess(data)
    except UnusableImage as error:
        return row | {"cause": str(error)}, None
    return row | {"pixels": pixel_hash(image)}, image
