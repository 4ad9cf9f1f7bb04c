"""Follow an alias, so that a running service picks up a promotion or a rollback."""

import logging
import time
from collections.abc import Callable

from inkproof.registry.store import client
from inkproof.registry.tracking import MODEL_TAG
from inkproof.verifier.verifier import Verifier

log = logging.getLogger(__name__)


def follow(
    uri: str, identity: str, seconds: float, load: Callable[[], Verifier], use: Callable[[Verifier], None]
) -> None:
    """Poll an alias for ever, and `use` each other model that it comes to name. One that fails changes nothing."""
    (name, alias), last_fault = uri.removeprefix("models:/").split("@"), ""
    while True:
        time.sleep(seconds)
        try:
            version = client().get_model_version_by_alias(name, alias)
            if version.tags.get(MODEL_TAG) != identity and (verifier := load()).identity != identity:
                use(verifier)
                identity = verifier.identity
                log.info("Now serving model %s", identity)
            last_fault = ""
        except Exception as error:  # whatever it is, the present model goes on serving
            if str(error) != last_fault:
                log.warning("Still serving model %s. %s", identity, last_fault := str(error))
