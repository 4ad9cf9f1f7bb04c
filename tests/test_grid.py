"""The reproduction grid, in a copy of the checkout's benchmarks."""

import shutil
import sys

import numpy as np
import pandas as pd
import pytest

from benchmarks import reproduction, study
from benchmarks.differences import paired_difference
from benchmarks.pens import fitted_weights
from inkproof.evaluation.protocol import figures
from inkproof.scores import sigmoid
from tests.helpers import ROOT, shell

ONLY_THE_CORE = "import sys\nsys.modules.update(dict.fromkeys('boto3 dvc kfp matplotlib mlflow sklearn scipy'.split()))"


def test_the_committed_page_is_current():
    assert reproduction.PAGE.read_text() == reproduction.page(), "run `python -m benchmarks.reproduction`"


def test_it_runs_from_arrays_with_the_core_alone_and_only_what_is_missing(scans, tmp_path):
    folder = shutil.copytree(ROOT / "benchmarks", tmp_path / "benchmarks")
    for table in (folder / "results/accuracy.csv", folder / "results/differences.csv"):
        table.write_text(table.read_text().splitlines(keepends=True)[0])
    cells = folder / "study.py"
    cells.write_text(cells.read_text().replace('"size": "64x112", "steps": 400', '"size": "32x32", "steps": 2'))
    (tmp_path / "docs").mkdir()
    (tmp_path / "sitecustomize.py").write_text(ONLY_THE_CORE)
    shutil.make_archive(tmp_path / "cedar", "zip", scans)

    def grid(*options):
        two = ["--parts=causes", "--only=^cedar,msn,steps=2 [^,]*validations=1( input=without_mask)?,.*32x32"]
        path = f"{tmp_path}:{ROOT / 'src'}"
        return shell(tmp_path, sys.executable, "-m", "benchmarks.grid", "work", *two, *options, PYTHONPATH=path)

    grid("--archives=.", "--arrays-only")
    shutil.rmtree(tmp_path / "work/data/raw")
    assert "2 cells to run" in grid() and "0 cells to run" in grid()
    (folder / "results/differences.csv").write_text("before,after,rise,rise_low,rise_high\n")
    min(tmp_path.glob("work/scores/*.gz")).unlink()
    assert "1 cells to run" in grid(), "a comparison needs the scores of a cell that accuracy.csv already has"
    masked, unmasked = (np.load(each) for each in sorted(tmp_path.glob("work/data/processed/cedar/*/images.npy")))
    assert np.median(masked) == 0 < np.median(unmasked)

    before, after = pd.read_csv(folder / "results/accuracy.csv").sort_values("variant").eer_skilled
    [rise] = pd.read_csv(folder / "results/differences.csv").rise
    assert rise == pytest.approx(after - before, abs=2e-4)
    page = (tmp_path / "docs/reproduction.md").read_text().replace(" ", "")
    assert f"tintshows|{100 * after:.2f}|{100 * rise:+.1f}[" in page and "|size:" not in page


def test_a_paired_interval_finds_a_rise_that_the_writers_own_spread_would_hide():
    rng, is_genuine = np.random.default_rng(0), np.arange(8000) % 2 == 0
    person = np.arange(8000) // 200
    gap, noise = rng.uniform(0, 5, 40)[person], rng.normal(size=8000)
    pairs = pd.DataFrame({"person": person, "kind": np.where(is_genuine, "genuine", "skilled")})
    before, after = (pairs.assign(score=sigmoid(noise + (is_genuine - 0.5) * gap * each)) for each in (1, 0.9))

    found, alone = paired_difference(before, after), figures(before, 0.5, 2000).skilled
    assert 0 < found["rise_low"] < found["rise"] < found["rise_high"] < alone.eer_high - alone.eer
    with pytest.raises(ValueError, match="same people"):
        paired_difference(before, after[after.person > 0])


def test_each_experiment_departs_from_its_base_as_its_name_says():
    changed = {name: each.after for name, each in study.causes("cedar", "msn").items()}
    shares = {name: cell.settings.train_config_of("msn").random_share for name, cell in changed.items()}
    assert {name for name, share in shares.items() if share} == {"negatives: other people too"}
    cells = [study.small("cedar", "msn"), *changed.values()]
    assert len({cell.scores_file for cell in cells}) == len({cell.checkpoint.key for cell in cells}) == 8
    assert {(cell.settings.protocol, cell.settings.split) for cell in cells} == {("paper", cells[0].settings.split)}


def test_only_a_pen_cue_that_tells_forgeries_gets_a_weight():
    rng, is_genuine = np.random.default_rng(0), np.arange(2000) % 2 == 0
    cues = rng.normal(size=(2001, 3)) * np.where(np.append(is_genuine, True)[:, None], [1, 1, 4], [4, 1, 1])
    cues[-1] = 0
    pairs = {"reference": 2000, "query": range(2000), "kind": np.where(is_genuine, "genuine", "skilled")}
    telling, idle, perverse = fitted_weights(pd.DataFrame(pairs).assign(score=sigmoid(rng.normal(is_genuine))), cues)
    assert telling > 0.5 and idle < 0.2 and perverse == 0
