"""The whole pipeline on a bank's worth of synthetic scans, beside a tenth of them."""

import re
import subprocess
import threading
import time
from collections import defaultdict
from collections.abc import Iterator
from contextlib import chdir, suppress
from pathlib import Path

import psutil

from benchmarks.speed.timing import Row
from benchmarks.speed.workspaces import new_workspace
from inkproof.config import Synthetic
from inkproof.data.manifest import ORIGIN
from inkproof.data.synthetic.writers import generate

WRITERS, GENUINE, FORGED = 10_000, 15, 10
WRITERS_A_STEP = 20
PROFILE = {"height": 48, "width": 112}  # a quarter of the default's pixels, to be done within the hour on two cores


class Meter:
    """The time and peak memory of each stage. DVC's own work counts towards the stage before it."""

    def __init__(self) -> None:
        self.seconds: dict[str, float] = defaultdict(float)
        self.bytes: dict[str, int] = defaultdict(int)
        self.stage = ""

    def run(self, stage: str, *words: str) -> None:
        self.stage, since = stage, time.perf_counter()
        with psutil.Popen(words, stdout=subprocess.PIPE, text=True) as process:
            threading.Thread(target=self._watch, args=[process], daemon=True).start()
            for line in process.stdout:
                print(line, end="", flush=True)
                if stage == "plan" and (started := re.match(r"Running stage '(\w+)", line)):
                    self.seconds[self.stage] += time.perf_counter() - since
                    self.stage, since = started[1], time.perf_counter()
        self.seconds[self.stage] += time.perf_counter() - since
        if process.returncode:
            raise SystemExit(f"{words} failed")

    def _watch(self, process: psutil.Popen) -> None:
        while process.returncode is None:
            with suppress(psutil.Error):
                family = [each.memory_info() for each in (process, *process.children(recursive=True))]
                # `shared` is what files back, and what the kernel can therefore take back.
                self.bytes[self.stage] = max(self.bytes[self.stage], sum(each.rss - each.shared for each in family))
            time.sleep(0.2)


def rows(archives: Path | None) -> Iterator[Row]:
    tenth, whole = (measured(writers) for writers in (WRITERS // 10, WRITERS))
    given = f"{WRITERS * (GENUINE + FORGED)} images of {WRITERS} writers, inknet at 48x112"
    for stage in whole.seconds:
        yield Row(f"scale, {stage}", given, "s", whole.seconds[stage], "a tenth", tenth.seconds[stage])
    totals = [sum(meter.seconds.values()) for meter in (whole, tenth)]
    yield Row("scale, all stages", given, "s", totals[0], "a tenth", totals[1])
    peaks = [max(meter.bytes.values()) / 1e9 for meter in (whole, tenth)]
    yield Row("scale, peak memory", given, "GB", peaks[0], "a tenth", peaks[1])


def measured(writers: int) -> Meter:
    if not ((scans := Path("scale", f"scans-{writers}").resolve()) / ORIGIN).exists():
        generate(scans, Synthetic(writers=writers, genuine=GENUINE, forged=FORGED))
    train, meter = {"steps": writers // WRITERS_A_STEP, "validations": 1}, Meter()
    with chdir(new_workspace(Path("scale", f"workspace-{writers}"), preprocess={"wide": PROFILE}, train=train)):
        meter.run("import", "inkproof", "import", "bank", str(scans))
        meter.run("plan", "dvc", "repro")
        meter.run("report", "inkproof", "report", "bank", "inknet", "--out", "report.html")
    for stage, took in meter.seconds.items():
        print(f"{writers} writers, {stage}: {took:.1f} s, {meter.bytes[stage] / 1e9:.2f} GB", flush=True)
    return meter
