"""The model folder inside a registered version. The code that the version carries is not run."""

import tempfile
from pathlib import Path
from typing import TYPE_CHECKING

from mlflow.store.artifact.artifact_repository_registry import get_artifact_repository

from inkproof.bundle.card import CARD
from inkproof.errors import InputError
from inkproof.registry.store import check_exists, client, explaining_outage

if TYPE_CHECKING:
    from inkproof.bundle.saved import SavedModel


def fetch(uri: str, into: Path) -> Path:
    """Download a registered version into a folder, and return the model folder within it."""
    check_exists()
    with explaining_outage(f"fetching {uri}"):
        get_artifact_repository(uri).download_artifacts("artifacts", str(into))
    if not (cards := list(into.rglob(CARD))):
        raise InputError(f"{uri} is not an inkproof model")
    return cards[0].parent


def load(uri: str) -> SavedModel:
    """Download and load the model at a URI."""
    from inkproof.bundle.saved import SavedModel
    from inkproof.models.runtime import best_device

    check_exists()
    client()  # it points MLflow at the workspace's store
    with tempfile.TemporaryDirectory() as scratch:
        return SavedModel.load(fetch(uri, Path(scratch)), best_device())


def load_version(name: str, number: str) -> SavedModel:
    """Download and load one version of a registered model."""
    return load(f"models:/{name}/{number}")
