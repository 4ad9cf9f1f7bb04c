"""The model folder inside a registered version. The code that the version carries is not run."""

from __future__ import annotations

import tempfile
from pathlib import Path
from typing import TYPE_CHECKING

import mlflow

from inkproof.errors import InputError
from inkproof.registry.store import check_exists, explaining_outage

if TYPE_CHECKING:
    from inkproof.models.saved import SavedModel


def fetch(uri: str, into: Path) -> Path:
    check_exists()
    with explaining_outage(f"fetching {uri}"):
        root = Path(mlflow.artifacts.download_artifacts(uri, dst_path=str(into)))
        flavour = mlflow.models.Model.load(root).flavors.get("python_function", {})
    if "model" not in flavour.get("artifacts", {}):
        raise InputError(f"{uri} is not an inkproof model")
    return Path(root, flavour["artifacts"]["model"]["path"])


def load_version(name: str, number: str) -> SavedModel:
    from inkproof.models.runtime import best_device
    from inkproof.models.saved import SavedModel

    with tempfile.TemporaryDirectory() as scratch:
        return SavedModel.load(fetch(f"models:/{name}/{number}", Path(scratch)), best_device())
