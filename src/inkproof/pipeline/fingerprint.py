"""Work out what a job depends on besides its data: its own resolved settings, and the code that it uses."""

from pathlib import Path
from typing import Any

from inkproof.bundle.card import CARD
from inkproof.files import file_digest
from inkproof.models.catalog import architectures
from inkproof.pipeline.code_hash import code_hash
from inkproof.pipeline.table import STAGES, Job, placeholders
from inkproof.settings import Settings


def fingerprint(job: Job, settings: Settings) -> dict[str, Any]:
    """Return a job's settings and the hash of its code. It must run again exactly when either changes."""
    roots = [(f"inkproof.pipeline.stages.{job.stage}", "run")]
    if STAGES[job.stage].step in ("train", "evaluate") and job.variant in architectures():
        builder = architectures()[job.variant].build
        roots.append((builder.__module__, builder.__name__))
    return {"settings": job_settings(job, settings), "code": code_hash(*roots)}


def job_settings(job: Job, settings: Settings) -> dict[str, Any]:
    """Return the resolved values of the sections that the job's stage depends on."""
    sections = set(STAGES[job.stage].settings)
    values = settings.model_dump(include=sections - {"preprocess", "train"})
    if "profiles" in sections:
        values["profiles"] = settings.profiles
    if "preprocess" in sections:
        values["preprocess"] = settings.preprocess[placeholders(job, settings)["profile"]].model_dump()
    if "train" in sections:
        config = settings.config_of(job.variant)
        values["train"] = settings.train_config_of(job.variant).model_dump()
        values[job.variant] = config.model_dump(exclude={"profile", "train"})
        files = {"backbone": Path(config.pretrained or ""), "parent": (config.parent_folder or Path("/")) / CARD}
        values[job.variant] |= {f"{name}_sha256": file_digest(path) for name, path in files.items() if path.is_file()}
    return values
