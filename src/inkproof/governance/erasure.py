"""Work out which stored objects hold a person's scans, arrays or name, in every version of the data."""

import io
import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import pandas as pd
from pydantic import BaseModel

from inkproof.config import GENUINE
from inkproof.data.manifest import MANIFEST, ORIGIN, tidied
from inkproof.data.prepared import AUDITED, SPLIT_IMAGES
from inkproof.data.tables import read_table, table_bytes
from inkproof.errors import InputError
from inkproof.git import git
from inkproof.governance.object_stores import Listing, Stores, listing_file, md5
from inkproof.workspace import paths

# How manifests, audits, splits and scores start.
_OUR_TABLES = (b"sha256,path,", b"row,sha256,", b"split,writer,reference,")


class Erasure(BaseModel):
    """All that is to be removed for one person. It holds hashes alone, and is saved so that a killed run can go on."""

    scans: set[str]  # their SHA-256
    objects: set[str]  # DVC's names of the scans, arrays, tables and listings to delete
    versions: dict[str, str]  # each stored version of a raw dataset that held the person, and the same without them


@dataclass
class Search:
    """A search of the stores for one writer of one dataset."""

    dataset: str
    writer: str
    stores: Stores

    @cached_property
    def manifests(self) -> dict[str, pd.DataFrame]:
        """The manifest of each stored version of any raw dataset."""
        files = {name: self.stores.read(own[MANIFEST]) for name, own in self.stores.folders.items() if MANIFEST in own}
        return {
            name: read_table(io.BytesIO(data), ("arrival",))
            for name, data in files.items()
            if data.startswith(_OUR_TABLES)
        }

    @cached_property
    def own_versions(self) -> set[str]:
        """The versions of this dataset: those that git or the pointer name, and any other with most of its scans."""
        pointer = paths.pointer(self.dataset)
        history = f"{git('log', '--all', '--patch', '--', pointer)}{pointer.read_text() if pointer.exists() else ''}"
        named = set(re.findall(r"\w{32}\.dir", history)) & self.manifests.keys()
        known = {sha256 for name in named for sha256 in self.manifests[name].sha256}
        return named | {name for name, each in self.manifests.items() if each.sha256.isin(known).mean() > 0.5}

    @cached_property
    def rows(self) -> pd.DataFrame:
        """The person's rows in all versions of the dataset, under each name that they sign with."""
        if not self.own_versions:
            raise InputError(f"neither DVC's cache nor a remote has {self.dataset}: import it, or run `dvc pull`")
        rows = pd.concat(self.manifests[name] for name in self.own_versions)
        people = rows.person[rows.writer.map(tidied) == tidied(self.writer)]
        if people.empty:
            raise InputError(f"no version of {self.dataset} has the writer {self.writer!r}")
        is_theirs = rows.person.isin(people)
        # Another person's genuine signature stays theirs, even if it is also filed as a forgery of this one.
        others = rows.sha256[~is_theirs & (rows.label == GENUINE)]
        return rows[is_theirs].assign(is_shared=lambda own: own.sha256.isin(others) & (own.label != GENUINE))

    @cached_property
    def scans(self) -> set[str]:
        """The SHA-256 of the person's signatures, and of forgeries of them."""
        return set(self.rows.sha256[~self.rows.is_shared])

    def plan(self) -> tuple[Erasure, dict[str, list[tuple[str, bytes]]]]:
        """Return what must go, and for each affected version the two objects that make up its replacement."""
        erasure, replacements = Erasure(scans=self.scans, objects=set(), versions={}), {}
        folders = self.stores.folders
        for name, manifest in self.manifests.items():
            is_named = manifest.writer.isin(self.rows.writer) & (name in self.own_versions)
            if (gone := manifest.sha256.isin(self.scans) | is_named).any():
                listing, table = folders[name], table_bytes(manifest[~gone])
                erasure.objects |= {listing[path] for path in manifest.path[manifest.sha256.isin(self.scans)]}
                erasure.objects |= {name, listing[MANIFEST]}
                dropped = set(manifest.path[gone])
                kept = {path: each for path, each in listing.items() if path not in dropped} | {MANIFEST: md5(table)}
                erasure.versions[name] = f"{md5(data := listing_file(kept))}.dir"
                replacements[name] = [(md5(table), table), (erasure.versions[name], data)]
        erasure.objects |= set(self._derived_objects(folders))
        return erasure, replacements

    def mentions_them(self, table: bytes) -> bool:
        """Return whether one of the pipeline's tables has a row of this person."""
        if not table.startswith(_OUR_TABLES):
            return False
        rows = read_table(io.BytesIO(table))
        if "sha256" in rows:
            return bool(rows.sha256.isin(self.scans).any())
        return bool((rows.writer.isin(self.rows.writer) & rows.reference.isin(self.rows.path)).any())

    def _derived_objects(self, folders: dict[str, Listing]) -> Iterator[str]:
        """Yield the arrays and tables that were made from the person's scans. The pipeline can make them again."""
        for name, listing in folders.items():
            tables = (self.stores.read(listing[each]) for each in (AUDITED, SPLIT_IMAGES) if each in listing)
            if any(map(self.mentions_them, tables)):
                yield from [name, *(each for path, each in listing.items() if path != ORIGIN)]
        in_folders = {each for listing in folders.values() for each in listing.values()}
        for name in set().union(*(store.objects for store in self.stores.each)) - in_folders - folders.keys():
            if self.stores.read(name, 64).startswith(_OUR_TABLES) and self.mentions_them(self.stores.read(name)):
                yield name
