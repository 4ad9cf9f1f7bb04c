"""The steady rate of `inkproof score` with the starter, on cropped signatures and on whole cheques."""

import time
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

import pandas as pd
import psutil

from benchmarks.captures import clean, saved
from benchmarks.cells import ensure_raw
from benchmarks.speed.timing import Row, seconds
from benchmarks.surroundings import PAGES
from inkproof import Enrolment, Verifier
from inkproof.config import GENUINE
from inkproof.data.manifest import read_manifest
from inkproof.workspace import paths

DATASET, FOLDER = "bhsig-h", Path("batches")
FEW, MANY, REFERENCES = 100, 1000, 5


def rows(archives: Path | None) -> Iterator[Row]:
    ensure_raw(DATASET, archives)
    verifier = Verifier.load()
    crops = _pairs(verifier)
    cheques = crops.assign(query=[str(_on_a_cheque(query, number)) for number, query in enumerate(crops["query"])])
    for name, pairs in (("cropped signatures", crops), ("whole cheques", cheques)):
        (short, low), (long, high) = (_scored(pairs[:count]) for count in (FEW, MANY))
        given, rate = f"distinct {name}", (MANY - FEW) / (long - short)
        looping = FEW / seconds(_loop, verifier, pairs.sample(FEW, random_state=0).sort_index())
        yield Row("score, steady", given, "rows/s", rate, "a warm loop over `verify`", looping)
        yield Row(f"score, peak memory over {MANY} rows", given, "MiB", high, f"over {FEW}", low)


def _pairs(verifier: Verifier) -> pd.DataFrame:
    """Each writer's other images, genuine and forged, against their enrolment."""
    raw, found = paths.raw(DATASET).resolve(), []
    for writer, own in read_manifest(raw).drop_duplicates("sha256").groupby("writer"):
        references, enrolment = own[own.label == GENUINE][:REFERENCES], (FOLDER / f"{writer}.enrolment").resolve()
        verifier.enrol([raw / path for path in references.path]).save(enrolment)
        found += [(enrolment, raw / path) for path in own.path.drop(references.index)]
        if len(found) >= MANY:
            break
    return pd.DataFrame(found[:MANY], columns=["reference", "query"])


def _on_a_cheque(signature: Path, number: int) -> Path:
    if not (file := FOLDER / f"{number}.jpg").exists():
        file.write_bytes(saved(PAGES["cheque"].signed(clean(signature.read_bytes())), "JPEG", quality=90))
    return file.resolve()


def _loop(verifier: Verifier, pairs: pd.DataFrame) -> None:
    for path, own in pairs.groupby("reference"):
        enrolment = Enrolment.load(str(path))
        for query in own["query"]:
            verifier.verify(query, enrolment)


def _scored(pairs: pd.DataFrame) -> tuple[float, float]:
    """The command's seconds, and its peak memory in MiB."""
    pairs.to_csv(table := FOLDER / "pairs.csv", index=False)
    started, peak = time.perf_counter(), 0
    process = psutil.Popen(["inkproof", "score", table, "--out", FOLDER / "scores.csv"])
    while process.poll() is None:
        with suppress(psutil.NoSuchProcess):
            peak = max(peak, process.memory_info().rss)
        time.sleep(0.05)
    if process.returncode:
        raise SystemExit("inkproof score failed")
    return time.perf_counter() - started, peak / 2**20
