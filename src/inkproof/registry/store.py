"""Connect to MLflow, and explain what happens when it does not answer."""

import logging
import os
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from pathlib import Path
from urllib.parse import unquote

import mlflow
from filelock import FileLock
from mlflow import MlflowClient
from mlflow.exceptions import MlflowException

from inkproof.errors import InputError, Outage
from inkproof.registry.relocation import relocate
from inkproof.workspace.paths import SCRATCH

log = logging.getLogger(__name__)

# Not any 404: a proxy may give that for a server that is down.
_REFUSALS = {
    "RESOURCE_DOES_NOT_EXIST",
    "INVALID_PARAMETER_VALUE",
    "PERMISSION_DENIED",
    "UNAUTHENTICATED",
    "CUSTOMER_UNAUTHORIZED",
}


def _local_root() -> Path:
    # `dvc exp run --temp` works in a copy that it deletes; DVC_ROOT names the real workspace.
    return Path(os.environ.get("DVC_ROOT", ".")).resolve()


def _local_database() -> Path:
    return _local_root() / "mlflow.db"


@cache
def client() -> MlflowClient:
    """Return the client for MLFLOW_TRACKING_URI, or else for the workspace's own store."""
    mlflow.set_tracking_uri(os.environ.get("MLFLOW_TRACKING_URI") or _local_store())
    _follow_move(mlflow.get_tracking_uri())
    return MlflowClient()


def _follow_move(uri: str) -> None:
    if uri.startswith("sqlite:///"):
        relocate(Path(unquote(uri.removeprefix("sqlite:///"))))


def _local_store() -> str:
    """Return the URI of the workspace's store. It is created aside, since MLflow cannot open a half-made one."""
    path = _local_database()
    if not path.exists():
        with FileLock(_local_root() / SCRATCH / "mlflow.lock"):
            if not path.exists():
                with tempfile.TemporaryDirectory(dir=_local_root() / SCRATCH) as aside:
                    MlflowClient(f"sqlite:///{aside}/mlflow.db").search_experiments()
                    Path(aside, "mlflow.db").replace(path)
    return f"sqlite:///{path}"


def exists() -> bool:
    """Return whether there is a server to ask, or a store in this workspace."""
    return mlflow.is_tracking_uri_set() or _local_database().exists()


def check_exists() -> None:
    """Raise `InputError` if there is no registry, so that reading does not leave a new, empty one behind."""
    if not exists():
        raise InputError("there is no registry here: go to the workspace, or set MLFLOW_TRACKING_URI")
    _follow_move(mlflow.get_tracking_uri())


def version_uri(alias_uri: str) -> str | None:
    """Resolve models:/NAME@ALIAS to models:/NAME/VERSION. Return None if there is no such alias."""
    name, alias = alias_uri.removeprefix("models:/").split("@")
    with explaining_outage(f"looking up {alias_uri}"), unless("RESOURCE_DOES_NOT_EXIST"):
        if number := client().get_registered_model(name).aliases.get(alias):
            return f"models:/{name}/{number}"
    return None


def experiment_id(name: str) -> str:
    """Return an experiment's id, creating it if need be."""
    if not (experiment := client().get_experiment_by_name(name)):
        is_ours = mlflow.get_tracking_uri() == f"sqlite:///{_local_database()}"
        with unless("RESOURCE_ALREADY_EXISTS"):  # another run was quicker
            client().create_experiment(name, (_local_root() / "mlruns" / name).as_uri() if is_ours else None)
        experiment = client().get_experiment_by_name(name)
    assert experiment
    return str(experiment.experiment_id)


@contextmanager
def unless(error_code: str) -> Iterator[None]:
    """Leave the block quietly on this one MLflow error."""
    try:
        yield
    except MlflowException as error:
        if error.error_code != error_code:
            raise


@contextmanager
def explaining_outage(subject: str = "MLflow") -> Iterator[None]:
    """Turn MLflow's errors into `InputError` for a refusal, and `Outage` for anything else."""
    try:
        yield
    except MlflowException as error:
        if error.error_code in _REFUSALS:
            raise InputError(f"{subject} was refused: {error.message}") from error
        raise Outage(f"{subject} failed (is MLFLOW_TRACKING_URI right?): {error.message}") from error


@contextmanager
def tolerating_outage() -> Iterator[None]:
    """Warn of any error in logging, so that a training is not lost to it. `register` logs what is missing."""
    try:
        yield
    except Exception as error:
        log.warning("MLflow was not updated; `register` will catch up. %s", error)
