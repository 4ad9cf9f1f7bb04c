"""report.html, in a real browser."""

import base64
import re
import shutil

import numpy as np
import pytest
from mlflow import MlflowClient

from inkproof.config import Promote
from inkproof.data.splits import TEST
from inkproof.data.tables import read_table
from inkproof.evaluation.results import Evaluation
from inkproof.files import read_json
from inkproof.pipeline.stages.evaluate import load
from inkproof.reporting import activations
from inkproof.reporting.html_report import render
from inkproof.reporting.markdown import fitness
from inkproof.settings import load_params
from tests.helpers import shell, split_figures

REPORTS = "reports/demo/blur"
CHARTS = ["ROC", "DET", "Score distributions", "Each writer's mean score", "Calibration"]


def test_the_page_stands_alone_and_shows_the_figures(studio, open_offline, tmp_path):
    page = open_offline(shutil.copy(studio / REPORTS / "report.html", tmp_path / "mailed.html"))
    captions, text = page.locator("figcaption").all_inner_texts(), page.inner_text("body")
    assert captions[:5] == CHARTS and captions.count("query") >= 2
    skilled = read_json(studio / REPORTS / "metrics.json")["test"]["skilled"]
    assert (
        f"{100 * skilled['eer']:.2f} % [" in text and f"({skilled['false_accepts']}/{skilled['forged_pairs']})" in text
    )
    assert all(words in text for words in ("Trained on synthetic", "Data audit", "given a stranger's reference"))
    assert text.index("Not fit for real") < text.index("EER")
    page.set_viewport_size({"width": 400, "height": 800})
    assert page.evaluate("document.documentElement.scrollWidth") <= 400


def test_mlflow_has_the_page(studio):
    client = MlflowClient(f"sqlite:///{studio}/mlflow.db")
    [run] = client.search_runs([client.get_experiment_by_name("inkproof-demo").experiment_id])
    assert "report.html" in [artifact.path for artifact in client.list_artifacts(run.info.run_id)]


def test_by_default_it_holds_no_name_and_no_pixel_of_a_signature(studio, monkeypatch):
    monkeypatch.chdir(studio)
    settings = load_params(studio / "params.yaml")["demo"]
    model, data = load("demo", settings, "blur")
    evaluation = Evaluation.read(studio / REPORTS / "metrics.json")
    text = (studio / REPORTS / "report.html").read_text()
    charts = [base64.b64decode(each).decode() for each in re.findall(r'svg\+xml;base64,([^"]+)', text)]
    assert len(charts) == 5 and not any("writer-0" in each for each in [text, *charts])

    # Apart from the coarse heat, it must be the same page whatever the images are.
    monkeypatch.setattr(activations, "occlusion_maps", lambda *arguments: (np.ones((4, 8)),) * 2)
    other = type(data)(255 - data.pixels, data.images, data.pairs)
    for with_signatures in (False, True):
        pages = {render("demo", settings, model, each, evaluation, with_signatures) for each in (data, other)}
        assert len(pages) == 1 + with_signatures


def test_signatures_and_names_come_only_when_asked_and_stay_text(studio, open_offline, tmp_path):
    folder = shutil.copytree(
        studio, tmp_path / "copy", ignore=shutil.ignore_patterns("raw", "cache", "mlflow.db*", "mlruns")
    )
    for path in (folder / REPORTS / "scores.csv", folder / "data/pairs/demo/images.csv"):
        path.write_text(path.read_text().replace("writer-0", "<b>writer</b>-0"))
    assert "another --out" in shell(
        folder, "inkproof", "report", "demo", "blur", "--out", f"{REPORTS}/report.html", status=2
    )
    shell(folder, "inkproof", "report", "demo", "blur", "--out", "private.html")
    assert (folder / "private.html").stat().st_mode & 0o077 == 0 and "private" not in shell(folder, "git", "status")

    page, scores = (
        open_offline(folder / "private.html"),
        read_table(folder / REPORTS / "scores.csv").astype({"score": float}),
    )
    worst = scores[(scores.split == TEST) & (scores.kind == "skilled")].score.idxmax()
    text = page.inner_text("body")
    assert (
        f"line {worst + 2} of" in text and f"query: {scores['query'][worst]}" in text and not page.locator("b").count()
    )


@pytest.mark.parametrize(("people", "verdict"), [(9, "Fit only for a trial."), (10, "Fit to use.")])
def test_too_few_people_cannot_show_that_a_model_is_fit(people, verdict):
    figures = split_figures(0.05, 0.01, 0.4).model_copy(update={"people": people})
    evaluation = Evaluation(synthetic=False, protocol="strict", threshold=0.5, validation=figures, test=figures)
    assert fitness(evaluation, Promote())[0] == verdict
