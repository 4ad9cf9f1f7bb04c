"""docs/reproduction.md and its figure, from the committed tables: `python -m benchmarks.reproduction`."""

from collections.abc import Iterator
from pathlib import Path

import pandas as pd

from benchmarks import accuracy, papers, results, study
from benchmarks.recorded import mean, nearest_to_the_paper, rise, rise_text, runs_of, runs_with, skilled
from inkproof.reporting.markdown import table

PAGE = Path(__file__).resolve().parents[1] / "docs/reproduction.md"
TEMPLATE = Path(__file__).with_name("reproduction.md.in")
Rows = Iterator[list[str]]


def against(published: float, runs: pd.DataFrame) -> str:
    return "ahead" if float(mean(runs, "eer_skilled")) <= published else "**behind**"


def beside_papers() -> Rows:
    yield ["model", "dataset", "paper", "ours", "", "other people", "stranger's", "trained-on writers"]
    for model, dataset in study.PAPER_CELLS:
        if not (runs := nearest_to_the_paper(dataset, model)).empty:
            published = papers.PUBLISHED[model][dataset]
            ours = [skilled(runs), against(published, runs), *_other_eers(runs)]
            yield [model.upper(), papers.NAMES[dataset], f"{published:.2f}", *ours]


def with_strangers() -> Rows:
    yield ["model", "dataset", "ours", "other people"]
    for model, dataset in study.PAPER_CELLS:
        runs = runs_of(study.with_strangers(dataset, model))
        yield [model.upper(), papers.NAMES[dataset], skilled(runs), mean(runs, "eer_random")]


def _other_eers(runs: pd.DataFrame) -> list[str]:
    return [mean(runs, column) for column in ("eer_random", "stranger_eer", "training_eer")]


def causes() -> Rows:
    yield ["cell", "change", "EER", "rise", "other people", "stranger's", "trained-on writers"]
    for model, dataset in study.PAPER_CELLS:
        changes = [(name, each.after, rise_text(each)) for name, each in study.causes(dataset, model).items()]
        if runs_of(base := study.small(dataset, model)).empty:
            continue
        for name, cell, difference in [("none", base, ""), *changes]:
            if (runs := runs_of(cell)).empty:
                continue
            ours = [mean(runs, "eer_skilled"), difference, *_other_eers(runs)]
            yield [f"{model.upper()}, {papers.NAMES[dataset]}", name, *ours]


def ablations() -> Rows:
    yield ["table", "row", "paper", "ours", "paper's rise", "our rise", "", "other people", "stranger's"]
    for name, (best, *rows) in papers.ABLATIONS.items():
        for row in (best, *rows):
            if (runs := runs_of(study.ablation(row))).empty:
                continue
            claim, published = study.claim(best, row), row.error - best.error
            rises = [f"{published:+.1f}", rise_text(claim), _finding(published, rise(claim))]
            yield [
                *(name if row is best else "", row.name, f"{row.error:.2f}", mean(runs, "eer_skilled")),
                *([""] * 3 if row is best else rises),
                *(mean(runs, column) for column in ("eer_random", "stranger_eer")),
            ]


def _finding(published: float, ours: list[float]) -> str:
    if not ours:
        return ""
    _, low, high = ours
    if low > 0 or high < 0:
        return "holds" if low > 0 else "reversed"
    return "smaller, if any" if high < published else "undecided"


def strict() -> Rows:
    yield ["dataset", "EER", "other people", "5 references", "stranger's"]
    for dataset in papers.PUBLISHED["msn"]:
        one, five = (runs_with(study.strict(dataset).key | {"references": count}) for count in (1, 5))
        others = [mean(one, "eer_random"), mean(five, "eer_skilled"), mean(one, "stranger_eer")]
        yield [papers.NAMES[dataset], skilled(one), *others]


def languages() -> Rows:
    yield ["trained on", *(papers.NAMES[dataset] for dataset in papers.LANGUAGES)]
    for source, published in papers.LANGUAGES.items():
        cell = study.across_languages(source)
        found = {each.dataset: runs_with(cell.key_on(each)) for each in cell.tested}
        cells = zip((found[target] for target in papers.LANGUAGES), published, strict=True)
        yield [papers.NAMES[source], *(f"{mean(runs, 'acc')} ({figure:.2f})" for runs, figure in cells)]


def inknet_runs(dataset: str, trained_on: str, references: int = 1, with_pens: bool = False) -> pd.DataFrame:
    """Those on the reporting splits, with the recipe that ran last. CEDAR counts only with all its folds."""
    runs: pd.DataFrame = results.read(accuracy.TABLE)
    wanted = {"dataset": dataset, "model": "inknet", "trained_on": trained_on, "references": str(references)}
    runs = runs[(runs[list(wanted)] == pd.Series(wanted)).all(axis=1) & (runs.split_seed != "0")]
    protocol = rf"strict fold \d of {papers.CEDAR_FOLDS}" if dataset == "cedar" else "strict"
    runs = runs[runs.protocol.str.fullmatch(protocol) & (runs.variant.str.contains("pens_visible") == with_pens)]
    runs = runs[runs.variant.isin(runs.variant[-1:])]
    return runs[:0] if dataset == "cedar" and len(runs) % papers.CEDAR_FOLDS else runs


def inknet() -> Rows:
    yield ["training", "tested on", "recipe", "EER", "other people", "5 references", "stranger's"]
    for task, trained_on, datasets in papers.INKNET_TASKS:
        for dataset in datasets:
            one, five = (inknet_runs(dataset, trained_on, count) for count in (1, 5))
            if not one.empty:
                recipe = "0.5.0's" if "learning_rate" in one.variant.iloc[0] else "default"
                others = [mean(one, "eer_random"), mean(five, "eer_skilled"), mean(one, "stranger_eer")]
                yield [task, papers.NAMES[dataset], recipe, skilled(one), *others]


def with_pens() -> Rows:
    yield ["training", "tested on", "record", "with pens visible", "", "other people", "stranger's", "blind to pens"]
    for task, trained_on, datasets in papers.INKNET_TASKS:
        for dataset in datasets:
            seeing, blind = (inknet_runs(dataset, trained_on, with_pens=each) for each in (True, False))
            if not seeing.empty:
                record = papers.RECORDS[dataset]
                ours = [skilled(seeing), against(record, seeing), mean(seeing, "eer_random")]
                ours += [mean(seeing, "stranger_eer"), mean(blind, "eer_skilled")]
                yield [task, papers.NAMES[dataset], str(record), *ours]


def page() -> str:
    makers = beside_papers, with_strangers, causes, ablations, strict, languages, inknet, with_pens
    tables = {each.__name__: "\n".join(table(list(each()))) for each in makers}
    reseeded = " and ".join(filter(None, map(rise_text, study.reseeded())))
    return TEMPLATE.read_text(encoding="utf-8").format(reseeded=reseeded, **tables)


def write() -> None:
    PAGE.write_text(page(), encoding="utf-8")


if __name__ == "__main__":
    from benchmarks import figure  # the grid must run without Matplotlib

    write()
    figure.draw(PAGE.with_suffix(".png"))
