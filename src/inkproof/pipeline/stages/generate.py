"""Write a synthetic raw dataset from its settings."""

import shutil

from inkproof.data.manifest import SYNTHETIC, read_origin
from inkproof.data.synthetic.writers import generate
from inkproof.errors import InputError
from inkproof.pipeline.table import Job
from inkproof.settings import Settings
from inkproof.workspace import paths


def run(job: Job, settings: Settings) -> None:
    """Run the stage."""
    dataset = job.dataset
    raw, staged = paths.raw(dataset), paths.SCRATCH / "generate" / dataset
    if settings.synthetic is None or (raw.exists() and read_origin(raw).layout != SYNTHETIC):
        raise InputError(f"{dataset} is not a synthetic dataset")
    shutil.rmtree(staged, ignore_errors=True)
    generate(staged, settings.synthetic)
    shutil.rmtree(raw, ignore_errors=True)
    raw.parent.mkdir(parents=True, exist_ok=True)
    staged.rename(raw)
