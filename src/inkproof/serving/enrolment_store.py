"""Enrolments by id, in a folder that several replicas may share."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager
from functools import lru_cache
from pathlib import Path

from filelock import FileLock

from inkproof.errors import InputError
from inkproof.files import bytes_digest, keep_out_of_git, partial_of
from inkproof.verifier.enrolment import Enrolment
from inkproof.verifier.references import References
from inkproof.verifier.verifier import Verifier

log = logging.getLogger(__name__)

RECENT = 128  # enrolments that stay in memory
LOCK_SECONDS = 60


class NotFound(InputError):
    """An enrolment or a reference that does not exist."""

    code = "not_found"


def reference_ids(enrolment: Enrolment) -> list[str]:
    """Return an id for each reference. It is the image's hash, so it stays the same when others are removed."""
    return [bytes_digest(image)[:16] for image in enrolment.images]


class EnrolmentStore:
    """One file for each enrolment. Its name is the hash of the id, so an id is never a path and never shows."""

    def __init__(self, folder: Path) -> None:
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        keep_out_of_git(folder)
        self.folder = folder
        # Each write makes a new file, so its time, size and inode tell whether a copy in memory is still right.
        self._recent = lru_cache(RECENT)(lambda path, *version: Enrolment.from_bytes(path.read_bytes()))

    def get(self, name: str, verifier: Verifier) -> Enrolment:
        """Return an enrolment, after encoding and storing it afresh if another model had encoded it."""
        if (enrolment := self._read(name)).model == verifier.identity and enrolment.encodings:
            return enrolment
        try:
            return self.add(name, [], verifier)
        except OSError as error:  # the verdict does not depend on it
            log.warning("An enrolment could not be stored for the new model: %s", error.strerror)
            return enrolment

    def put(self, name: str, references: References, verifier: Verifier) -> Enrolment:
        """Create an enrolment, or replace it."""
        enrolment = verifier.enrol(references)
        with self._locked(name) as path:
            enrolment.save(path)
        return enrolment

    def add(self, name: str, references: list[References], verifier: Verifier) -> Enrolment:
        """Add references to an enrolment that exists."""
        with self._locked(name) as path:
            (enrolment := verifier.enrol([self._read(name), *references])).save(path)  # type: ignore[list-item]
        return enrolment

    def remove(self, name: str, reference: str, verifier: Verifier) -> Enrolment:
        """Remove one reference, unless it is the last."""
        with self._locked(name) as path:
            before = self._read(name)
            kept = [image for image, own in zip(before.images, reference_ids(before), strict=True) if own != reference]
            if len(kept) == len(before):
                raise NotFound("the enrolment has no such reference")
            if not kept:
                raise InputError("that is the enrolment's last reference: delete the enrolment instead")
            (enrolment := verifier.enrol(Enrolment(kept, "", []))).save(path)
        return enrolment

    def delete(self, name: str) -> None:
        """Delete an enrolment, with what a killed write may have left of it."""
        with self._locked(name) as path:
            partial_of(path).unlink(missing_ok=True)
            if not path.exists():
                raise NotFound("there is no such enrolment")
            path.unlink()
        self._recent.cache_clear()

    def path_of(self, name: str) -> Path:
        """Return the file of an id."""
        digest = bytes_digest(name.encode())
        return self.folder / digest[:2] / digest

    def _read(self, name: str) -> Enrolment:
        try:
            status = (path := self.path_of(name)).stat()
            enrolment: Enrolment = self._recent(path, status.st_mtime_ns, status.st_size, status.st_ino)
        except FileNotFoundError:
            raise NotFound("there is no such enrolment") from None
        return enrolment

    @contextmanager
    def _locked(self, name: str) -> Iterator[Path]:
        """Keep other writers out of the enrolment's subfolder. Readers need no lock, since a write is one rename."""
        with FileLock((path := self.path_of(name)).parent.with_suffix(".lock"), LOCK_SECONDS):
            yield path
