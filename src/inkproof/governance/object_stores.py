"""Read and change the content-addressed stores in which DVC keeps every version: its cache and its remotes."""

import hashlib
import json
from collections.abc import Iterable
from functools import cached_property
from typing import Any, NamedTuple

from dvc.repo import Repo

from inkproof.errors import InputError

Listing = dict[str, str]  # the MD5 of each file of a stored folder, by its relative path


def md5(data: bytes) -> str:
    """Return the name under which DVC stores a file."""
    return hashlib.md5(data, usedforsecurity=False).hexdigest()


def listing_file(listing: Listing) -> bytes:
    """Return a folder's `.dir` object, byte for byte as DVC writes it."""
    return json.dumps([{"md5": listing[path], "relpath": path} for path in sorted(listing)], sort_keys=True).encode()


class ObjectStore:
    """The cache, or one remote."""

    def __init__(self, name: str, database: Any) -> None:
        self.name, self._database, self._files = name, database, database.fs

    @cached_property
    def objects(self) -> set[str]:
        """The name of every object."""
        return set(self._database.all())

    @cached_property
    def folders(self) -> dict[str, Listing]:
        """The listing of every stored folder."""
        entries = {name: json.loads(self.read(name)) for name in self.objects if name.endswith(".dir")}
        return {name: {each["relpath"]: each["md5"] for each in own} for name, own in entries.items()}

    def read(self, name: str, size: int = -1) -> bytes:
        """Return an object's bytes, or so many of the first."""
        with self._files.open(self._database.oid_to_path(name), "rb") as file:
            return bytes(file.read(size))

    def write(self, name: str, data: bytes) -> None:
        """Store an object, unless it is there."""
        if name not in self.objects:
            self._database.add_bytes(name, data)

    def delete(self, names: Iterable[str]) -> None:
        """Remove whichever of these objects are there."""
        if found := [self._database.oid_to_path(name) for name in self.objects.intersection(names)]:
            self._files.rm(found)


class Stores(NamedTuple):
    """All of a workspace's stores."""

    each: list[ObjectStore]

    @classmethod
    def of(cls, repo: Repo) -> Stores:
        """Open the cache and every remote that the workspace names."""
        if aware := [name for name, options in repo.config["remote"].items() if options.get("version_aware")]:
            raise InputError(f"the remote {aware[0]} is version-aware, and inkproof cannot erase from such a remote")
        remotes = [ObjectStore(f"the remote {name}", repo.cloud.get_remote_odb(name)) for name in repo.config["remote"]]
        return cls([ObjectStore("DVC's cache", repo.cache.local), *remotes])

    @property
    def folders(self) -> dict[str, Listing]:
        """The listing of every folder in any store."""
        return {name: listing for store in self.each for name, listing in store.folders.items()}

    def read(self, name: str, size: int = -1) -> bytes:
        """Return an object from the nearest store that has it, or nothing."""
        return next((store.read(name, size) for store in self.each if name in store.objects), b"")
