"""Assign each person to a split, and make the pairs of the validation and test splits."""

import logging
from pathlib import Path

import numpy as np
import pandas as pd

from inkproof.data.manifest import read_origin
from inkproof.data.pairs import make_pairs
from inkproof.data.prepared import AUDITED, PAIRS, SPLIT_IMAGES
from inkproof.data.splits import SPLITS, TEST, VALIDATION, split_people
from inkproof.data.tables import read_table, write_table
from inkproof.errors import InputError
from inkproof.pipeline.table import Job
from inkproof.settings import Settings
from inkproof.workspace import paths

log = logging.getLogger(__name__)


def run(job: Job, settings: Settings, out: Path | None = None) -> None:
    """Run the stage, writing to `out` if it is given."""
    dataset, out = job.dataset, out or paths.paired(job.dataset)
    folders = [paths.processed(dataset, profile) for profile in settings.profiles]
    audits = [read_table(folder / AUDITED, integers=("arrival",)) for folder in folders]
    # Only what every profile kept, so that all models are measured on the same pairs.
    usable = audits[0][np.logical_and.reduce([audit.cause == "" for audit in audits])]
    try:
        splits = split_people(audits[0], usable, read_origin(folders[0]).layout, settings.split)
    except InputError as error:
        raise InputError(f"{paths.raw(dataset)}: {error}") from error
    images = usable[["sha256", "path", "writer", "person", "label"]].assign(split=usable.person.map(splits))
    pairs = pd.concat(
        make_pairs(images[images.split == split], settings.pairs.max_per_writer, settings.split.seed).assign(
            split=split
        )
        for split in (VALIDATION, TEST)
    )
    write_table(out / SPLIT_IMAGES, images.reset_index(names="row"))
    write_table(out / PAIRS, pairs)
    people = images.groupby("split").person.nunique()
    log.info("People: %s; %d pairs", ", ".join(f"{people[split]} {split}" for split in SPLITS), len(pairs))
