"""The part of a git commit that a pod needs: the settings, and where the data is.

It holds no signature or credential.
"""

import copy
import logging
import os
import subprocess
import tempfile
from collections.abc import Iterator
from contextlib import chdir, contextmanager
from pathlib import Path
from typing import Any, Self
from urllib.parse import urlsplit

from dvc.config import Config
from pydantic import BaseModel

from inkproof.cluster.bucket import default_remote
from inkproof.errors import InputError
from inkproof.models.catalog import architectures
from inkproof.pipeline.code_hash import code_hash
from inkproof.pipeline.dvc_yaml import plan
from inkproof.pipeline.table import STAGES
from inkproof.pipeline.warm_start import versions_for_aliases
from inkproof.settings import Settings, load_params, resolve
from inkproof.workspace import paths
from inkproof.yaml_files import read_yaml, write_yaml

log = logging.getLogger(__name__)

# The others are credentials, or name files on someone's machine.
_PORTABLE_OPTIONS = {"url", "endpointurl", "region", "sse", "sse_kms_key_id", "acl"}
_CREDENTIAL_HELPER = '!f() { echo "username=$GIT_USERNAME"; echo "password=$GIT_PASSWORD"; }; f'


class Revision(BaseModel):
    """A commit's params.yaml, data pointers and DVC remote."""

    commit: str
    code: str  # of the image that fetched it
    datasets: list[str]
    files: dict[str, Any]  # the content of params.yaml, and the raw datasets' .dvc files
    remote: dict[str, Any]

    @classmethod
    def fetch(cls, repository: str, revision: str, folder: str = ".") -> Self:
        """Read them from a git repository."""
        check_has_no_credentials(repository)
        with tempfile.TemporaryDirectory() as scratch:
            _git(scratch, "init", "--quiet")
            _git(scratch, "fetch", "--quiet", "--depth=1", "--", repository, revision)
            _git(scratch, "checkout", "--quiet", "FETCH_HEAD")
            commit = _git(scratch, "rev-parse", "HEAD")
            log.info("%s of %s is commit %s", revision, repository, commit)
            if not Path(scratch, folder, paths.PARAMS).is_file():
                raise InputError(f"{repository} has no {Path(folder, paths.PARAMS)} at {revision}")
            with chdir(Path(scratch, folder)):
                datasets = list(load_params(paths.PARAMS))
                kept = [paths.PARAMS, *filter(Path.exists, map(paths.pointer, datasets))]
                return cls(
                    commit=commit,
                    code=_code(),
                    datasets=datasets,
                    files={path.as_posix(): read_yaml(path) for path in kept},
                    remote={name: value for name, value in default_remote().items() if name in _PORTABLE_OPTIONS},
                )

    @contextmanager
    def workspace(self) -> Iterator[dict[str, Settings]]:
        """Work in a scratch workspace without data, and yield each dataset's settings."""
        if self.code != _code():
            raise InputError(
                "this step's image has other inkproof code than the first step's: build both from one commit"
            )
        with tempfile.TemporaryDirectory() as scratch, chdir(scratch):
            for name, content in self.files.items():
                write_yaml(Path(name), content)
            Path(".dvc").mkdir()
            with Config(".dvc").edit() as config:
                config["core"] = {"no_scm": True, "analytics": False, "check_update": False, "remote": "store"}
                config["remote"]["store"] = self.remote
                config["cache"]["type"] = "hardlink,copy"  # nothing here is edited, so the disk holds it once
            plan(params := load_params(paths.PARAMS))
            yield params

    def pinned(self, dataset: str) -> Self:
        """Return the revision with each `start_from` alias of a dataset resolved, so that all its steps agree."""
        files = copy.deepcopy(self.files)
        params = files[paths.PARAMS.as_posix()]
        settings = resolve(params, paths.PARAMS)[dataset]
        for model, uri in versions_for_aliases(settings).items():
            if uri is None:
                raise InputError(f"the registry has no {settings.config_of(model).start_from} to start {model} from")
            own = params["datasets"][dataset] or {}
            params["datasets"][dataset] = own | {model: own.get(model, {}) | {"start_from": uri}}
        return self.model_copy(update={"files": files})


def check_has_no_credentials(repository: str) -> None:
    """Refuse a repository's address that holds a login."""
    address = urlsplit(repository)
    if address.password or (address.username and address.scheme.startswith("http")):
        raise InputError(
            "the repository's address holds a login, which every run would show: use the Secret inkproof-git"
        )


def _git(folder: str, *arguments: str) -> str:
    login = ["-c", f"credential.helper={_CREDENTIAL_HELPER}"] if "GIT_PASSWORD" in os.environ else []
    environment = os.environ | {"GIT_TERMINAL_PROMPT": "0"}
    result = subprocess.run(["git", *login, *arguments], cwd=folder, env=environment, capture_output=True, text=True)
    if result.returncode:
        raise InputError(f"`git {' '.join(arguments)}` failed: {result.stderr.strip()}")
    return result.stdout.strip()


def _code() -> str:
    builders = [(each.build.__module__, each.build.__name__) for each in architectures().values()]
    return code_hash(*((f"inkproof.pipeline.stages.{stage}", "run") for stage in STAGES), *builders)
