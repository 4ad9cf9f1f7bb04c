"""One module for each stage. It reads artifacts, calls the library and writes artifacts."""

from inkproof import process
from inkproof.config import Settings
from inkproof.workspace.jobs import Job


def run(job: Job, settings: Settings) -> None:
    """Only that stage's module is imported: some take seconds."""
    process.load(f"inkproof.stages.{job.stage}").run(job.dataset, settings, *filter(None, [job.variant, job.lender]))
