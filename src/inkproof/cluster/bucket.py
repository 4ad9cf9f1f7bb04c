"""The workspace's default DVC remote on S3. Our own files lie beside DVC's, under `inkproof/`."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Any

from botocore.exceptions import BotoCoreError, NoCredentialsError
from dvc.config import Config, ConfigError
from dvc.fs import get_cloud_fs

from inkproof.errors import InputError, Outage


def default_remote() -> dict[str, Any]:
    """Return the default remote's options from .dvc/config."""
    try:
        config = Config(".dvc")
    except ConfigError as error:
        raise InputError(f".dvc/config is unusable: {error}") from error
    remote: dict[str, Any] = config["remote"].get(config["core"].get("remote"), {})
    if not remote.get("url", "").startswith("s3://") or remote.get("version_aware"):
        raise InputError(
            ".dvc/config needs a default remote on S3, without version_aware: "
            "`dvc remote add --default NAME s3://BUCKET/FOLDER`"
        )
    return remote


class Bucket:
    """The remote, reached through DVC's own file system and so with all of its options."""

    def __init__(self) -> None:
        self.url = (remote := default_remote())["url"].rstrip("/")
        file_system, options, root = get_cloud_fs(None, **remote)
        self._s3, self._root = file_system(**options).fs, root.rstrip("/")

    def holds(self, md5: str) -> bool:
        """Return whether DVC has pushed a file or a folder. It writes a folder's entry last, and removes it first."""
        with self._explained():
            return bool(self._s3.exists(f"{self._root}/files/md5/{md5[:2]}/{md5[2:]}"))

    def read(self, name: str) -> bytes | None:
        """Return one of our files, or None if there is none."""
        with self._explained(), suppress(FileNotFoundError):
            return bytes(self._s3.cat_file(f"{self._root}/inkproof/{name}"))
        return None

    def write(self, name: str, data: bytes) -> None:
        """Write bytes to `inkproof/NAME` on the remote, replacing what is there."""
        with self._explained():
            self._s3.pipe_file(f"{self._root}/inkproof/{name}", data)

    def delete(self, name: str) -> None:
        """Remove one of our files, if it exists."""
        with self._explained():
            self._s3.rm_file(f"{self._root}/inkproof/{name}")

    @contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            yield
        except (PermissionError, FileNotFoundError, NoCredentialsError) as error:
            raise InputError(f"{self.url}: {error}") from error
        except (OSError, BotoCoreError) as error:
            raise Outage(f"{self.url}: {error}") from error
