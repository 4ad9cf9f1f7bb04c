"""Lay out an evaluation as tables, and as a short Markdown page. They hold no names and no images."""

from inkproof.calibration.fitting import ENOUGH_PEOPLE
from inkproof.config import FORGED, GENUINE, Promote
from inkproof.data.pairs import FORGERY_KINDS, RANDOM, SKILLED
from inkproof.evaluation.gates import failed_gate
from inkproof.evaluation.results import LEAK_BELOW, Cue, Evaluation, Figures, Rates, SplitFigures

NOT_MEASURED = "not measured"
SYNTHETIC_NOTICE = "Trained on synthetic signatures: these figures say nothing about real ones."
_FORGERIES = [f"{kind} forgeries" for kind in FORGERY_KINDS]
_VERDICT_COLUMNS = {
    "genuine passed": (GENUINE, GENUINE),
    "genuine to review": (GENUINE, "review"),
    "genuine rejected": (GENUINE, FORGED),
    "skilled forgeries passed": (SKILLED, GENUINE),
    "other people passed": (RANDOM, GENUINE),
}

Table = list[list[str]]  # its first row is the header


def report(title: str, evaluation: Evaluation, limits: Promote) -> str:
    """Return report.md, which opens with whether the model is fit to use."""
    lines = [f"# {title}", "", "**{}** {}".format(*fitness(evaluation, limits)), ""]
    lines += [f"- {notice}" for notice in notices(evaluation)]
    for heading, tables in sections(evaluation).items():
        lines += ["", f"## {heading}"]
        for caption, rows in tables.items():
            lines += ["", caption, "", *table(rows)]
    return "\n".join(lines) + "\n"


def fitness(evaluation: Evaluation, limits: Promote) -> tuple[str, str]:
    """Return a sentence on whether the model is fit to use, and one on why. Test writers have no say in it."""
    if evaluation.protocol == "paper":
        return "Not fit to use.", "It was trained under the papers' protocol, which is only for comparison."
    if fault := failed_gate(evaluation.validation, limits):
        return "Not fit to use.", f"It fails a gate: {fault}."
    if evaluation.synthetic:
        return "Not fit for real signatures.", "It passes the gates, but has seen only synthetic ones."
    if (people := evaluation.validation.people) < ENOUGH_PEOPLE:
        return (
            "Fit only for a trial.",
            f"It passes the gates, but on {people} people, and it takes {ENOUGH_PEOPLE} to tell.",
        )
    if evaluation.validation.skilled.eer is None:
        return "Fit to tell people apart.", "It passes the gates, but how many forgers it lets through is not known."
    return "Fit to use.", "It passes the gates on the validation writers, and owes its figures to the reference."


def notices(evaluation: Evaluation) -> list[str]:
    """Return what a reader must know before trusting the figures."""
    found = [SYNTHETIC_NOTICE] if evaluation.synthetic else []
    if evaluation.test.skilled.eer is None:
        found.append("No skilled forgery was tested: the test writers have none.")
    if evaluation.protocol == "paper":
        found.append("The threshold was set on the test writers, and the model has trained on the validation writers.")
    splits = evaluation.splits.values()
    leaks = {cue.replace("_", " "): None for split in splits for cue, each in split.cues.items() if each.leaks}
    if any(split.stranger_eer is not None and split.stranger_eer < LEAK_BELOW for split in splits):
        leaks["the model itself"] = None
    if leaks:
        found.append(f"Forgeries can be told without the reference, by: {', '.join(leaks)}. See the shortcut check.")
    return [*found, "Brackets hold 95 % intervals from resampling writers."]


def sections(evaluation: Evaluation) -> dict[str, dict[str, Table]]:
    """Return the report's tables by heading and caption. What the verdicts do comes first."""
    found = {}
    for split, figures in reversed(evaluation.splits.items()):
        pairs = f"Single pairs at the equal-error threshold, {evaluation.threshold:.4f}, which no verdict uses:"
        tables = {
            "Verdicts at the default rates:": verdict_rows(figures),
            "EER by the number of references:": reference_rows(figures),
            pairs: rate_rows(figures),
        }
        found[f"{split.capitalize()}: {figures.people} people"] = {
            key: rows for key, rows in tables.items() if rows[1:]
        }
    caption = (
        "EER on skilled forgeries without the right reference; 50 % is chance. The model sees only what is processed."
    )
    return found | {"Shortcut check": {caption: _shortcut_rows(evaluation)}}


def verdict_rows(figures: SplitFigures) -> Table:
    """Tabulate what the default verdicts do, for each number of references."""
    rows = [["references", *_VERDICT_COLUMNS]]
    for name, kinds in figures.verdicts.items():
        cells = [
            kinds[kind].cell(decision) if kind in kinds else NOT_MEASURED
            for kind, decision in _VERDICT_COLUMNS.values()
        ]
        rows.append([name.removeprefix("references_"), *cells])
    return rows


def reference_rows(figures: SplitFigures) -> Table:
    """Tabulate the EER for each number of references."""
    rows = ([str(count), *map(_cell, each.by_kind.values())] for count, each in figures.by_references.items())
    return [["references", *_FORGERIES], *rows]


def rate_rows(figures: Figures) -> Table:
    """Tabulate every rate for each kind of forgery."""
    rates = ("eer", "far", "frr", "aer", "acc", "auc")
    return [
        ["", *_FORGERIES],
        *([rate.upper(), *(_cell(each, rate) for each in figures.by_kind.values())] for rate in rates),
    ]


def table(rows: Table) -> list[str]:
    """Return the lines of a Markdown table whose columns line up."""
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    rows = [rows[0], ["-" * width for width in widths], *rows[1:]]
    return ["| " + " | ".join(map(str.ljust, row, widths, strict=True)) + " |" for row in rows]


def _shortcut_rows(evaluation: Evaluation) -> Table:
    splits, rows = evaluation.splits.values(), [["judged by", *evaluation.splits]]
    for name in evaluation.validation.cues | evaluation.test.cues:
        cues = [split.cues.get(name) for split in splits]
        rows.append(
            [name.replace("_", " "), *(_cell(cue) + " leaks" * cue.leaks if cue else NOT_MEASURED for cue in cues)]
        )
    blind = [NOT_MEASURED if split.stranger_eer is None else f"{100 * split.stranger_eer:.2f} %" for split in splits]
    return [*rows, ["the model, given a stranger's reference", *blind]]


def _cell(rates: Rates | Cue, rate: str = "eer") -> str:
    values = dict(rates)
    if values[rate] is None:
        return NOT_MEASURED
    counts = {"far": " ({false_accepts}/{forged_pairs})", "frr": " ({false_rejects}/{genuine_pairs})"}
    text = f"{100 * values[rate]:.2f} % [{100 * values[f'{rate}_low']:.1f}, {100 * values[f'{rate}_high']:.1f}]"
    return text + counts.get(rate, "").format(**values)
