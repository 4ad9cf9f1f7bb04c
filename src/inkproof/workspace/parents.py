"""`start_from` may name an alias. What a training depends on is the version that the alias has now."""

import os

from inkproof.config import Settings, load_params
from inkproof.files import read_json
from inkproof.workspace import paths
from inkproof.workspace.jobs import Job


def versions_for_aliases(settings: Settings) -> dict[str, str | None]:
    """By model. None if the registry does not have that alias yet."""
    uris = {model: settings.design_of(model).start_from or "" for model in settings.models}
    aliases = {model: uri for model, uri in uris.items() if uri.startswith("models:") and "@" in uri}
    if not aliases:
        return {}
    from inkproof.registry.store import version_uri  # MLflow takes seconds to load

    return {model: version_uri(uri) for model, uri in aliases.items()}


def pinned(settings: Settings) -> Settings:
    """An alias that does not exist stays, so that the stages which will make it can run."""
    return _starting_from(settings, versions_for_aliases(settings))


def pinned_params() -> dict[str, Settings]:
    return {dataset: pinned(settings) for dataset, settings in load_params(paths.PARAMS).items()}


def pinned_for(training: Job, settings: Settings) -> Settings:
    """Under DVC, to the version that the plan names and dvc.lock will record, even if the alias has moved since."""
    if os.environ.get("DVC_STAGE") == str(training):
        planned = read_json(paths.PLAN / f"{training}.json")["settings"][training.variant]["start_from"]
        settings = _starting_from(settings, {training.variant: planned})
    return pinned(settings)


def _starting_from(settings: Settings, uris: dict[str, str | None]) -> Settings:
    designs = {
        model: settings.design_of(model).model_copy(update={"start_from": uri}) for model, uri in uris.items() if uri
    }
    return settings.model_copy(update=designs)
