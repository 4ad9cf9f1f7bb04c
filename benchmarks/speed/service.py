"""The HTTP service with the starter: its overhead and throughput, and how it bears stalls, promotions and time."""

import json
import os
import secrets
import shutil
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, chdir, closing
from dataclasses import dataclass
from http.client import HTTPConnection
from itertools import count, takewhile
from pathlib import Path
from typing import Any

import httpx2
import numpy as np
import psutil

from benchmarks.cells import ensure_raw
from benchmarks.server import answers, free_port, running, stalled_upload
from benchmarks.speed.timing import Row, seconds
from benchmarks.speed.verifying import CLIENTS, cases_of
from inkproof import Enrolment, Verifier
from inkproof.bundle.saved import SavedModel
from inkproof.registry import store, versions
from inkproof.serving.enrolment_store import EnrolmentStore
from inkproof.workspace import paths

NAME, TOKEN, INPUT = "inkproof-speed", secrets.token_hex(), "bhsig-b, the starter"
STALLED, PROMOTIONS, REQUESTS, ENROLMENTS = 100, 10, 10_000, 100_000


@dataclass
class Load:
    """A running service, and queries for its enrolments. Enrolment n is of the signer of query n, and so on in turn."""

    port: int
    queries: list[bytes]

    def post(self, number: int) -> dict[str, Any]:
        # Formed by hand, since the clients share the service's cores.
        head = b"--boundary-of-ours\r\nContent-Disposition: form-data; name="
        body = head + b'"enrolment"\r\n\r\n%d\r\n' % number + head + b'"query"; filename="scan"\r\n\r\n'
        body += self.queries[number % len(self.queries)] + b"\r\n--boundary-of-ours--\r\n"
        headers = {"Content-Type": "multipart/form-data; boundary=boundary-of-ours", "Authorization": f"Bearer {TOKEN}"}
        with closing(HTTPConnection("127.0.0.1", self.port)) as connection:
            connection.request("POST", "/v1/verify", body, headers)
            return dict(json.load(connection.getresponse()))

    def rate(self, numbers: range, clients: int) -> float:
        """Requests a second, none of which may fail."""
        start = time.perf_counter()
        with ThreadPoolExecutor(clients) as pool:
            assert all(answer["decision"] for answer in pool.map(self.post, numbers))
        return len(numbers) / (time.perf_counter() - start)


def rows(archives: Path | None) -> Iterator[Row]:
    ensure_raw("bhsig-b", archives)
    raw, verifier, port = paths.raw("bhsig-b").resolve(), Verifier.load(), free_port()
    shutil.rmtree("service", ignore_errors=True)
    Path("service").mkdir()
    with chdir("service"):
        _register_twice(verifier.model)
        verifier = Verifier.load(uri := f"models:/{NAME}@champion")
        cases = list(cases_of(verifier, raw))
        _store([enrolment for _, _, enrolment in cases])
        command = ["inkproof", "serve", "--model", uri, "--follow", "--follow-seconds=2", "--enrolments=stored"]
        environment = os.environ | {"INKPROOF_TOKENS": TOKEN, "XDG_CACHE_HOME": str(Path.cwd())}
        address = f"http://127.0.0.1:{port}"
        with (
            Path("log").open("w") as log,
            running(
                [*command, f"--port={port}"],
                lambda: answers(f"{address}/ready"),
                env=environment,
                stdout=log,
                stderr=log,
            ) as server,
        ):
            load = Load(port, [query.read_bytes() for query, _, _ in cases])
            yield from _overhead_and_throughput(load, verifier, [Enrolment.load(each) for _, _, each in cases])
            yield _while_stalled(load, address)
            yield _memory(load, server)
            yield _while_promoting(load, address)


def _register_twice(model: SavedModel) -> None:
    """Two versions that differ in their cards alone."""
    run = store.client().create_run(store.experiment_id(NAME)).info.run_id
    for mark in "12":
        card = model.card.model_copy(
            update={"trained_on": model.card.trained_on.model_copy(update={"data_hash": mark})}
        )
        SavedModel(card, model.network).save(Path(mark))
        versions.ensure_version(NAME, Path(mark), run, {}, "")
    store.client().set_registered_model_alias(NAME, "champion", "1")


def _store(enrolments: list[Path]) -> None:
    """Hard links, which spare the disk. The service reads each id's file as if it were one of its own."""
    stored = EnrolmentStore(Path("stored"))
    for number in range(ENROLMENTS):
        (path := stored.path_of(str(number))).parent.mkdir(exist_ok=True)
        path.hardlink_to(enrolments[number % len(enrolments)])


def _overhead_and_throughput(load: Load, verifier: Verifier, enrolments: list[Enrolment]) -> Iterator[Row]:
    numbers = range(len(enrolments))
    for _ in range(2):  # the first round warms both up
        in_python = [seconds(verifier.verify, *case) for case in zip(load.queries, enrolments, strict=True)]
        by_id = [seconds(load.post, number) for number in numbers]
    ours, theirs = (1000 * float(np.mean(each)) for each in (by_id, in_python))
    yield Row("verify by id, HTTP, mean", INPUT, "ms", ours, "the Python call", theirs)
    many, one = load.rate(numbers, CLIENTS), load.rate(numbers, 1)
    yield Row(f"verify by id, {CLIENTS} clients", INPUT, "requests/s", many, "one client", one)


def _while_stalled(load: Load, address: str) -> Row:
    def slowest() -> float:
        return 1000 * max(seconds(load.post, number) for number in range(20))

    calm = slowest()
    with ExitStack() as stack:
        for _ in range(STALLED):
            stack.enter_context(stalled_upload(address, TOKEN))
        return Row(f"slowest of 20, with {STALLED} stalled uploads", INPUT, "ms", slowest(), "with none", calm)


def _memory(load: Load, server: psutil.Process) -> Row:
    numbers = range(0, ENROLMENTS, ENROLMENTS // REQUESTS)
    after = []
    for part in (numbers[: REQUESTS // 10], numbers[REQUESTS // 10 :]):
        load.rate(part, CLIENTS)
        after.append(server.memory_info().rss / 2**20)
    task = f"memory after {REQUESTS} requests among {ENROLMENTS} enrolments"
    return Row(task, INPUT, "MiB", after[1], "after a tenth of them", after[0])


def _while_promoting(load: Load, address: str) -> Row:
    def promote_in_turn() -> None:
        for turn in range(PROMOTIONS):
            before = httpx2.get(f"{address}/health").json()
            store.client().set_registered_model_alias(NAME, "champion", "21"[turn % 2])
            while httpx2.get(f"{address}/health").json() == before:
                time.sleep(0.5)

    def client(_: int) -> list[bool]:
        return ["decision" in load.post(number % 10) for number in takewhile(lambda _: not done.done(), count())]

    with ThreadPoolExecutor(1 + CLIENTS) as pool:
        done = pool.submit(promote_in_turn)
        answered = np.concatenate(list(pool.map(client, range(CLIENTS))))
        done.result()
    return Row(f"answered during {PROMOTIONS} promotions", INPUT, "requests", answered.sum(), "sent", len(answered))
