"""Verdicts of inknet through each interface, and a pipeline that has nothing to do."""

import base64
import json
import secrets
import sys
from collections.abc import Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import chdir, closing
from functools import partial
from http.client import HTTPConnection
from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks.captures import clean, photographed, saved
from benchmarks.cells import ensure_raw
from benchmarks.server import serving
from benchmarks.speed import documents
from benchmarks.speed.timing import Row, median_seconds, seconds
from benchmarks.speed.workspaces import command, new_workspace
from inkproof import Enrolment, Verifier
from inkproof.config import GENUINE
from inkproof.data.manifest import read_manifest
from inkproof.workspace import paths

URI, FOLDER = "models:/inkproof-cedar@champion", paths.model("cedar", "inknet")
SIGNERS, REFERENCES, QUERIES_EACH, CLIENTS = 20, 5, 6, 8
TOKEN = secrets.token_hex()

# A query, its signer's references, and their enrolment.
Case = tuple[Path, list[Path], Path]


def rows(archives: Path | None) -> Iterator[Row]:
    raws = {dataset: paths.raw(dataset).resolve() for dataset in ("cedar", "bhsig-b")}
    for dataset in raws:
        ensure_raw(dataset, archives)
    if not (workspace := Path("verifying")).joinpath("mlruns").exists():
        new_workspace(workspace, train={"steps": 60, "validations": 1})
        with chdir(workspace):
            command("inkproof", "import", "cedar", raws["cedar"])
    with chdir(workspace):
        command("dvc", "repro")
        verifier = Verifier.load(FOLDER)
        for dataset, raw in raws.items():
            cases = list(cases_of(verifier, raw))
            yield from _in_python(verifier, cases, dataset)
        yield from documents.rows(verifier, [(query, Enrolment.load(own)) for query, _, own in cases[::7]])
        yield documents.peak_memory(FOLDER, cases[0][0], cases[0][2])
        yield from _over_http(cases)
        yield from _from_the_shell(verifier, cases)
        yield _nothing_to_do()


def cases_of(verifier: Verifier, raw: Path) -> Iterator[Case]:
    """Half of the queries are genuine."""
    writers = read_manifest(raw).drop_duplicates("sha256").groupby("writer")
    for number, (_, own) in zip(range(SIGNERS), writers, strict=False):
        genuine, forged = ([raw / path for path in own.path[(own.label == GENUINE) == each]] for each in (True, False))
        enrolment = Path("enrolments", f"{raw.name}-{number}").resolve()
        verifier.enrol(references := genuine[:REFERENCES]).save(enrolment)
        queries = genuine[-QUERIES_EACH // 2 :] + forged[: QUERIES_EACH // 2]
        yield from ((query, references, enrolment) for query in queries)


def _in_python(verifier: Verifier, cases: list[Case], dataset: str) -> Iterator[Row]:
    def row(given: str, these: list[tuple[Path | bytes, list[Path], Enrolment]]) -> Row:
        ours = median_seconds(lambda case: verifier.verify(case[0], case[2]), these)
        theirs = median_seconds(lambda case: verifier.verify(case[0], case[1]), these[::3])
        return Row("verify, Python", given, "ms", 1000 * ours, "without an enrolment", 1000 * theirs)

    loaded = [(query, references, Enrolment.load(enrolment)) for query, references, enrolment in cases]
    yield row(dataset, list(loaded))
    photos = [
        (saved(photographed(clean(case[0].read_bytes())), "JPEG", quality=90), *case[1:]) for case in loaded[::17]
    ]
    yield row(f"{dataset}, a 12-megapixel JPEG", list(photos))


def _over_http(cases: list[Case]) -> Iterator[Row]:
    def text(path: Path) -> str:
        return base64.b64encode(path.read_bytes()).decode()

    records = [{"reference": text(enrolment), "query": text(query)} for query, _, enrolment in cases]
    bodies = [json.dumps({"dataframe_records": [record]}).encode() for record in records]

    def times(*server: str) -> tuple[float, float]:
        with serving(Path(), *server, INKPROOF_TOKENS=TOKEN, XDG_CACHE_HOME=str(Path("cache").resolve())) as address:
            alone = _client(address, bodies)[10:]
            with ThreadPoolExecutor(CLIENTS) as pool:
                together = np.concatenate(list(pool.map(partial(_client, address), [bodies[::2]] * CLIENTS)))
        return 1000 * float(np.median(alone)), 1000 * float(np.quantile(together, 0.99))

    ours = times("inkproof", "serve", "--model", URI)
    theirs = times("mlflow", "models", "serve", "-m", URI, "--env-manager", "local")
    for task, *figures in zip(("verify, HTTP", f"verify, HTTP, p99 of {CLIENTS} clients"), ours, theirs, strict=True):
        yield Row(task, "bhsig-b", "ms", figures[0], "mlflow models serve", figures[1])


def _client(address: str, bodies: list[bytes]) -> list[float]:
    def post(body: bytes) -> None:
        headers = {"Content-Type": "application/json", "Authorization": f"Bearer {TOKEN}"}
        connection.request("POST", "/invocations", body, headers)
        assert json.load(connection.getresponse())["predictions"][0]["decision"]

    with closing(HTTPConnection(address.removeprefix("http://"))) as connection:
        return [seconds(post, body) for body in bodies]


def _from_the_shell(verifier: Verifier, cases: list[Case]) -> Iterator[Row]:
    for place, model, imports in (("folder", FOLDER, "torch"), ("registry", URI, "torch, mlflow")):
        commands = [("inkproof", "verify", "--model", model, "--reference", case[2], case[0]) for case in cases[:4]]
        floor = _median_of([(sys.executable, "-c", f"import {imports}")] * 4)
        yield Row("verify, cold", f"from a {place}", "s", _median_of(commands), f"`import {imports}` alone", floor)

    one_by_one = median_seconds(lambda case: verifier.verify(case[0], case[2]), cases)
    table = pd.DataFrame(cases, columns=["query", "images", "reference"]).drop(columns="images")
    for count in (len(cases), 10_000):
        table.iloc[np.arange(count) % len(cases)].to_csv("pairs.csv", index=False)
        took = seconds(command, "inkproof", "score", "--model", FOLDER, "pairs.csv", "--out", "scores.csv")
        given = f"{count} rows of {len(cases)} queries and {SIGNERS} enrolments"
        yield Row("score, cold", given, "rows/s", count / took, "a warm loop over `verify`", 1 / one_by_one)


def _nothing_to_do() -> Row:
    ours, floor = (_median_of([("dvc", verb, "evaluate")] * 4) for verb in ("repro", "status"))
    return Row("dvc repro with nothing to do, besides register", "cedar", "s", ours, "`dvc status` alone", floor)


def _median_of(commands: Iterable[tuple[object, ...]]) -> float:
    return median_seconds(lambda words: command(*words), commands)
