"""`challenger` is the pipeline's latest choice; `champion` is the one to serve."""

import logging
import tempfile
from collections.abc import Callable
from pathlib import Path

from mlflow.entities.model_registry import ModelVersion

from inkproof.registry.store import client
from inkproof.registry.versions import download_folder

log = logging.getLogger(__name__)

CHAMPION, CHALLENGER = "champion", "challenger"
_DECISION_TAG = "inkproof.decision"


def set_aliases(version: ModelVersion, error: float, error_of: Callable[[Path], float]) -> None:
    """`error` is the version's on the validation writers; `error_of` measures another model folder on the same pairs.

    Each version is judged once, so a champion that someone chose by hand stays until a new model beats it.
    """
    name, number = version.name, str(version.version)
    client().set_registered_model_alias(name, CHALLENGER, number)
    champion = client().get_registered_model(name).aliases.get(CHAMPION)
    if champion and _DECISION_TAG in version.tags:
        log.info("%s: version %s is already registered; the champion is version %s", name, number, champion)
        return

    promoted, reason = True, "there was no other champion"
    if champion and str(champion) != number:
        with tempfile.TemporaryDirectory() as scratch:
            to_beat = error_of(download_folder(client().get_model_version(name, champion), Path(scratch)))
        promoted, reason = (
            error < to_beat,
            f"mean validation EER {error:.2%} against version {champion}'s {to_beat:.2%}",
        )
    if promoted:
        client().set_registered_model_alias(name, CHAMPION, number)
    decision = f"{'promoted' if promoted else 'not promoted'}: {reason}"
    client().set_model_version_tag(name, number, _DECISION_TAG, decision)
    log.info("%s: version %s %s", name, number, decision)
