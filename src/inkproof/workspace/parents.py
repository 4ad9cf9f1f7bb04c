"""`start_from` may name an alias. What a training depends on is the version that the alias has now."""

from inkproof.config import Settings, load_params
from inkproof.workspace import paths


def versions_for_aliases(settings: Settings) -> dict[str, str | None]:
    """By model. None if the registry does not have that alias yet."""
    aliases = {model: uri for model in settings.models if "@" in (uri := settings.design_of(model).start_from or "")}
    if not aliases:
        return {}
    from inkproof.registry.store import version_uri  # MLflow takes seconds to load

    return {model: version_uri(uri) for model, uri in aliases.items()}


def pinned(settings: Settings) -> Settings:
    """An alias that does not exist stays, so that the stages which will make it can run."""
    designs = {
        model: settings.design_of(model).model_copy(update={"start_from": uri})
        for model, uri in versions_for_aliases(settings).items()
        if uri
    }
    return settings.model_copy(update=designs)


def pinned_params() -> dict[str, Settings]:
    return {dataset: pinned(settings) for dataset, settings in load_params(paths.PARAMS).items()}
