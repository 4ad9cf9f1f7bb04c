"""Find and remove what a workspace's own files hold of a person, outside DVC's stores."""

import csv
import io
import json
import os
import re
import shutil
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from itertools import zip_longest
from pathlib import Path, PurePosixPath
from typing import Self

from inkproof.data.importers.source import IMAGE_SUFFIXES
from inkproof.data.manifest import MANIFEST, read_manifest
from inkproof.data.prepared import AUDITED, SPLIT_IMAGES
from inkproof.data.tables import restored, write_table
from inkproof.files import MAX_FILE_BYTES, file_digest, replacing
from inkproof.governance.marks import PAGE_MARK, name_mark, names_in
from inkproof.verifier.enrolment import holds_an_enrolment
from inkproof.workspace import paths

_NOT_SEARCHED = {".git", ".dvc", ".inkproof", ".venv", "data", "models", "reports", "mlruns"}
_FIGURES = {"history.csv", *(path.name for path in paths.Reports("", "").roc.values())}  # tables that name nobody
_COLUMN_FOR_PEOPLE = r"(?i)\ufeff?(writer|signer|signatory|ref|matched)"
_TABLE_OF_OURS = rb"(\xef\xbb\xbf)?(path,writer,label,box,page\n|[^\n]*,score,decision,reason,model,error)"


@dataclass
class Traces:
    """The workspace's files that hold a person's scans or name."""

    dataset: str
    names: set[str]
    scans: set[str]  # their SHA-256
    derived: list[Path] = field(default_factory=list)  # the pipeline's arrays, pairs and scores
    loose: list[Path] = field(default_factory=list)  # copies of the scans, their enrolment, our pages and pictures
    tables: list[Path] = field(default_factory=list)  # scores and reviewed manifests, which lose the person's rows
    others: list[Path] = field(default_factory=list)  # the user's own files that mention the name, and are left alone

    @classmethod
    def find(cls, dataset: str, names: set[str], scans: set[str]) -> Self:
        """Search the workspace."""
        found = cls(dataset, names, scans)
        for table in (*Path("data").glob(f"p*/**/{AUDITED}"), *Path("data").glob(f"p*/**/{SPLIT_IMAGES}")):
            if not scans.isdisjoint(re.findall(r"\b[0-9a-f]{64}\b", table.read_text(encoding="utf-8"))):
                found.derived.append(table.parent)
        affected = {dataset, *(folder.name for folder in found.derived if folder.parent.name == "pairs")}
        found.derived += [path for name in affected for path in Path("reports", name).glob("*/scores.csv")]
        for path in _users_files():
            found._sort(path)
        for path in {*Path("reports", dataset).rglob("*.csv")} - {*found.derived}:  # of a stage that the user added
            with path.open(encoding="utf-8", errors="replace") as file:
                found.others += [path] * (path.name not in _FIGURES and found._has_their_row(file))
        return found

    def remove(self) -> None:
        """Take the person out of each raw dataset, and delete or rewrite the other files."""
        shutil.rmtree(paths.SCRATCH / "import", ignore_errors=True)  # a killed import leaves a copy there
        for manifest in Path("data/raw").glob(f"*/{MANIFEST}"):
            self._remove_from_raw(manifest.parent)
        for path in self.derived:
            _delete_folder(path) if path.is_dir() else path.unlink(missing_ok=True)
        for path in self.loose:
            _delete_with_empty_folders(path, Path())
        for path in self.tables:
            header, *rows = csv.reader(io.StringIO(path.read_text(encoding="utf-8")))
            kept = [row for row in rows if not self._is_their_row(header, row)]
            with replacing(path) as partial, partial.open("w", encoding="utf-8", newline="") as file:
                csv.writer(file, lineterminator="\n").writerows([header, *kept])
        self._forget_git_rules()

    def _sort(self, path: Path) -> None:
        if path.suffix.lower() in IMAGE_SUFFIXES and (file_digest(path) in self.scans or self._is_their_picture(path)):
            self.loose.append(path)
        elif holds_an_enrolment(path):
            self.loose += [path] * self._is_named(path.name)
        elif self._is_named(path.as_posix()):
            self.others.append(path)
        elif path.stat().st_size <= MAX_FILE_BYTES and b"\0" not in (data := path.read_bytes())[:4096]:
            text = data.decode(errors="replace")
            if PAGE_MARK in data[:400]:
                shown = "|".join(
                    f'"writer": {re.escape(json.dumps(name))}|[ /]{re.escape(name)}/' for name in self.names
                )
                self.loose += [path] * bool(re.search(shown, text))
            elif re.match(_TABLE_OF_OURS, data):
                self.tables += [path] * self._has_their_row(io.StringIO(text))
            elif path.suffix.lower() in (".csv", ".tsv", ".txt", ".json") and any(name in text for name in self.names):
                self.others.append(path)

    def _is_their_picture(self, path: Path) -> bool:
        with path.open("rb") as file:
            marks = re.search(rb"tEXtinkproof\.marks\0((?:[0-9a-f]{64} ?)+)", file.read(1 << 16))
        return bool(marks and {*self.scans, *map(name_mark, self.names)}.intersection(marks[1].decode().split()))

    def _is_named(self, path: str) -> bool:
        parts = PurePosixPath(path.replace("\\", "/"))
        return not self.names.isdisjoint([*parts.parts, parts.name.removesuffix(".enrolment")])

    def _has_their_row(self, lines: Iterable[str]) -> bool:
        header = next(rows := csv.reader(lines), [])
        return any(self._is_their_row(header, row) for row in rows)

    def _is_their_row(self, header: list[str], cells: list[str]) -> bool:
        return any(
            self.names & names_in(restored(cell), bool(re.match(_COLUMN_FOR_PEOPLE, title.strip())))
            for title, cell in zip_longest(header, cells, fillvalue="")
        )

    def _remove_from_raw(self, folder: Path) -> None:
        """The manifest changes last, so that a killed run finds the files again."""
        manifest = read_manifest(folder)
        gone = manifest.sha256.isin(self.scans) | (manifest.writer.isin(self.names) & (folder.name == self.dataset))
        for path in manifest.path[gone]:
            _delete_with_empty_folders(folder / path, folder)
        if gone.any():
            write_table(folder / MANIFEST, manifest[~gone])

    def _forget_git_rules(self) -> None:
        """Drop the lines of .git/info/exclude that name the person's files, now that those are gone."""
        if (file := Path(".git/info/exclude")).exists():
            rules = file.read_text("utf-8", "surrogateescape").splitlines()
            plain = (re.sub(r"\\(.)", r"\1", rule).lstrip("/") for rule in rules)
            whole = (re.sub(r"(^|/)\.(.*)\.partial$", r"\1\2", path) for path in plain)
            kept = [
                rule for rule, path in zip(rules, whole, strict=True) if not self._is_named(path) or Path(path).exists()
            ]
            file.write_text("\n".join([*kept, ""]), "utf-8", "surrogateescape")


def _users_files() -> Iterator[Path]:
    for folder, subfolders, names in os.walk("."):
        subfolders[:] = [name for name in subfolders if folder != "." or name not in _NOT_SEARCHED]
        yield from (path for name in names if (path := Path(folder, name)).is_file())


def _delete_folder(folder: Path) -> None:
    """Delete the array first: the tables are what a killed run recognises the folder by."""
    for path in sorted(folder.iterdir(), key=lambda path: path.name in (AUDITED, SPLIT_IMAGES)):
        path.unlink()
    folder.rmdir()


def _delete_with_empty_folders(path: Path, top: Path) -> None:
    path.unlink(missing_ok=True)
    for folder in path.parents:
        if folder != top and folder.is_relative_to(top) and folder.is_dir() and not any(folder.iterdir()):
            folder.rmdir()
