"""Pack a model folder as a pyfunc, and register it once."""

import re
import tempfile
import uuid
import warnings
from importlib import metadata
from pathlib import Path
from typing import Any

import mlflow
from mlflow.entities.model_registry import ModelVersion

from inkproof.bundle.card import identity, read_card
from inkproof.config import NAME, REGISTERED_PREFIX
from inkproof.errors import InputError
from inkproof.registry.signature import SIGNATURE
from inkproof.registry.store import client, unless
from inkproof.registry.tracking import MODEL_TAG

WEIGHTS_TAG = "inkproof.weights"
_PACKAGE = Path(__file__).parents[1]


def registered_name(dataset: str) -> str:
    """Return the name of a dataset's registered model."""
    return REGISTERED_PREFIX + dataset


def registered_datasets() -> list[str]:
    """Return the datasets that have a registered model."""
    models = client().search_registered_models(f"name LIKE '{REGISTERED_PREFIX}%'", max_results=1000)
    return [name for model in models if re.fullmatch(NAME, name := model.name.removeprefix(REGISTERED_PREFIX))]


def versions_of(name: str) -> dict[str, ModelVersion]:
    """Return a registered model's versions by number, the oldest first."""
    found = sorted(client().search_model_versions(f"name = '{name}'"), key=lambda version: int(version.version))
    return {str(version.version): version for version in found}


def ensure_version(name: str, folder: Path, run_id: str, eers: dict[str, float | None], about: str) -> ModelVersion:
    """Return the version that holds exactly this model, added if there is none."""
    model, card = identity(folder), read_card(folder)
    if found := _holding(name, model):
        if not client().list_artifacts(found[0].run_id or run_id, str(found[0].source).rpartition("/")[2]):
            raise InputError(f"the files of {name} version {found[0].version} are no longer at {found[0].source}")
        return found[0]

    place = f"model-{uuid.uuid4().hex[:8]}"  # its own, so that a second uploader cannot write into a live version
    with tempfile.TemporaryDirectory() as scratch, warnings.catch_warnings():
        warnings.filterwarnings("ignore", ".*input example")  # the only examples at hand are people's signatures
        mlflow.pyfunc.save_model(
            f"{scratch}/model",
            python_model=str(_PACKAGE / "registry" / "pyfunc.py"),
            artifacts={"model": str(folder)},
            # The package travels along: named as a requirement, it would be looked up on a public index.
            code_paths=[str(_PACKAGE)],
            pip_requirements=_requirements(),
            signature=SIGNATURE,
        )
        Path(scratch, "model/MODEL_CARD.md").write_text(about, encoding="utf-8")
        client().log_artifacts(run_id, f"{scratch}/model", place)

    with unless("RESOURCE_ALREADY_EXISTS"):
        client().create_registered_model(name)
    tags: dict[str, Any] = {key: "not measured" if eer is None else eer for key, eer in eers.items()}
    tags |= {MODEL_TAG: model, "architecture": card.architecture, "synthetic": card.trained_on.synthetic}
    own = client().create_model_version(
        name,
        f"{client().get_run(run_id).info.artifact_uri}/{place}",
        run_id,
        tags | {"data_hash": card.trained_on.data_hash, WEIGHTS_TAG: card.weights_sha256},
        description=about,
    )
    first, *_ = _holding(name, model)
    if first.version != own.version:  # another run registered it meanwhile, and all go on with the oldest
        with unless("PERMISSION_DENIED"):
            client().delete_model_version(name, own.version)
    return first


def _holding(name: str, model: str) -> list[ModelVersion]:
    return [version for version in versions_of(name).values() if version.tags.get(MODEL_TAG) == model]


def _requirements() -> list[str]:
    """Return the core's dependencies as installed here, without build marks such as `+cpu` that indexes lack."""
    names = [re.split(r"[^\w.-]", line)[0] for line in metadata.requires("inkproof") or [] if "extra" not in line]
    return [f"{name}=={metadata.version(name).partition('+')[0]}" for name in ["mlflow", *names]]
