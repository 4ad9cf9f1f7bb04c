"""Reproduce both papers: train and measure each cell that accuracy.csv lacks, then rewrite docs/reproduction.md.

    python -m benchmarks.grid WORK --archives FOLDER [--parts ablations ...] [--jobs 2]

It needs only the core's dependencies. Once WORK/data/processed holds the arrays, it needs no archives either.
Killed, it goes on where it was.
"""

from contextlib import chdir

from benchmarks import differences, reproduction, results, study
from benchmarks.cells import parser, run_missing


def main() -> None:
    arguments = parser(__doc__)
    arguments.add_argument("--parts", nargs="+", choices=study.PARTS, default=list(study.PARTS))
    options = arguments.parse_args()
    run_missing((cell for part in options.parts for cell in study.PARTS[part]()), options)
    with chdir(options.work):
        rows = [each.row() for each in study.comparisons() if all(cell.scores_file.exists() for cell in each)]
    if rows:
        results.update(differences.TABLE, rows, differences.KEY)
    reproduction.write()


if __name__ == "__main__":
    main()
