"""The figures of metrics.json as a short Markdown page. It holds no names and no images."""

from typing import Any

from inkproof.data.pairs import FORGERY_KINDS
from inkproof.data.splits import TEST, VALIDATION

SYNTHETIC_NOTICE = "Trained on synthetic signatures: these figures say nothing about real ones."
_COUNTS = {"far": ("false_accepts", "forged_pairs"), "frr": ("false_rejects", "genuine_pairs")}
_VERDICT_COLUMNS = {
    "FAR, skilled": ("skilled", "genuine"),
    "FAR, random": ("random", "genuine"),
    "FRR": ("genuine", "forged"),
    "genuine to review": ("genuine", "review"),
    "skilled to review": ("skilled", "review"),
}


def report(title: str, metrics: dict[str, Any]) -> str:
    lines = [f"# {title}", ""]
    if metrics["synthetic"]:
        lines += [f"**{SYNTHETIC_NOTICE}**", ""]
    lines += [
        f"The threshold, {metrics['threshold']:.4f}, was fixed on the validation writers.",
        "Brackets hold 95 % intervals from resampling writers.",
    ]
    for split in (TEST, VALIDATION):
        rows = [["", *(f"{kind} forgeries" for kind in FORGERY_KINDS)]]
        for rate in ("eer", "far", "frr", "aer", "acc", "auc"):
            rows.append([rate.upper(), *(_cell(metrics[split][kind], rate) for kind in FORGERY_KINDS)])
        lines += ["", f"## {split.capitalize()}: {metrics[split]['people']} people", "", *table(rows)]
        lines += ["", "Verdicts at the default rates:", "", *table(_verdict_rows(metrics[split]["verdicts"]))]
    return "\n".join(lines) + "\n"


def _verdict_rows(verdicts: dict[str, Any]) -> list[list[str]]:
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


def table(rows: list[list[str]]) -> list[str]:
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    rows = [rows[0], ["-" * width for width in widths], *rows[1:]]
    return ["| " + " | ".join(map(str.ljust, row, widths)) + " |" for row in rows]
