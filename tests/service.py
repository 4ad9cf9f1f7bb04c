"""A running `inkproof serve`, and a client for it."""

import os
from contextlib import contextmanager

import httpx2

from benchmarks.server import answers, free_port, running

READ, WRITE = "a" * 24, "b" * 24


def bearer(token):
    return {"Authorization": f"Bearer {token}"}


def form(**fields):
    return [(name, ("scan", file)) for name, files in fields.items() for file in files]


@contextmanager
def service(folder, *options):
    """Yields a client whose token may write, with the server as its `process`. The output goes to `folder/log`."""
    port, tokens = free_port(), {"INKPROOF_TOKENS": READ, "INKPROOF_WRITE_TOKENS": WRITE}
    address, command = f"http://127.0.0.1:{port}", ["inkproof", "serve", f"--port={port}", *options]
    environment = os.environ | tokens | {"XDG_CACHE_HOME": str(folder / ".inkproof")}
    with (
        (folder / "log").open("w") as log,
        running(
            command, lambda: answers(f"{address}/ready"), cwd=folder, env=environment, stdout=log, stderr=log
        ) as it,
        httpx2.Client(base_url=address, headers=bearer(WRITE), timeout=60) as client,
    ):
        client.process = it
        yield client
