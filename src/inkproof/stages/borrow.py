"""Another dataset -> its training writers, for joint training. Its other writers never reach that training."""

import logging

from inkproof.config import Settings
from inkproof.data.prepared import Prepared
from inkproof.workspace import paths

log = logging.getLogger(__name__)


def run(dataset: str, settings: Settings, model: str, lender: str) -> None:
    profile = settings.profile_of(model)
    own, other = (Prepared.load(paths.processed(name, profile), paths.paired(name)) for name in (dataset, lender))
    loan = own.borrow(other)
    loan.save(paths.borrowed(dataset, model) / lender)
    log.info("Borrowed %d training people of %s who are not in %s", loan.images.person.nunique(), lender, dataset)
