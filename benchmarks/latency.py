"""Time verdicts through each interface, with the champion of a workspace. Run it on a quiet machine.

python -m benchmarks.latency WORKSPACE DATASET
"""

import base64
import json
import os
import secrets
import subprocess
import tempfile
import time
import urllib.request
from collections.abc import Callable, Iterator
from contextlib import chdir
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from benchmarks import results
from benchmarks.captures import clean, photographed, saved
from benchmarks.server import serving
from inkproof.data.manifest import GENUINE, read_manifest
from inkproof.models.inference import encode
from inkproof.verifier.verifier import Verifier
from inkproof.workspace import paths

REFERENCES, PAIRS, DISTINCT_IMAGES = 5, 100_000, 1000


def timed(action: Callable[[Any], object], inputs: list[Any]) -> dict[str, Any]:
    action(inputs[0])
    times = []
    for each in inputs:
        start = time.perf_counter()
        action(each)
        times.append(1000 * (time.perf_counter() - start))
    return {"runs": len(times), "median_ms": round(np.median(times), 1), "p95_ms": round(np.quantile(times, 0.95), 1)}


def command(*words: object) -> int:
    """Returns a bound on its peak memory in MB: Linux counts ours, up to the start, as its own."""
    process = subprocess.Popen(["inkproof", *map(str, words)], stdout=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    assert os.waitstatus_to_exitcode(status) in (0, 1)
    return usage.ru_maxrss // 1024


def champion(dataset: str) -> str:
    return f"models:/inkproof-{dataset}@champion"


def measurements(dataset: str, scratch: Path) -> Iterator[tuple[str, dict[str, Any]]]:
    uri, raw = champion(dataset), paths.raw(dataset).resolve()
    manifest = read_manifest(raw).drop_duplicates("sha256")
    own = manifest[manifest.writer == manifest.writer.iloc[0]]
    references = [raw / path for path in own.path[own.label == GENUINE][:REFERENCES]]
    queries = [raw / path for path in own.path if raw / path not in references]

    yield "inkproof --help", timed(command, ["--help"] * 20)
    verifier = Verifier.load(uri)
    inks = np.stack([verifier.preprocess(raw / path) for path in manifest.path[:100]])
    yield "Python, encoding 100 preprocessed images", timed(partial(encode, verifier.model.network), [inks] * 5)
    enrolment, enrolled = verifier.enrol(references), scratch / "signer"
    enrolment.save(enrolled)
    yield "Python, enrolled", timed(lambda query: verifier.verify(query, enrolment), 4 * queries)
    yield "Python, not enrolled", timed(lambda query: verifier.verify(query, references), queries)
    photos = [saved(photographed(clean(query.read_bytes())), "JPEG", quality=90) for query in queries[:5]]
    yield "Python, enrolled, 12-megapixel JPEG", timed(lambda query: verifier.verify(query, enrolment), photos)

    for name, model in (("folder", paths.model(dataset, verifier.model.card.architecture)), ("registry", uri)):
        verify = ["verify", "--model", model, "--reference", enrolled]
        yield f"inkproof verify, cold, {name}", timed(lambda query: command(*verify, query), queries[:3])  # noqa: B023

    def post(address: str, query: Path) -> None:
        files = {"reference": enrolled, "query": query}
        row = {side: base64.b64encode(path.read_bytes()).decode() for side, path in files.items()}
        body = json.dumps({"dataframe_records": [row]}).encode()
        headers = {"Content-Type": "application/json", "Authorization": f"Bearer {token}"}
        with urllib.request.urlopen(urllib.request.Request(f"{address}/invocations", body, headers)) as response:
            assert json.load(response)["predictions"][0]["decision"]

    token = secrets.token_hex()
    for name, server in (
        ("HTTP, enrolled", ["mlflow", "models", "serve", "-m", uri, "--env-manager", "local"]),
        ("inkproof serve, enrolled", ["inkproof", "serve", "--model", uri]),
    ):
        with serving(Path(), *server, INKPROOF_TOKENS=token) as address:
            yield name, timed(partial(post, address), 2 * queries)

    pool = [raw / path for path in manifest.path[:DISTINCT_IMAGES]]
    for count in (PAIRS // 10, PAIRS):
        pairs = pd.DataFrame(
            np.random.default_rng(0).choice(np.array(pool), (count, 2)), columns=["reference", "query"]
        )
        pairs.to_csv(scratch / "pairs.csv", index=False)
        start = time.perf_counter()
        peak = command("score", "--model", uri, scratch / "pairs.csv", "--out", scratch / "scores.csv")
        took = {"runs": 1, "median_ms": round(1000 * (time.perf_counter() - start)), "peak_mb": peak}
        yield f"inkproof score, {count} pairs of {len(pool)} images", took


def main() -> None:
    arguments = results.workspace_parser(__doc__).parse_args()
    about = {"hardware": results.hardware("cpu"), "commit": arguments.commit}
    with chdir(arguments.workspace), tempfile.TemporaryDirectory() as scratch:
        found = [
            {"dataset": dataset, "model": model, "what": what, **figures, **about}
            for dataset in arguments.datasets
            for model in [Verifier.load(champion(dataset)).model.card.architecture]
            for what, figures in measurements(dataset, Path(scratch))
        ]
    results.update("latency.csv", found, ["dataset", "model", "what"])


if __name__ == "__main__":
    main()
