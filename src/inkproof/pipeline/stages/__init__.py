"""One module for each stage of `pipeline.table`. It reads files, calls the library and writes files."""

from typing import Any

from inkproof import process
from inkproof.pipeline.table import STAGES, Job
from inkproof.settings import Settings

# Which jobs there are, and their paths, follow from these and from the models' own sections.
_ALWAYS_READABLE = {"models", "protocol", "train"}


def run(job: Job, settings: Settings, **options: Any) -> None:
    """Run a job. Sections of the settings that its row of the table does not name are hidden from it."""
    stage, visible = STAGES[job.stage], settings.model_copy()
    readable = {*_ALWAYS_READABLE, *settings.models, *stage.settings, *stage.logged_settings}
    for section in (hidden := set(Settings.model_fields) - readable):
        del visible.__dict__[section]
    try:
        process.load(f"{__name__}.{job.stage}").run(job, visible, **options)
    except AttributeError as error:
        if error.obj is visible and error.name in hidden:
            error.add_note(f"Add {error.name!r} to the settings of {job.stage!r} in pipeline/table.py.")
        raise
