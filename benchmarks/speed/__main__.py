"""Time everything beside a baseline, and write speed.csv. Run it on a quiet machine.

    python -m benchmarks.speed WORK --archives FOLDER [--only networks ...]

On two cores it takes about an hour, most of it `scale`. `networks` and `convergence` use a GPU if there is one, and
need only the core's dependencies and WORK/data/processed.
"""

from contextlib import chdir
from importlib import import_module

from benchmarks import results
from inkproof import process

PARTS = ["networks", "convergence", "preprocessing", "verifying", "batches", "service", "demo", "scale"]


def main() -> None:
    parser = results.work_parser(__doc__)
    parser.add_argument("--only", nargs="+", choices=PARTS, default=PARTS)
    options = parser.parse_args()
    process.set_up()
    options.work.mkdir(parents=True, exist_ok=True)
    with chdir(options.work):
        for part in options.only:
            for row in import_module(f"benchmarks.speed.{part}").rows(options.archives):
                results.update(
                    "speed.csv", [row.as_record() | {"commit": options.commit}], ["task", "input", "hardware"]
                )


if __name__ == "__main__":
    main()
