"""The samples of images already met, in bounded memory however many there are."""

import sqlite3
from collections.abc import Callable
from typing import Self

import safetensors.numpy

from inkproof.files import bytes_digest, digest
from inkproof.imaging.scan import Scan
from inkproof.verifier.enrolment import Sample


class Memory:
    def __init__(self) -> None:
        # With no name, SQLite spills to a private file that is unlinked at once: not even a kill leaves it behind.
        self._database = sqlite3.connect("")
        self._database.execute("CREATE TABLE samples (key TEXT PRIMARY KEY, sample BLOB)")

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        self._database.close()

    def recall(self, scan: Scan, make: Callable[[], Sample]) -> Sample:
        """Files are known by their content."""
        if not isinstance(scan.source, bytes):
            return make()
        key = digest(bytes_digest(scan.source), scan.box, scan.page)
        if row := self._database.execute("SELECT sample FROM samples WHERE key = ?", [key]).fetchone():
            return Sample(**safetensors.numpy.load(row[0]))
        sample = make()
        try:
            self._database.execute("INSERT INTO samples VALUES (?, ?)", [key, safetensors.numpy.save(sample._asdict())])
        except sqlite3.OperationalError as error:  # not one row's fault, so not an InputError
            raise OSError(f"the temporary folder cannot hold the encoded images; TMPDIR chooses it: {error}") from error
        return sample
