"""The figures of metrics.json as tables, and as a short Markdown page. They hold no names and no images."""

from typing import Any

from inkproof.data.pairs import FORGERY_KINDS
from inkproof.data.splits import TEST, VALIDATION

LEAK_BELOW = 0.3  # an EER without the right reference
SYNTHETIC_NOTICE = "Trained on synthetic signatures: these figures say nothing about real ones."
_FORGERIES = [f"{kind} forgeries" for kind in FORGERY_KINDS]
_COUNTS = {"far": ("false_accepts", "forged_pairs"), "frr": ("false_rejects", "genuine_pairs")}
_VERDICT_COLUMNS = {
    "FAR, skilled": ("skilled", "genuine"),
    "FAR, random": ("random", "genuine"),
    "FRR": ("genuine", "forged"),
    "genuine to review": ("genuine", "review"),
    "skilled to review": ("skilled", "review"),
}


Table = list[list[str]]  # its first row is the header


def report(title: str, metrics: dict[str, Any]) -> str:
    lines = [f"# {title}", "", *(f"- {notice}" for notice in notices(metrics))]
    for heading, tables in sections(metrics).items():
        lines += ["", f"## {heading}"]
        for caption, rows in tables.items():
            lines += ["", caption, "", *table(rows)]
    return "\n".join(lines) + "\n"


def headline(metrics: dict[str, Any]) -> dict[str, float]:
    """Return the few figures that DVC's tables show."""
    found = {
        f"{split}_{kind}_eer": metrics[split][kind]["eer"] for split in (VALIDATION, TEST) for kind in FORGERY_KINDS
    }
    verdicts = metrics[TEST]["verdicts"].get("references_3") or metrics[TEST]["verdicts"].get("references_1", {})
    found |= {f"test_{kind}_passed": verdicts.get(kind, {}).get("genuine") for kind in ("genuine", "skilled")}
    return {name: round(value, 4) for name, value in found.items() if value is not None}


def notices(metrics: dict[str, Any]) -> list[str]:
    found = [SYNTHETIC_NOTICE] if metrics["synthetic"] else []
    if metrics["protocol"] == "paper":
        found.append(
            f"The papers' protocol, only for comparison: the threshold, {metrics['threshold']:.4f}, was set on the "
            "test writers, and the model has trained on the validation writers."
        )
    else:
        found.append(f"The threshold, {metrics['threshold']:.4f}, was fixed on the validation writers.")
    splits = metrics[VALIDATION], metrics[TEST]
    leaks = {cue.replace("_", " "): None for split in splits for cue, each in split["cues"].items() if each["leaks"]}
    if any(split["stranger_eer"] is not None and split["stranger_eer"] < LEAK_BELOW for split in splits):
        leaks["the model itself"] = None
    if leaks:
        found.append(f"Forgeries can be told without the reference, by: {', '.join(leaks)}. See the shortcut check.")
    return [*found, "Brackets hold 95 % intervals from resampling writers."]


def sections(metrics: dict[str, Any]) -> dict[str, dict[str, Table]]:
    """Tables by heading and caption."""
    found = {}
    for split in (TEST, VALIDATION):
        figures = metrics[split]
        tables = {
            "With one reference:": rate_rows(figures),
            "EER by the number of references:": _reference_rows(figures),
            "Verdicts at the default rates:": _verdict_rows(figures["verdicts"]),
        }
        found[f"{split.capitalize()}: {figures['people']} people"] = {
            key: rows for key, rows in tables.items() if rows[1:]
        }
    caption = (
        "EER on skilled forgeries without the right reference; 50 % is chance. The model sees only what is processed."
    )
    return found | {"Shortcut check": {caption: _shortcut_rows(metrics)}}


def rate_rows(figures: dict[str, Any]) -> Table:
    rates = ("eer", "far", "frr", "aer", "acc", "auc")
    return [
        ["", *_FORGERIES],
        *([rate.upper(), *(_cell(figures[kind], rate) for kind in FORGERY_KINDS)] for rate in rates),
    ]


def _reference_rows(figures: dict[str, Any]) -> Table:
    several = {
        name.removeprefix("references_"): each for name, each in figures.items() if name.startswith("references_")
    }
    rows = (
        [count, *(_cell(each[kind], "eer") for kind in FORGERY_KINDS)]
        for count, each in ({"1": figures} | several).items()
    )
    return [["references", *_FORGERIES], *rows]


def _shortcut_rows(metrics: dict[str, Any]) -> Table:
    splits = [metrics[VALIDATION], metrics[TEST]]
    rows = [["judged by", VALIDATION, TEST]]
    for cue in splits[0]["cues"] | splits[1]["cues"]:
        each = [split["cues"].get(cue, {"eer": None}) for split in splits]
        rows.append(
            [cue.replace("_", " "), *(_cell(one, "eer") + (" leaks" if one.get("leaks") else "") for one in each)]
        )
    blind = [
        "not measured" if split["stranger_eer"] is None else f"{100 * split['stranger_eer']:.2f} %" for split in splits
    ]
    return [*rows, ["the model, given a stranger's reference", *blind]]


def _verdict_rows(verdicts: dict[str, Any]) -> Table:
    rows = [["references", *_VERDICT_COLUMNS]]
    for name, kinds in verdicts.items():
        cells = [_share(kinds.get(kind), outcome) for kind, outcome in _VERDICT_COLUMNS.values()]
        rows.append([name.removeprefix("references_"), *cells])
    return rows


def _share(shares: dict[str, float] | None, outcome: str) -> str:
    if shares is None:
        return "not measured"
    return f"{100 * shares[outcome]:.2f} % ({shares[outcome] * shares['trials']:.0f}/{shares['trials']})"


def _cell(figures: dict[str, Any], rate: str) -> str:
    if figures[rate] is None:
        return "not measured"
    text = f"{100 * figures[rate]:.2f} % [{100 * figures[f'{rate}_low']:.1f}, {100 * figures[f'{rate}_high']:.1f}]"
    return text + (" ({}/{})".format(*(figures[count] for count in _COUNTS[rate])) if rate in _COUNTS else "")


def table(rows: Table) -> list[str]:
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    rows = [rows[0], ["-" * width for width in widths], *rows[1:]]
    return ["| " + " | ".join(map(str.ljust, row, widths, strict=True)) + " |" for row in rows]
