"""A copy of the model that a service last loaded, so that it can start while MLflow is down."""

import logging
import zipfile
from contextlib import suppress
from pathlib import Path

import mlflow
from filelock import FileLock
from mlflow.store.artifact.utils.models import get_model_name_and_version

from inkproof.bundle.card import CARD, WEIGHTS
from inkproof.errors import InputError
from inkproof.files import digest, replacing
from inkproof.registry.download import fetch
from inkproof.registry.store import check_exists, explaining_outage

log = logging.getLogger(__name__)


def fetch_or_recall(uri: str, into: Path, cache: Path) -> Path:
    """Download a model and keep a copy, or use the last copy if MLflow is down and has said nothing against it."""
    check_exists()
    # One file, so that a killed write cannot pair one version's card with another's weights.
    copy, version = cache / f"{digest(mlflow.get_registry_uri(), uri)[:32]}.zip", None
    try:
        folder = fetch(version := _version_of(uri), into)
    except Exception as error:  # each artifact store has errors of its own
        kept = _unpack(copy, into / "copy", error) if copy.exists() and not isinstance(error, InputError) else None
        if kept is None or version not in (None, kept):
            _discard(copy)
            raise
        log.warning("Using the copy of %s from an earlier start; the registry may have moved on. %s", kept, error)
        return into / "copy"
    try:
        _pack(folder, version, copy)
    except OSError as error:
        log.warning("No copy of %s could be kept, so the next start needs MLflow. %s", uri, error)
        _discard(copy)
    return folder


def _version_of(uri: str) -> str:
    if not uri.startswith("models:/"):
        return uri
    with explaining_outage(f"looking up {uri}"):
        return "models:/" + "/".join(map(str, get_model_name_and_version(mlflow.MlflowClient(), uri)))


def _pack(folder: Path, version: str, copy: Path) -> None:
    lock = FileLock(copy.with_suffix(".lock"))  # replicas may share the folder
    with lock, replacing(copy, private=True) as partial, zipfile.ZipFile(partial, "w") as archive:
        archive.comment = version.encode()
        for name in (CARD, WEIGHTS):
            archive.write(folder / name, name)


def _unpack(copy: Path, folder: Path, outage: Exception) -> str:
    """Unpack the copy, and return its version."""
    try:
        with zipfile.ZipFile(copy) as archive:
            archive.extractall(folder)
            return archive.comment.decode()
    except zipfile.BadZipFile as error:
        raise InputError(f"the copy {copy} is damaged, and {outage}") from error


def _discard(copy: Path) -> None:
    """Delete the copy, so that a withdrawn version cannot come back with the next outage."""
    with suppress(OSError):
        copy.unlink()
