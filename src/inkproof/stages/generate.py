"""Settings -> a synthetic raw dataset."""

import shutil

from inkproof.config import Settings
from inkproof.data.manifest import SYNTHETIC, read_origin
from inkproof.data.synthetic import generate
from inkproof.errors import InputError
from inkproof.workspace import paths


def run(dataset: str, settings: Settings) -> None:
    raw, staged = paths.raw(dataset), paths.SCRATCH / "generate" / dataset
    if settings.synthetic is None or (raw.exists() and read_origin(raw).layout != SYNTHETIC):
        raise InputError(f"{dataset} is not a synthetic dataset")
    shutil.rmtree(staged, ignore_errors=True)
    generate(staged, settings.synthetic)
    shutil.rmtree(raw, ignore_errors=True)
    raw.parent.mkdir(parents=True, exist_ok=True)
    staged.rename(raw)
