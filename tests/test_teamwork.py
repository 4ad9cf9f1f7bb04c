"""A workspace that is shared, moved and experimented in."""

import json
import shutil
import sqlite3
import sys

from inkproof.bundle.card import identity
from inkproof.files import read_json, write_json
from tests.helpers import altered_model, commit_all, set_params, shell


def test_a_colleagues_scans_are_not_dropped_by_a_clone_that_has_not_pulled_them(workspace, scans, inkproof, tmp_path):
    parts = [tmp_path / name for name in "abc"]
    for at, writer in enumerate(sorted(scans.iterdir())):
        shutil.copytree(writer, parts[at % 3] / writer.name)
    inkproof("import", "bank", parts[0])
    stale = shutil.copytree(workspace, tmp_path / "stale")
    inkproof("import", "bank", parts[1], "--append")
    pointer = (workspace / "data/raw/bank.dvc").read_text()
    (stale / "data/raw/bank.dvc").write_text(pointer)  # as `git pull` does
    for command, status in ((["inkproof", "import", "bank", parts[2], "--append"], 2), (["dvc", "repro"], 255)):
        assert "dvc pull data/raw/bank.dvc" in shell(stale, *command, status=status)
        assert (stale / "data/raw/bank.dvc").read_text() == pointer


def test_a_moved_workspace_keeps_its_registry_and_leaves_the_old_place_alone(studio, tmp_path):
    moved = shutil.copytree(studio, tmp_path / "moved")
    with sqlite3.connect(moved / "mlflow.db") as database:  # as if it had been made in a folder that is gone
        for table, column in (
            ("experiments", "artifact_location"),
            ("runs", "artifact_uri"),
            ("model_versions", "source"),
            ("model_versions", "storage_location"),
        ):
            database.execute(
                f"UPDATE {table} SET {column} = replace({column}, ?, ?)", [str(studio), str(tmp_path / "gone")]
            )
    program = "from inkproof import Verifier; print(Verifier.load('models:/inkproof-demo@champion').identity)"
    assert read_json(moved / "reports/demo/blur/metrics.json")["model"] in shell(moved, sys.executable, "-c", program)
    metrics = read_json(path := moved / "reports/demo/blur/metrics.json")
    write_json(path, metrics | {"threshold": 0.25})  # so that its run gets new artifacts
    assert "already registered" in shell(moved, "inkproof", "register", "demo")
    assert not (tmp_path / "gone").exists()


def test_a_change_that_reaches_no_stage_is_an_error(workspace, inkproof):
    set_params(workspace, {"models": ["inknet"], "datasets.demo": {"synthetic": {"writers": 8}}})
    commit_all(workspace)
    for changes, status in (
        ({"inknet.train.learning_rate": 0.1}, 0),
        ({"train.learning_rate": 0.1}, 2),
        ({"msn.pairs": 2}, 2),
    ):
        shell(workspace, "git", "checkout", "params.yaml")
        set_params(workspace, changes)
        assert (f"{min(changes)} reaches no stage" in inkproof("plan", status=status)) == bool(status)


def test_an_experiment_can_be_tried_dry_and_is_shown_in_a_few_columns(studio, tmp_path):
    copy = shutil.copytree(studio, tmp_path / "copy")
    commit_all(copy)
    assert "inkproof train demo blur" in shell(copy, "dvc", "exp", "run", "--dry", "--force")
    shown = json.loads(shell(copy, "dvc", "metrics", "show", "--json"))[""]["data"]
    assert (
        4 <= len(shown["reports/demo/blur/headline.json"]["data"]) <= 12
        and "reports/demo/blur/metrics.json" not in shown
    )


def test_register_prefers_a_model_that_passes_the_gates(studio, tmp_path):
    copy = shutil.copytree(studio, tmp_path / "copy", ignore=shutil.ignore_patterns("mlflow.db", "mlruns"))
    set_params(copy, {"models": ["idn", "blur"], "promote.max_random_eer": 0.3})
    shutil.copytree(copy / "reports/demo/blur", copy / "reports/demo/idn")
    other = altered_model(copy / "models/demo/blur", copy / "models/demo/idn", noise=0.1)
    metrics = read_json(copy / "reports/demo/idn/metrics.json") | {"model": identity(other)}
    metrics["validation"]["mean_eer"], metrics["validation"]["random"]["eer"] = 0.0, 0.31
    write_json(copy / "reports/demo/idn/metrics.json", metrics)
    assert "version 1 promoted" in shell(copy, "inkproof", "register", "demo")
