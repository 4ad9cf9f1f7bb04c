"""docs/reproduction.png: our figures against the papers'."""

from pathlib import Path

from matplotlib.axes import Axes
from matplotlib.figure import Figure

from benchmarks import papers, study
from benchmarks.recorded import mean, nearest_to_the_paper, rise, skilled_bounds

OURS, PUBLISHED = "#0072b2", "#d55e00"

# A label, the published figure, and ours with its bounds.
Line = tuple[str, float, float, float, float]


def draw(path: Path) -> None:
    figure = Figure((11, 4.6), layout="constrained")
    left, right = figure.subplots(1, 2)
    _plot(left, _cells(), "The published results", "EER on skilled forgeries, %")
    _plot(right, _claims(), "The ablations, on BHSig-B", "rise in EER over the paper's best row, points")
    left.set_xlim(0)
    right.axvline(0, color="black", linewidth=0.8)
    left.legend(loc="lower right")
    figure.savefig(path, dpi=100)


def _cells() -> list[Line]:
    return [
        (
            f"{model.upper()}, {papers.NAMES[dataset]}",
            papers.PUBLISHED[model][dataset],
            float(mean(runs, "eer_skilled")),
            *skilled_bounds(runs),
        )
        for model, dataset in study.PAPER_CELLS
        if not (runs := nearest_to_the_paper(dataset, model)).empty
    ]


def _claims() -> list[Line]:
    return [
        (f"{name}: {row.name}", row.error - best.error, found[0], found[1], found[2])
        for name, (best, *rows) in papers.ABLATIONS.items()
        for row in rows
        if (found := rise(study.claim(best, row)))
    ]


def _plot(axes: Axes, lines: list[Line], title: str, unit: str) -> None:
    labels, published, ours, low, high = zip(*lines, strict=True)
    axes.hlines(labels, low, high, color=OURS)
    axes.plot(ours, labels, "o", color=OURS, label="ours")
    axes.plot(published, labels, "D", color=PUBLISHED, label="published")
    axes.set(title=title, xlabel=unit)
    axes.invert_yaxis()
    axes.spines[["top", "right"]].set_visible(False)
