"""Reproduce both papers: train and measure each cell that accuracy.csv lacks, then rewrite docs/reproduction.md.

    python -m benchmarks.grid WORK --archives FOLDER [--parts ablations ...] [--jobs 2]

It needs only the core's dependencies. Once WORK/data/processed holds the arrays, it needs no archives either.
Killed, it goes on where it was.
"""

import re
from contextlib import chdir

from benchmarks import accuracy, differences, reproduction, results, study
from benchmarks.cells import parser, run_missing
from benchmarks.recorded import rise


def main() -> None:
    arguments = parser(__doc__)
    arguments.add_argument("--parts", nargs="+", choices=study.PARTS, default=list(study.PARTS))
    options = arguments.parse_args()
    cells = [cell for part in options.parts for cell in study.PARTS[part]()]
    wanted = {line for cell in cells if re.search(options.only, line := accuracy.line(cell.key))}
    unmeasured = [each for each in study.comparisons() if not rise(each)]
    # A paired interval needs both cells' scores, which a run in another work folder has not left here.
    compared = (cell for each in unmeasured if wanted >= set(each.key.values()) for cell in each)
    run_missing(cells, options, again=[cell for cell in compared if not (options.work / cell.scores_file).exists()])
    with chdir(options.work):
        rows = [each.row() for each in unmeasured if all(cell.scores_file.exists() for cell in each)]
    if rows:
        results.update(differences.TABLE, rows, differences.KEY)
    reproduction.write()


if __name__ == "__main__":
    main()
