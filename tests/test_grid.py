"""The reproduction grid, in a copy of the checkout's benchmarks."""

import shutil
import sys

import numpy as np
import pandas as pd

from benchmarks import reproduction
from benchmarks.pens import fitted_weights
from inkproof.scores import sigmoid
from tests.helpers import ROOT, shell

ONLY_THE_CORE = "import sys\nsys.modules.update(dict.fromkeys('boto3 dvc kfp matplotlib mlflow sklearn scipy'.split()))"


def test_the_committed_page_is_current():
    assert reproduction.PAGE.read_text() == reproduction.page(), "run `python -m benchmarks.reproduction`"


def test_it_runs_from_arrays_with_the_core_alone_and_only_what_is_missing(scans, tmp_path):
    table = shutil.copytree(ROOT / "benchmarks", tmp_path / "benchmarks") / "results/accuracy.csv"
    table.write_text(table.read_text().splitlines(keepends=True)[0])
    (tmp_path / "docs").mkdir()
    (tmp_path / "sitecustomize.py").write_text(ONLY_THE_CORE)
    for name in ("bhsig-b", "bhsig-h"):
        shutil.make_archive(tmp_path / name, "zip", scans)

    def grid(*options):
        small = ["--size=32x32", "--train=steps=2", "--datasets", "bhsig-b", "bhsig-h", "--only=^bhsig-b,idn,.*paper"]
        path = f"{tmp_path}:{ROOT / 'src'}"
        return shell(tmp_path, sys.executable, "-m", "benchmarks.grid", "work", *small, *options, PYTHONPATH=path)

    grid("--archives=.", "--arrays-only")
    shutil.rmtree(tmp_path / "work/data/raw")
    assert "1 cells to run" in grid() and "0 cells to run" in grid()
    rows = pd.read_csv(table)
    assert rows[["dataset", "trained_on", "references"]].to_numpy().tolist() == [
        ["bhsig-b", "bhsig-b", 1],
        ["bhsig-b", "bhsig-b", 3],
        ["bhsig-h", "bhsig-b", 1],
    ]
    lines = (tmp_path / "docs/reproduction.md").read_text().replace(" ", "").splitlines()
    assert any(
        line.startswith(f"|IDN|BHSig-B†|ACC95.32|{100 * rows.eer_skilled[0]:.2f}[") and "32x32" in line
        for line in lines
    )
    assert not any(line.startswith("|MSN|") for line in lines)


def test_only_a_pen_cue_that_tells_forgeries_gets_a_weight():
    rng, is_genuine = np.random.default_rng(0), np.arange(2000) % 2 == 0
    cues = rng.normal(size=(2001, 3)) * np.where(np.append(is_genuine, True)[:, None], [1, 1, 4], [4, 1, 1])
    cues[-1] = 0
    pairs = {"reference": 2000, "query": range(2000), "kind": np.where(is_genuine, "genuine", "skilled")}
    telling, idle, perverse = fitted_weights(pd.DataFrame(pairs).assign(score=sigmoid(rng.normal(is_genuine))), cues)
    assert telling > 0.5 and idle < 0.2 and perverse == 0
