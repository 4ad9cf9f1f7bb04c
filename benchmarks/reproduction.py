"""docs/reproduction.md, from accuracy.csv: `python -m benchmarks.reproduction`."""

import math
from pathlib import Path
from typing import Any

import pandas as pd

from benchmarks import papers, results
from inkproof.config import TrainConfig
from inkproof.reporting.markdown import table

PAGE = Path(__file__).resolve().parents[1] / "docs/reproduction.md"
TEMPLATE = Path(__file__).with_name("reproduction.md.in")
MISSING = ""
RECIPE = {"default", *TrainConfig.model_fields}  # the words of `variant` that leave the model and its input alone


def runs_of(
    dataset: str,
    model: str,
    choices: dict[str, Any],
    protocol: str = "paper",
    trained_on: str = "",
    references: int = 1,
) -> pd.DataFrame:
    """Those on the reporting splits, at the largest size that has any, with the recipe that ran there last."""
    runs: pd.DataFrame = results.read("accuracy.csv")
    wanted = {"dataset": dataset, "model": model, "trained_on": trained_on or dataset, "references": str(references)}
    runs = runs[(runs[list(wanted)] == pd.Series(wanted)).all(axis=1) & (runs.split_seed != "0")]
    departures = {f"{name}={value}" for name, value in choices.items()}
    fits = [
        {word for word in variant.split() if word.split("=")[0] not in RECIPE} == departures for variant in runs.variant
    ]
    runs = runs[runs.protocol.str.fullmatch(protocol) & pd.Series(fits, runs.index, bool)]
    if not runs.empty:
        latest = max(runs.to_dict("records")[::-1], key=lambda run: math.prod(map(int, run["input_size"].split("x"))))
        runs = runs[(runs.input_size == latest["input_size"]) & (runs.variant == latest["variant"])]
    return runs


def mean(runs: pd.DataFrame, column: str) -> str:
    return MISSING if runs.empty or not runs[column].all() else f"{100 * runs[column].astype(float).mean():.2f}"


def skilled(runs: pd.DataFrame) -> str:
    """One run has its 95 % interval, and several their range."""
    if runs.empty:
        return MISSING
    if len(runs) == 1:
        low, high = (100 * float(runs[bound].item()) for bound in ("eer_low", "eer_high"))
        return f"{mean(runs, 'eer_skilled')} [{low:.1f}, {high:.1f}]"
    each = 100 * runs.eer_skilled.astype(float)
    return f"{mean(runs, 'eer_skilled')} ({each.min():.1f} to {each.max():.1f} in {len(runs)} runs)"


def how(runs: pd.DataFrame) -> str:
    return "" if runs.empty else f"{runs.input_size.iloc[0]}, {runs.minutes.astype(float).mean():.0f} min"


def against(published: str, runs: pd.DataFrame) -> str:
    if not published:
        return ""
    measure, figure = published.split()
    gain = (
        float(mean(runs, "acc")) - float(figure)
        if measure == "ACC"
        else float(figure) - float(mean(runs, "eer_skilled"))
    )
    return "ahead" if gain >= 0 else "**behind**"


def strict_runs(dataset: str, trained_on: str, references: int, choices: dict[str, Any]) -> pd.DataFrame:
    """CEDAR counts only with all its folds."""
    protocol = rf"strict fold \d of {papers.CEDAR_FOLDS}" if dataset == "cedar" else "strict"
    runs = runs_of(dataset, "inknet", choices, protocol, trained_on, references)
    return runs[:0] if dataset == "cedar" and len(runs) % papers.CEDAR_FOLDS else runs


def inknet() -> str:
    rows = [["training", "tested on", "recipe", "EER", "EER, random", "5 references", "stranger's"]]
    for task, trained_on, datasets in papers.INKNET_TASKS:
        for dataset in datasets:
            one, five = (strict_runs(dataset, trained_on, count, {}) for count in (1, 5))
            if not one.empty:
                recipe = "0.5.0's" if "learning_rate" in one.variant.iloc[0] else "default"
                others = [mean(one, "eer_random"), mean(five, "eer_skilled"), mean(one, "stranger_eer")]
                rows.append([task, papers.NAMES[dataset], recipe, skilled(one), *others])
    return "\n".join(table(rows))


def with_pens() -> str:
    rows = [["training", "tested on", "record", "with pens visible", "", "EER, random", "stranger's", "blind to pens"]]
    for task, trained_on, datasets in papers.INKNET_TASKS:
        for dataset in datasets:
            seeing, blind = (strict_runs(dataset, trained_on, 1, each) for each in ({"pens_visible": True}, {}))
            if not seeing.empty:
                record = papers.RECORDS[dataset]
                ours = [skilled(seeing), against(f"EER {record}", seeing), mean(seeing, "eer_random")]
                ours += [mean(seeing, "stranger_eer"), mean(blind, "eer_skilled")]
                rows.append([task, papers.NAMES[dataset], str(record), *ours])
    return "\n".join(table(rows))


def languages() -> str:
    rows = [["trained on", *(papers.NAMES[dataset] for dataset in papers.LANGUAGES), "input, training"]]
    for source, published in papers.LANGUAGES.items():
        cells = []
        for target, figure in zip(papers.LANGUAGES, published, strict=True):
            runs = runs_of(target, "idn", {}, trained_on=source)
            ours = MISSING if runs.empty else f"{mean(runs, 'acc')}, EER {mean(runs, 'eer_skilled')}"
            cells.append(f"{ours} ({figure:.2f})")
        rows.append([papers.NAMES[source], *cells, how(runs_of(source, "idn", {}))])
    return "\n".join(table(rows))


def page() -> str:
    return TEMPLATE.read_text(encoding="utf-8").format(
        models="",
        ablations="",
        languages=languages(),
        inknet=inknet(),
        with_pens=with_pens(),
    )


def write() -> None:
    PAGE.write_text(page(), encoding="utf-8")


if __name__ == "__main__":
    write()
