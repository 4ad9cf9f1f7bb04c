"""One module for each stage of `pipeline.table`. It reads files, calls the library and writes files."""

from typing import Any

from inkproof import process
from inkproof.pipeline.table import STAGES, Job
from inkproof.settings import Settings

# Which jobs there are follows from these, and each stage's fingerprint has the part of them that it uses.
_ALWAYS_READABLE = {"models", "protocol", "preprocess", "train"}


def run(job: Job, settings: Settings, **options: Any) -> None:
    """Run a job. Its function gets only the sections of the settings that its row of the table names."""
    stage, visible = STAGES[job.stage], settings.model_copy()
    for section in set(Settings.model_fields) - {
        *_ALWAYS_READABLE,
        *settings.models,
        *stage.settings,
        *stage.logged_settings,
    }:
        del visible.__dict__[section]
    process.load(f"{__name__}.{job.stage}").run(job, visible, **options)
