"""Verdicts on whole cheques and pages, and the memory that the largest images take. `verifying` runs these."""

import re
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from PIL import Image

from benchmarks.captures import clean, saved, scaled
from benchmarks.cells import apart
from benchmarks.speed.timing import Row, median_seconds
from benchmarks.surroundings import PAGES, Form
from inkproof import Enrolment, Scan, Verifier
from inkproof.imaging.scan import Box
from inkproof.serving.capacity import MAX_WORKERS


def rows(verifier: Verifier, cases: list[tuple[Path, Enrolment]]) -> Iterator[Row]:
    for name, form in (("a whole cheque", PAGES["cheque"]), ("an A4 page at 300 dpi", _enlarged(PAGES["letter"], 1.5))):
        files = [(saved(form.signed(clean(query.read_bytes())), "JPEG", quality=90), own) for query, own in cases]
        whole, boxed = (
            median_seconds(lambda case: verifier.verify(*case), [(Scan(file, box), own) for file, own in files])
            for box in (None, form.field.padded(25, form.blank.size[::-1]))
        )
        yield Row("verify, Python", f"{name}, as JPEG", "ms", 1000 * whole, "with its box given", 1000 * boxed)


def peak_memory(model: Path, query: Path, enrolment: Path) -> Row:
    page = PAGES["letter"].signed(clean(query.read_bytes())).resize((6700, 9500), Image.Resampling.BILINEAR)
    file = saved(page.convert("RGBA"), compress_level=1)
    together, alone = (apart(_peak_gibibytes, model, file, enrolment, count) for count in (MAX_WORKERS, 1))
    return Row(f"verify, peak memory of {MAX_WORKERS} at once", "64-megapixel RGBA PNG", "GiB", together, "one", alone)


def _peak_gibibytes(model: Path, file: bytes, enrolment: Path, count: int) -> float:
    with ThreadPoolExecutor(count) as pool:
        list(pool.map(Verifier.load(model).verify, [file] * count, [enrolment] * count))
    # getrusage would also count the peak of the process that started this one.
    [kibibytes] = re.findall(r"VmHWM:\s*(\d+)", Path("/proc/self/status").read_text())
    return int(kibibytes) / 2**20


def _enlarged(form: Form, factor: float) -> Form:
    return Form(scaled(form.blank, factor), Box(*(factor * side for side in form.field)))
