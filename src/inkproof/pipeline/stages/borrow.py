"""Copy another dataset's training writers for joint training. Its other writers never reach that training."""

import logging

from inkproof.data.prepared import PreparedDataset
from inkproof.pipeline.table import Job
from inkproof.settings import Settings
from inkproof.workspace import paths

log = logging.getLogger(__name__)


def run(job: Job, settings: Settings) -> None:
    """Run the stage."""
    _, dataset, model, source_dataset = job
    profile = settings.profile_of(model)
    own, other = (
        PreparedDataset.load(paths.processed(name, profile), paths.paired(name)) for name in (dataset, source_dataset)
    )
    extra_set = own.borrow(other)
    extra_set.save(paths.extra_data(dataset, model) / source_dataset)
    people = extra_set.images.person.nunique()
    log.info("Borrowed %d training people of %s who are not in %s", people, source_dataset, dataset)
