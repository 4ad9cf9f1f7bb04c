"""Run the CUDA tests and the networks' speed rows on this machine's GPU, and record both.

    python -m benchmarks.gpu_check WORK

It needs no dataset, and stops after ten minutes. It writes gpu.csv and speed.csv.
"""

import subprocess
import sys
import time
from pathlib import Path
from xml.etree import ElementTree

from benchmarks import results
from inkproof.models import gpu

SECONDS = 600
ROOT = Path(__file__).parents[1]


def main() -> None:
    parser = results.work_parser(__doc__)
    parser.add_argument("--dry-run", action="store_true", help="print the commands, and run nothing")
    options, deadline = parser.parse_args(), time.monotonic() + SECONDS
    work = options.work.resolve()
    report = work / "cuda-tests.xml"
    tests = ["pytest", "tests/test_cuda.py", f"--junitxml={report}"]
    speed = ["benchmarks.speed", str(work), "--only", "networks", f"--commit={options.commit}"]
    if options.dry_run:
        print(*(" ".join(["python -m", *command]) for command in (tests, speed)), sep="\n")
        return

    def run(command: list[str]) -> int:
        left = deadline - time.monotonic()
        return subprocess.run([sys.executable, "-m", *command], cwd=ROOT, timeout=left, check=False).returncode

    gpu.main()
    failed = run(tests)
    rows = [
        {"test": case.get("name"), "outcome": next((each.tag for each in case), "passed")}
        | {"hardware": results.hardware("cuda"), "commit": options.commit}
        for case in ElementTree.parse(report).iter("testcase")
    ]
    results.update("gpu.csv", rows, ["test", "hardware"])
    sys.exit(run(speed) or failed)


if __name__ == "__main__":
    main()
