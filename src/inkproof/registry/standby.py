"""A copy of the model that a service last loaded, so that it can start while MLflow is down."""

import logging
import shutil
import zipfile
from contextlib import suppress
from pathlib import Path

import mlflow
from mlflow.exceptions import MlflowException

from inkproof.errors import InputError
from inkproof.files import digest, replacing
from inkproof.models.card import CARD, WEIGHTS
from inkproof.registry.download import fetch

log = logging.getLogger(__name__)


def fetch_or_recall(uri: str, into: Path, cache: Path) -> Path:
    # One file, so that a killed write cannot pair one version's card with another's weights.
    copy = cache / f"{digest(mlflow.get_registry_uri(), uri)[:32]}.zip"
    try:
        folder = fetch(uri, into)
    except Exception as error:  # each artifact store has errors of its own
        if _is_an_answer(error):
            _discard(copy)
        if _is_an_answer(error) or not copy.exists():
            raise
        return _recall(copy, into / "recalled", uri, error)
    try:
        with replacing(copy, private=True) as partial, zipfile.ZipFile(partial, "w") as archive:
            for name in (CARD, WEIGHTS):
                archive.write(folder / name, name)
    except OSError as error:
        log.warning("No copy of %s could be kept, so the next start needs MLflow. %s", uri, error)
        _discard(copy)
    return folder


def _discard(copy: Path) -> None:
    """What was withdrawn or replaced must not come back with the next outage."""
    with suppress(OSError):
        copy.unlink()


def _is_an_answer(error: BaseException) -> bool:
    """That there is no such model, or that we may not have it. Only silence and server errors are an outage."""
    if isinstance(error.__cause__, MlflowException):
        return bool(error.__cause__.get_http_status_code() < 500)
    return isinstance(error, InputError)


def _recall(copy: Path, folder: Path, uri: str, outage: Exception) -> Path:
    try:
        shutil.unpack_archive(copy, folder)
    except (shutil.ReadError, zipfile.BadZipFile) as error:
        raise InputError(f"{copy}, the copy of {uri}, is damaged, and {outage}") from error
    log.warning("Using the copy of %s from the last start; the registry may have moved on. %s", uri, outage)
    return folder
