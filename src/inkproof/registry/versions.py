"""Pack a model folder as a pyfunc, and register it once."""

import re
import tempfile
import warnings
from importlib import metadata
from pathlib import Path
from typing import Any

import mlflow
from mlflow.entities.model_registry import ModelVersion
from mlflow.exceptions import MlflowException
from mlflow.models import ModelSignature
from mlflow.types import ColSpec, Schema

from inkproof.errors import InputError
from inkproof.evaluation.report import SYNTHETIC_NOTICE
from inkproof.models.card import identity, read_card
from inkproof.registry.store import client
from inkproof.registry.tracking import MODEL_TAG, flattened

_SIGNATURE = ModelSignature(
    Schema([ColSpec("binary", "reference"), ColSpec("binary", "query")]),
    Schema([ColSpec("double", "score"), ColSpec("double", "threshold"), ColSpec("string", "error")]),
)
_PACKAGE = Path(__file__).parents[1]


def ensure_version(name: str, folder: Path, run_id: str, metrics: dict[str, Any]) -> ModelVersion:
    """The version that holds exactly this model, added if there is none."""
    model, card = identity(folder), read_card(folder)
    if found := client().search_model_versions(f"name = '{name}' and tags.`{MODEL_TAG}` = '{model}'"):
        if not client().list_artifacts(found[0].run_id or run_id, "model"):
            raise InputError(
                f"the files of {name} version {found[0].version} are no longer at {found[0].source}. If the workspace "
                "was moved, move it back, or set mlflow.db aside and run this again to fill a new registry"
            )
        return found[0]

    with tempfile.TemporaryDirectory() as scratch, warnings.catch_warnings():
        warnings.filterwarnings("ignore", ".*input example")  # the only examples at hand are people's signatures
        mlflow.pyfunc.save_model(
            f"{scratch}/model",
            python_model=str(_PACKAGE / "registry" / "pyfunc.py"),
            artifacts={"model": str(folder)},
            # The package travels along: named as a requirement, it would be looked up on a public index.
            code_paths=[str(_PACKAGE)],
            pip_requirements=_requirements(),
            signature=_SIGNATURE,
        )
        client().log_artifacts(run_id, f"{scratch}/model", "model")

    try:
        client().create_registered_model(name)
    except MlflowException as error:
        if error.error_code != "RESOURCE_ALREADY_EXISTS":
            raise
    tags = {
        key: "not measured" if eer is None else eer for key, eer in flattened(metrics).items() if key[-4:] == ".eer"
    }
    tags |= {MODEL_TAG: model, "architecture": card.architecture, "synthetic": card.trained_on.synthetic}
    return client().create_model_version(
        name,
        f"{client().get_run(run_id).info.artifact_uri}/model",
        run_id,
        tags | {"data_hash": card.trained_on.data_hash},
        description=SYNTHETIC_NOTICE if card.trained_on.synthetic else None,
    )


def download_folder(version: ModelVersion, into: Path) -> Path:
    """The model folder inside a registered version."""
    root = Path(mlflow.artifacts.download_artifacts(f"models:/{version.name}/{version.version}", dst_path=str(into)))
    return Path(root, mlflow.models.Model.load(root).flavors["python_function"]["artifacts"]["model"]["path"])


def _requirements() -> list[str]:
    """The core's dependencies as installed here, without build marks such as `+cpu` that indexes lack."""
    names = [re.split(r"[^\w.-]", line)[0] for line in metadata.requires("inkproof") or [] if "extra" not in line]
    return [f"{name}=={metadata.version(name).partition('+')[0]}" for name in ["mlflow", *names]]
