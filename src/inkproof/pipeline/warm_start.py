"""Resolve an alias in `start_from`. A training depends on the version that the alias has now."""

import os

from inkproof.files import read_json
from inkproof.pipeline.table import Job
from inkproof.settings import Settings, load_params
from inkproof.workspace import paths


def versions_for_aliases(settings: Settings) -> dict[str, str | None]:
    """Return the version's URI for each model that starts from an alias, or None if there is no such alias yet."""
    uris = {model: settings.config_of(model).start_from or "" for model in settings.models}
    aliases = {model: uri for model, uri in uris.items() if uri.startswith("models:") and "@" in uri}
    if not aliases:
        return {}
    from inkproof.registry.store import version_uri  # MLflow takes seconds to load

    return {model: version_uri(uri) for model, uri in aliases.items()}


def pinned(settings: Settings) -> Settings:
    """Return the settings with aliases resolved.

    One that does not exist stays, so that the stages which make it can run.
    """
    return _starting_from(settings, versions_for_aliases(settings))


def pinned_params() -> dict[str, Settings]:
    """Load params.yaml with every alias resolved."""
    return {dataset: pinned(settings) for dataset, settings in load_params(paths.PARAMS).items()}


def pinned_for(training: Job, settings: Settings) -> Settings:
    """Resolve a training's alias. Under DVC it gets the version in the plan, even if the alias has moved since."""
    if os.environ.get("DVC_STAGE") == str(training):
        planned = read_json(paths.PLAN / f"{training}.json")["settings"][training.variant]["start_from"]
        settings = _starting_from(settings, {training.variant: planned})
    return pinned(settings)


def _starting_from(settings: Settings, uris: dict[str, str | None]) -> Settings:
    designs = {
        model: settings.config_of(model).model_copy(update={"start_from": uri}) for model, uri in uris.items() if uri
    }
    return settings.model_copy(update=designs)
