"""Erase one person on request, as `inkproof forget` does."""

import logging
import shutil
import tempfile
from collections.abc import Callable, Iterator
from datetime import UTC, datetime
from pathlib import Path

from dvc.repo import Repo
from filelock import FileLock

from inkproof.bundle.card import read_card
from inkproof.data.forgotten import add_forgotten
from inkproof.data.prepared import HASH_LENGTH
from inkproof.errors import InputError, Outage, some
from inkproof.files import digest, write_text
from inkproof.governance.erasure import Erasure, Search
from inkproof.governance.object_stores import Stores
from inkproof.governance.traces import Traces
from inkproof.pipeline.pointers import check_matches_pointer
from inkproof.registry import download, store, versions
from inkproof.workspace import paths
from inkproof.workspace.ignore import keep_data_out_of_git
from inkproof.workspace.tools import dvc
from inkproof.yaml_files import read_yaml

log = logging.getLogger(__name__)

RECEIPT = """\
Erasure from the dataset {dataset}, {time:%Y-%m-%d %H:%M} UTC

Removed:
- {scans} scans, from {versions} stored versions of the raw data.
  Each version is kept without them, under the hash that {record} gives.
- {objects} objects in all, with the arrays and tables that were made from the scans, from {stores}.
- {files} other files or folders of the workspace, and the person's rows in {tables} tables.

Registered models that learnt from them or were calibrated on them: {models}.

Out of reach:
- other clones and their caches, which could push the scans again until this is run there too;
- a bucket's earlier object versions, backups, and any file of your own in git's history;
- enrolments that are kept elsewhere or by a service, and the original scans;
- {others} files of your own in this workspace that mention the name.

Commit {record} and the .dvc files, so that an import of these scans is refused everywhere. Then run `dvc repro`.\
"""


def forget(dataset: str, writer: str, confirm: Callable[[str], bool]) -> str | None:
    """Erase a writer's person if `confirm` accepts the plan, and return a receipt that does not name them."""
    # Hashes alone, and they say how to go on after a kill, when the manifests that they came from may be gone.
    journal = paths.SCRATCH / "forget" / f"{digest(dataset, writer)}.json"
    with FileLock(paths.SCRATCH / "import.lock"):
        with Repo() as repo:
            stores, index = Stores.of(repo), repo.site_cache_dir
            replacements: dict[str, list[tuple[str, bytes]]] = {}
            if journal.exists():
                erasure, names = Erasure.model_validate_json(journal.read_bytes()), {writer}
            else:
                check_matches_pointer(dataset)
                erasure, replacements = (search := Search(dataset, writer, stores)).plan()
                names = set(search.rows.writer)
            traces = Traces.find(dataset, names, erasure.scans)
            if not confirm(_describe(erasure, traces, stores)):
                return None
            for each in stores.each:  # first what is only added, so that nobody else's history is lost
                for name, data in (pair for old, own in replacements.items() if old in each.objects for pair in own):
                    each.write(name, data)
            write_text(journal, erasure.model_dump_json())
            keep_data_out_of_git()
            add_forgotten(paths.forgotten(dataset), erasure.scans, erasure.versions)
            traces.remove()
            _move_pointers(erasure.versions)
            for each in stores.each:
                each.delete(erasure.objects)
        shutil.rmtree(index, ignore_errors=True)  # DVC's index of file names, which it builds again
    receipt = RECEIPT.format(
        dataset=dataset,
        time=datetime.now(UTC),
        scans=len(erasure.scans),
        versions=len(erasure.versions),
        record=paths.forgotten(dataset),
        objects=len(erasure.objects),
        stores=some(each.name for each in stores.each),
        files=len(traces.derived) + len(traces.loose),
        tables=len(traces.tables),
        models=_models_that_met(erasure.scans),
        others=len(traces.others),
    )
    journal.unlink()
    return receipt


def _describe(erasure: Erasure, traces: Traces, stores: Stores) -> str:
    lines = [
        f"This removes {len(erasure.scans)} scans of {some(sorted(traces.names))} from {len(erasure.versions)} stored "
        f"versions of the raw data, in the workspace and in {some(each.name for each in stores.each)}."
    ]
    groups = {"It deletes": traces.derived + traces.loose, "It takes their rows out of": traces.tables}
    groups["It leaves these, which mention the name"] = traces.others
    return "\n".join(lines + [f"{title}: {some(files, 20)}" for title, files in groups.items() if files])


def _move_pointers(replaced: dict[str, str]) -> None:
    """Point each raw dataset at its version without the person, whether or not it is pulled."""
    for pointer in Path("data/raw").glob("*.dvc"):
        if (old := read_yaml(pointer)["outs"][0]["md5"]) not in replaced:
            continue
        if pointer.with_suffix("").exists():
            dvc("add", pointer.with_suffix("").as_posix())
        else:
            write_text(pointer, pointer.read_text(encoding="utf-8").replace(old, replaced[old]))


def _models_that_met(scans: set[str]) -> str:
    def found() -> Iterator[str]:
        for name in map(versions.registered_name, versions.registered_datasets()):
            for number in versions.versions_of(name):
                with tempfile.TemporaryDirectory() as scratch:
                    met = read_card(download.fetch(f"models:/{name}/{number}", Path(scratch))).trained_on
                if {scan[:HASH_LENGTH] for scan in scans}.intersection(met.images + met.validated_on):
                    yield f"{name} version {number}"

    if not store.exists():
        return "none, since there is no registry"
    try:
        with store.explaining_outage():
            return ", ".join(found()) or "none"
    except (InputError, Outage) as error:
        return f"not known ({error})"
