"""The signatures of images already met, in bounded memory however many there are."""

import pickle
import sqlite3
import threading
from collections.abc import Callable
from compression import zstd
from typing import Self

from inkproof.files import bytes_digest, digest
from inkproof.imaging.scan import Scan
from inkproof.verifier.encodings import Candidate


class EncodingCache:
    """A temporary store of encoded signatures, by the content of their files."""

    def __init__(self) -> None:
        # With no name, SQLite spills to a private file that is unlinked at once: not even a kill leaves it behind,
        # and nobody else can write what is unpickled.
        self._database = sqlite3.connect("", check_same_thread=False)
        self._lock, self._key_locks = threading.Lock(), [threading.Lock() for _ in range(256)]
        self._database.execute("CREATE TABLE scans (key TEXT PRIMARY KEY, candidates BLOB)")

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        self._database.close()

    def recall(self, scan: Scan, make: Callable[[], list[Candidate]]) -> list[Candidate]:
        """Return a scan's candidates from the store, or `make` and store them."""
        if not isinstance(scan.source, bytes):
            return make()
        key = digest(bytes_digest(scan.source), scan.box, scan.page)
        with self._key_locks[int(key[:2], 16)]:  # a thread that wants the same scan waits for it
            return self._stored_or_made(key, make)

    def _stored_or_made(self, key: str, make: Callable[[], list[Candidate]]) -> list[Candidate]:
        with self._lock:
            row = self._database.execute("SELECT candidates FROM scans WHERE key = ?", [key]).fetchone()
        if row:
            return list(pickle.loads(zstd.decompress(row[0])))
        candidates = make()
        packed = zstd.compress(pickle.dumps(candidates), level=1)
        try:
            with self._lock:
                self._database.execute("INSERT INTO scans VALUES (?, ?)", [key, packed])
        except sqlite3.OperationalError as error:  # not one row's fault, so not an InputError
            raise OSError(f"the temporary folder cannot hold the encoded images; TMPDIR chooses it: {error}") from error
        return candidates
