"""A seeded raw dataset of invented writers."""

from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
from PIL import Image

from inkproof.config import FORGED, GENUINE, Synthetic
from inkproof.cores import on_all_cores
from inkproof.data.manifest import SYNTHETIC, Entry, Origin, write_dataset
from inkproof.data.synthetic.handwriting import FORGER, NATURAL, Hand, scan
from inkproof.files import file_digest


def generate(folder: Path, settings: Synthetic) -> None:
    """Write a raw dataset of invented writers into a folder."""
    writers = on_all_cores(partial(_write_writer, folder, settings), range(settings.writers), "generate")
    entries = [entry for own in writers for entry in own]
    hashes = [file_digest(folder / entry.path) for entry in entries]
    write_dataset(folder, pd.DataFrame(entries).assign(sha256=hashes, arrival=0), Origin(layout=SYNTHETIC))


def _write_writer(folder: Path, settings: Synthetic, number: int) -> list[Entry]:
    rng = np.random.default_rng([settings.seed, number])
    writer, hand = f"writer-{number:05d}", Hand.invent(rng)
    entries = []
    for label, count in ((GENUINE, settings.genuine), (FORGED, settings.forged)):
        for sample in range(count):
            entry = Entry.of(f"{writer}/{label}/{sample:02d}.jpg", writer, label)
            signer = hand.varied(rng, FORGER) if label == FORGED else hand
            (folder / entry.path).parent.mkdir(parents=True, exist_ok=True)
            Image.fromarray(scan(signer.varied(rng, NATURAL), rng)).save(folder / entry.path, quality=90)
            entries.append(entry)
    return entries
