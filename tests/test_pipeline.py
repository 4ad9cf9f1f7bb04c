"""The whole product, through real DVC and MLflow."""

import json
import re
import shutil
import sys
from pathlib import Path

import pandas as pd
import pytest
from mlflow import MlflowClient

from benchmarks.server import free_port, serving
from inkproof.files import read_json
from tests.helpers import TINY, commit_all, set_params, shell, snapshot

NAME = "inkproof-demo"
REPORTS = "reports/demo/msn"


def registry(folder):
    uri = f"sqlite:///{folder}/mlflow.db"
    return MlflowClient(uri, uri)


def aliases(client, name=NAME):
    return {alias: int(version) for alias, version in client.get_registered_model(name).aliases.items()}


def runs(client):
    return client.search_runs([client.get_experiment_by_name(NAME).experiment_id])


def repro(folder):
    return set(re.findall(r"Running stage '(\w+)", shell(folder, "dvc", "repro")))


@pytest.fixture(scope="module")
def trained(tmp_path_factory):
    folder = tmp_path_factory.mktemp("trained")
    shell(folder, "inkproof", "init")
    set_params(folder, TINY | {"datasets.demo": {"synthetic": {"writers": 30, "genuine": 4, "forged": 2}}})
    shell(folder, "inkproof", "plan")
    commit_all(folder)
    assert repro(folder) == {"plan", "generate", "preprocess", "pairs", "train", "evaluate", "register"}
    return folder


@pytest.fixture
def copy(trained, tmp_path):
    """The trained workspace, with an empty registry."""
    return shutil.copytree(trained, tmp_path / "copy", ignore=shutil.ignore_patterns("mlflow.db*", "mlruns"))


def test_a_second_run_does_nothing_and_adds_no_version(trained):
    assert repro(trained) == {"plan", "register"}
    assert len(registry(trained).search_model_versions()) == len(runs(registry(trained))) == 1
    assert aliases(registry(trained)) == {"champion": 1, "challenger": 1}


def test_the_run_holds_parameters_curves_metrics_and_provenance(trained):
    client, metrics = registry(trained), read_json(trained / REPORTS / "metrics.json")
    [run] = runs(client)
    assert run.info.status == "FINISHED" and run.data.params["train.steps"] == "6"
    assert [point.step for point in client.get_metric_history(run.info.run_id, "curve.loss")] == [3, 6]
    assert run.data.metrics["test.skilled.eer"] == metrics["test"]["skilled"]["eer"]
    assert run.data.tags["commit"] == shell(trained, "git", "rev-parse", "HEAD").strip()
    assert run.data.tags["data_hash"] == read_json(trained / "models/demo/msn/model.json")["trained_on"]["data_hash"]


def test_synthetic_training_is_declared(trained):
    version = registry(trained).get_model_version_by_alias(NAME, "champion")
    assert version.tags["synthetic"] == "True" and "synthetic" in version.description
    assert "Trained on synthetic" in (trained / REPORTS / "report.md").read_text()


def test_metrics_follow_from_the_scores_and_the_validation_threshold(trained):
    scores, metrics = pd.read_csv(trained / REPORTS / "scores.csv"), read_json(trained / REPORTS / "metrics.json")
    assert list(scores) == ["split", "writer", "reference", "query", "kind", "score"]
    assert scores.groupby("writer").split.nunique().max() == 1
    accepted = (scores.score >= metrics["threshold"]).groupby([scores.split, scores.kind]).mean()
    for kind in ("skilled", "random"):
        assert metrics["test"][kind]["far"] == pytest.approx(accepted["test", kind])
        assert metrics["test"][kind]["frr"] == pytest.approx(1 - accepted["test", "genuine"])
        assert metrics["validation"][kind]["far"] <= metrics["validation"][kind]["frr"]


def test_names_reach_neither_git_nor_mlflow(trained):
    files = shell(trained, "git", "ls-files", "--cached", "--others", "--exclude-standard").split()
    assert f"{REPORTS}/metrics.json" in files
    shared = [(trained / name).read_bytes() for name in [*files, "mlflow.db"]]
    shared += [*snapshot(trained / "mlruns").values(), *snapshot(trained / "models").values()]
    assert b"writer-000" in (trained / REPORTS / "scores.csv").read_bytes()
    assert not any(b"writer-000" in content for content in shared)
    assert not [name for name in files if name.endswith((".jpg", ".npy", ".safetensors", ".db", ".csv"))]


def test_dvc_metrics_and_plots(trained):
    assert "test_skilled_eer" in shell(trained, "dvc", "metrics", "show", "--md")
    plots = json.loads(shell(trained, "dvc", "plots", "show", "--json"))
    assert not plots.get("errors")
    assert set(plots["data"]) == {"demo-msn-loss", "demo-msn-validation", "demo-msn-roc"}
    assert all(plot["content"]["data"]["values"] for [plot] in plots["data"].values())


def test_an_empty_server_is_filled_from_the_artifacts(copy, tmp_path):
    store = ["--backend-store-uri", f"sqlite:///{tmp_path}/server.db", "--workers", "1"]
    with serving(tmp_path, "mlflow", "server", *store, MLFLOW_SERVER_ENABLE_JOB_EXECUTION="false") as address:
        for _ in range(2):
            shell(copy, "inkproof", "register", "demo", MLFLOW_TRACKING_URI=address)
        client = MlflowClient(address, address)
        [run] = runs(client)
        assert aliases(client) == {"champion": 1, "challenger": 1} and len(client.search_model_versions()) == 1
        assert run.data.params and {"curve.loss", "test.random.eer"} <= set(run.data.metrics)
        model = f"mlflow.pyfunc.load_model('models:/{NAME}@champion')"
        load = f"import mlflow; print({model}.unwrap_python_model().verifier.model.card)"
        assert "architecture='msn'" in shell(tmp_path, sys.executable, "-c", load, MLFLOW_TRACKING_URI=address)
    assert not (copy / "mlflow.db").exists()


def test_only_a_better_model_outside_an_experiment_becomes_champion(copy):
    shell(copy, "inkproof", "register", "demo")
    set_params(copy, {"models": ["blur"], "train.learning_rate": 0})
    shell(copy, "inkproof", "plan")
    commit_all(copy)
    shell(copy, "dvc", "exp", "run", "--set-param", "train.steps=2")
    client = registry(copy)
    assert aliases(client) == {"champion": 1, "challenger": 1} and len(runs(client)) == 2

    assert repro(copy) == {"plan", "register"}
    assert aliases(client) == {"champion": 2, "challenger": 2}

    set_params(copy, {"blur.sharpness": -20})
    assert repro(copy) == {"plan", "train", "evaluate", "register"}
    assert aliases(client) == {"champion": 2, "challenger": 3}
    assert client.get_model_version(NAME, "3").tags["inkproof.decision"].startswith("not promoted")


def test_training_outlives_an_mlflow_outage_and_register_reports_it(copy):
    down = {"MLFLOW_TRACKING_URI": f"http://127.0.0.1:{free_port()}", "MLFLOW_HTTP_REQUEST_MAX_RETRIES": "0"}
    before = snapshot(copy / "models")
    shutil.rmtree(copy / "models")
    # Not a fork, so that the same model must also come from another hash seed.
    assert "will catch up" in shell(copy, Path(sys.executable).with_name("inkproof"), "train", "demo", "msn", **down)
    assert snapshot(copy / "models") == before
    assert "MLFLOW_TRACKING_URI" in shell(copy, "inkproof", "register", "demo", status=2, **down)


def test_a_model_is_not_evaluated_on_writers_it_was_trained_on(copy):
    set_params(copy, {"split.seed": 1})
    shell(copy, "inkproof", "pairs", "demo")
    assert "another split" in shell(copy, "inkproof", "evaluate", "demo", "msn", status=2)


def test_uneven_data_without_forgeries(workspace, scans, inkproof, tmp_path):
    for number, writer in enumerate(sorted(scans.iterdir())):
        (tmp_path / "own" / writer.name).mkdir(parents=True)
        for path in sorted(writer.glob("genuine/*"))[: 1 + number % 4]:
            shutil.copy(path, tmp_path / "own" / writer.name)
    set_params(workspace, {"models": ["blur"]})
    inkproof("import", "own", tmp_path / "own")
    repro(workspace)
    metrics = read_json(Path("reports/own/blur/metrics.json"))
    assert metrics["test"]["skilled"]["eer"] is None and 0 <= metrics["test"]["random"]["eer"] <= 1
    assert "No skilled forgery was tested" in Path("reports/own/blur/report.md").read_text()
    tags = registry(workspace).get_model_version_by_alias("inkproof-own", "champion").tags
    assert (tags["test.skilled.eer"], tags["synthetic"]) == ("not measured", "False")
    assert not json.loads(shell(workspace, "dvc", "plots", "show", "--json")).get("errors")
