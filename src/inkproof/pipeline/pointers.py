"""Check that a raw dataset's folder is the one that its DVC pointer names."""

from inkproof.errors import InputError
from inkproof.files import digest, file_digest, write_text
from inkproof.workspace import paths

MANIFEST = "manifest.csv"


def check_matches_pointer(dataset: str) -> None:
    """Refuse a folder that `git pull` has left behind: DVC would take it for the new version, and drop the real one."""
    folder, pointer = paths.raw(dataset), paths.pointer(dataset)
    if not ((folder / MANIFEST).exists() and pointer.exists()):
        return
    if (note := paths.SCRATCH / "matched" / dataset).exists() and note.read_text() == _state(dataset):
        return
    from dvc.repo import Repo

    with Repo() as repo:
        [output] = repo.stage.load_one(pointer.as_posix()).outs
        if output.changed_checksum():
            raise InputError(
                f"{folder} is not the version that {pointer} names, so building on it could drop someone's scans: "
                f"run `dvc pull {pointer}`, or `dvc checkout {pointer}`"
            )
    note_match(dataset)


def note_match(dataset: str) -> None:
    """Remember that the folder and the pointer match, since loading DVC to check takes a second."""
    write_text(paths.SCRATCH / "matched" / dataset, _state(dataset))


def _state(dataset: str) -> str:
    """Return a hash of the pointer and the manifest, which has every image's hash."""
    return digest(file_digest(paths.pointer(dataset)), file_digest(paths.raw(dataset) / MANIFEST))
