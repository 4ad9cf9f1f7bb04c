"""The compiled pipeline under kfp.local, night after night, against the servers of the development overlay."""

import base64
import json
import os
import re
import shutil
import subprocess
import sys
import time
import urllib.error
import urllib.request
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

import boto3
import mlflow
import numpy as np
import psutil
import pytest
from kubeflow_trainer_api.models import TrainerV1alpha1TrainJob
from ruamel.yaml import YAML

from benchmarks.server import free_port, kill
from inkproof import Verifier
from inkproof.bundle.card import read_card
from inkproof.config import Synthetic
from inkproof.data.synthetic.writers import generate
from inkproof.files import read_json, write_json
from inkproof.yaml_files import read_yaml
from pipelines.compiled import COMMITTED
from tests.helpers import ROOT, commit_all, encoded, set_params, shell, snapshot
from tests.relay import Relay
from tests.servers import api_server, development_overlay, make_accounts

DATASETS = ("bank", "demo")


@dataclass
class Night:
    commit: str
    log: str
    outputs: Path
    runs: dict  # MLflow's, by dataset, oldest first
    versions: dict

    @property
    def ran(self):
        return set(re.findall(r"Running (\w+@[\w-]+)", self.log))

    @property
    def steps(self):
        return sorted(re.findall(r"Executing task '([\w-]+)'", re.sub(r"\x1b\[\d+m", "", self.log)))


class ProcessGroup:
    """A workspace with a git remote and a DVC remote, and the cluster that runs it."""

    def __init__(self, cluster, folder):
        self.cluster, self.folder, self.workspace = cluster, folder, folder / "workspace"
        self.environment = self._pipeline_environment()
        self.keys = {name: value for name, value in self.environment.items() if name.startswith("AWS_")}

    def _pipeline_environment(self):
        """What the compiled pipeline gives its last step."""
        _, platform = YAML(typ="safe").load_all(COMMITTED)
        step, values = platform["platforms"]["kubernetes"]["deploymentSpec"]["executors"]["exec-register"], {}
        for kind in ("secret", "configMap"):
            for source in step[f"{kind}AsEnv"]:
                data = self.cluster.data(kind.lower(), source[f"{kind}Name"])
                values |= {pair["envVar"]: data[pair[f"{kind}Key"]] for pair in source["keyToEnv"]}
        return self.cluster.on_loopback(values)

    def shell(self, *command, folder=None, **options):
        return shell(folder or self.workspace, *command, **self.keys, **options)

    def clone(self, name):
        shell(self.folder, "git", "clone", "workspace", name)
        return self.folder / name

    def night(self, status=0, environment=(), **parameters):
        commit = commit_all(self.workspace)
        outputs, settings = self.folder / f"outputs-{commit}", self.folder / "run.yaml"
        write_json(settings, {"repository": str(self.workspace), "image": "unused"} | parameters)
        command = ["python", "-m", "pipelines", "local", settings, "--outputs", outputs]
        log = shell(ROOT, *command, status=status, **self.environment, **dict(environment))
        client = self.mlflow
        experiments = {name: client.get_experiment_by_name(f"inkproof-{name}").experiment_id for name in DATASETS}
        runs = {name: client.search_runs([each])[::-1] for name, each in experiments.items()}
        versions = {name: len(client.search_model_versions(f"name = 'inkproof-{name}'")) for name in DATASETS}
        return Night(commit, log, outputs, runs, versions)

    @property
    def mlflow(self):
        return mlflow.MlflowClient(*[self.environment["MLFLOW_TRACKING_URI"]] * 2)

    def card(self, dataset, version):
        source = self.mlflow.get_model_version_download_uri(f"inkproof-{dataset}", version)
        uri = self.environment["MLFLOW_TRACKING_URI"]
        folder = mlflow.artifacts.download_artifacts(source, dst_path=str(self.folder / version), tracking_uri=uri)
        return read_card(next(Path(folder).rglob("model.json")).parent)

    def objects(self, bucket, prefix=""):
        pages = self.s3.get_paginator("list_objects_v2").paginate(Bucket=bucket, Prefix=prefix)
        return [entry["Key"] for page in pages for entry in page.get("Contents", [])]


@pytest.fixture(scope="module")
def team(tmp_path_factory, empty_workspace, scans):
    with (
        api_server(tmp_path_factory.mktemp("cluster")) as cluster,
        development_overlay(cluster),
        pytest.MonkeyPatch.context() as patch,
    ):
        team = ProcessGroup(cluster, tmp_path_factory.mktemp("team"))
        for name, value in team.environment.items():
            if name != "MLFLOW_TRACKING_URI":  # `dvc repro` keeps to its own store
                patch.setenv(name, value)
        team.s3 = boto3.Session().client("s3")
        shutil.copytree(empty_workspace, team.workspace)
        set_params(team.workspace, {"datasets.demo": {"synthetic": {"writers": 14, "genuine": 4, "forged": 2}}})
        team.shell("inkproof", "import", "bank", scans)
        team.shell("dvc", "remote", "add", "--default", "minio", "s3://inkproof-data/signatures")
        team.shell("dvc", "push", "data/raw/bank.dvc")
        yield team


@pytest.fixture(scope="module")
def first(team):
    return team.night()


@pytest.fixture(scope="module")
def laptop(team, first):
    """The same commit, run by `dvc repro` with nothing from the cluster."""
    folder = team.clone("laptop")
    team.shell("dvc", "pull", "data/raw/bank.dvc", folder=folder)
    assert team.shell("dvc", "repro", folder=folder).count("Running stage 'train") == 2
    return folder


@pytest.fixture(scope="module")
def adopter(team, first):
    folder = team.clone("adopter")
    team.shell("inkproof", "adopt", folder=folder)
    commit_all(folder)
    return folder


@pytest.fixture(scope="module")
def second(team, laptop, adopter):
    (team.workspace / "notes.md").write_text("A commit that changes no data and no setting.")
    return team.night()


@pytest.fixture(scope="module")
def third(team, second):
    """New people arrive in one dataset, and another is committed but never pushed."""
    for name, seed in (("new", 1), ("unpushed", 2)):
        generate(team.folder / name, Synthetic(writers=10, genuine=4, forged=2, seed=seed))
        for path in list((team.folder / name).iterdir()):
            path.rename(path.with_name(f"{name}-{path.name}")) if path.is_dir() else path.unlink()
    (team.folder / "new/new-writer-00000/genuine/blank.png").write_bytes(encoded(np.full((99, 99), 255, np.uint8)))
    team.shell("inkproof", "import", "bank", team.folder / "new", "--append")
    team.shell("dvc", "push", "data/raw/bank.dvc")
    team.shell("inkproof", "import", "unpushed", team.folder / "unpushed")
    return team.night(status=1)


def test_the_first_night_trains_and_promotes_each_dataset(team, first):
    assert {"train@bank-msn", "train@demo-msn", "generate@demo"} <= first.ran
    for dataset in DATASETS:
        [run], champion = first.runs[dataset], team.mlflow.get_model_version_by_alias(f"inkproof-{dataset}", "champion")
        assert (champion.run_id, run.info.status, run.data.tags["commit"]) == (
            run.info.run_id,
            "FINISHED",
            first.commit,
        )
        assert champion.tags["data_hash"] == run.data.tags["data_hash"]
    assert sum(key.endswith("weights.safetensors") for key in team.objects("inkproof-mlflow")) >= 2


def test_the_cluster_and_dvc_repro_give_the_same_metrics_and_files(first, laptop, adopter):
    for dataset in DATASETS:
        metrics = read_json(laptop / f"reports/{dataset}/msn/metrics.json")
        assert first.runs[dataset][0].data.metrics["test.skilled.eer"] == metrics["test"]["skilled"]["eer"]
        assert read_json(adopter / f"reports/{dataset}/msn/metrics.json") == metrics
    here, there = (
        {
            out["path"]: out["md5"]
            for stage in read_yaml(folder / "dvc.lock")["stages"].values()
            for out in stage.get("outs", [])
        }
        for folder in (laptop, adopter)
    )
    assert {"data/processed/bank/standard", "models/bank/msn"} <= set(there)
    assert {Path(path).name for path in there if here[path] != there[path]} == {"training.json"}  # it holds the time


def test_a_fresh_clone_pulls_the_clusters_data_and_models_and_recomputes_nothing(team, adopter, laptop):
    shell(team.folder, "git", "clone", adopter, "fresh")
    fresh = team.folder / "fresh"
    team.shell("dvc", "pull", folder=fresh)
    assert snapshot(fresh / "data") == snapshot(laptop / "data")
    assert snapshot(fresh / "models") == snapshot(laptop / "models")
    assert set(re.findall(r"Running stage '(\w+)", team.shell("dvc", "repro", folder=fresh))) == {"plan", "register"}


def test_kubeflow_is_shown_figures_and_no_names_or_secrets(team, first):
    [result] = (
        path
        for path in first.outputs.rglob("evaluate/executor_output.json")
        if "reports/bank" in path.parent.parent.joinpath("train/executor_output.json").read_text()
    )
    shown = {name: each["artifacts"][0] for name, each in read_json(result)["artifacts"].items()}
    assert shown["metrics"]["metadata"]["test.random.eer"] == first.runs["bank"][0].data.metrics["test.random.eer"]
    curve = shown["roc_skilled"]["metadata"]["confidenceMetrics"]
    assert [(point["falsePositiveRate"], point["recall"]) for point in (curve[0], curve[-1])] == [(0, 0), (1, 1)]
    assert "<td>EER</td>" in Path(shown["report"]["uri"]).read_text()
    passed_on = b"".join(snapshot(first.outputs).values()).decode() + first.log
    private = ["writer-000", team.environment["AWS_SECRET_ACCESS_KEY"], team.environment["MLFLOW_TRACKING_PASSWORD"]]
    assert not any(text in passed_on for text in private)


def test_the_second_night_retrains_nothing_and_starts_no_gpu_step(first, second):
    assert "train" in first.steps and second.commit != first.commit
    assert not second.ran and set(second.steps) == {"fetch", "preprocess", "pairs", "register"}
    assert second.versions == {"bank": 1, "demo": 1} and [len(runs) for runs in second.runs.values()] == [1, 1]


def test_new_data_retrains_its_dataset_alone_although_another_fails(team, third):
    assert third.ran == {"preprocess@bank-standard", "pairs@bank", "train@bank-msn", "evaluate@bank-msn"}
    assert third.versions == {"bank": 2, "demo": 1} and third.steps.count("register") == 2
    assert "data/raw/unpushed.dvc names: run `dvc push`" in third.log
    assert "1 unreadable" in third.log and "writer-000" not in third.log
    old, new = (run.data.tags for run in third.runs["bank"])
    assert new["commit"] == third.commit and new["data_hash"] != old["data_hash"]
    assert "cannot be scored" not in team.mlflow.get_model_version("inkproof-bank", "2").tags["inkproof.decision"]


def act_as_kubeflow_trainer(team, has_given_up):
    """Start the TrainJob's nodes. Pre-empt them after their first checkpoint, and start them again.

    Then S3 and MLflow go away, until the training is over.
    """
    cluster, logs = team.cluster, team.folder / "nodes.log"
    while not (found := (cluster.get("trainjobs") or {}).get("items")):
        assert not has_given_up()
        time.sleep(0.5)
    [job], state = found, "Failed"
    trainer, runtime = job["spec"]["trainer"], cluster.get("trainingruntime", job["spec"]["runtimeRef"]["name"])
    [container] = runtime["spec"]["template"]["spec"]["replicatedJobs"][0]["template"]["spec"]["template"]["spec"][
        "containers"
    ]

    relays = {name: Relay(team.environment[name]).connect() for name in ("AWS_ENDPOINT_URL", "MLFLOW_TRACKING_URI")}
    impatient = {"AWS_MAX_ATTEMPTS": 1, "MLFLOW_HTTP_REQUEST_MAX_RETRIES": 0}

    def wait_for(is_there):
        while not is_there():
            assert nodes[0].poll() is None, logs.read_text()
            time.sleep(0.05)

    def start():
        shared = {"PET_NNODES": trainer["numNodes"], "PET_MASTER_ADDR": "127.0.0.1", "PET_MASTER_PORT": free_port()}
        shared |= impatient | {name: relay.url for name, relay in relays.items()}
        values = os.environ | cluster.environment(container) | {name: str(value) for name, value in shared.items()}
        with logs.open("a") as log:
            options = {"stdout": log, "stderr": log, "cwd": team.folder}
            command = trainer["command"] + trainer["args"]
            return [
                psutil.Popen(command, env=values | {"PET_NODE_RANK": str(rank)}, **options)
                for rank in range(trainer["numNodes"])
            ]

    nodes = start()
    try:
        wait_for(lambda: ".pt" in "".join(team.objects("inkproof-data", "signatures/inkproof/checkpoints/")))
        for node in nodes:
            kill(node)
        nodes = start()
        for sign, change in (("Resuming after step", Relay.cut), ("is not stored yet", Relay.connect)):
            wait_for(lambda: sign in logs.read_text())  # noqa: B023
            for relay in relays.values():
                change(relay)
        assert [node.wait(300) for node in nodes] == [0, 0], logs.read_text()
        state = "Complete"
    finally:
        for node in nodes:
            kill(node)
        for relay in relays.values():
            relay.cut()
        status = {"status": {"conditions": [{"type": state, "status": "True"}]}}
        cluster.kubectl("patch", "trainjob", job["metadata"]["name"], "--type=merge", "--patch", json.dumps(status))
    return job, logs.read_text()


def test_joint_fine_tuning_on_two_nodes_outlives_pre_emption_and_outages_in_one_run(team, third):
    demo = read_yaml(team.workspace / "params.yaml")["datasets"]["demo"]
    demo["train"] = {"steps": 30, "validations": 5, "also_on": ["bank"]}
    demo["msn"] = {"start_from": "models:/base@stable"}
    team.mlflow.create_registered_model("base")
    base = team.mlflow.get_model_version("inkproof-demo", "1")
    team.mlflow.create_model_version("base", base.source, base.run_id)
    team.mlflow.set_registered_model_alias("base", "stable", "1")
    set_params(team.workspace, {"datasets": {"demo": demo, "bank": {}}})
    account = team.cluster.kubeconfig("pipeline", team.cluster.kubectl("create", "token", "inkproof-pipeline").strip())
    pool = {"node_selector": {"pool": "gpu"}, "tolerations": [{"key": "gpu", "operator": "Exists"}], "memory": "3Gi"}
    with ThreadPoolExecutor() as threads:
        environment = {"KUBECONFIG": account, "POD_NAMESPACE": "inkproof"}
        night = threads.submit(team.night, environment=environment, nodes=2, gpu_image="cuda", **pool)
        job, log = act_as_kubeflow_trainer(team, lambda: night.done() and night.result())
    fourth = night.result()

    assert fourth.ran == {"borrow@demo-msn-bank", "evaluate@demo-msn"} and fourth.versions["demo"] == 2
    assert log.count("Resuming after step") == log.count("step 30:") == 1
    assert "training goes on" in log and "will catch up" in log
    _, run = fourth.runs["demo"]
    parent, child = (team.card("demo", number) for number in "12")
    assert run.data.params["msn.start_from"] == "models:/base/1"
    assert set(child.trained_on.images) > set(parent.trained_on.images)
    assert sorted(point.step for point in team.mlflow.get_metric_history(run.info.run_id, "curve.loss")) == [
        6,
        12,
        18,
        24,
        30,
    ]
    assert not team.objects("inkproof-data", "signatures/inkproof/checkpoints/") and not (
        team.cluster.get("trainjobs") or {}
    ).get("items")
    assert TrainerV1alpha1TrainJob.from_dict(job).to_dict()["spec"] == job["spec"]
    [patch] = job["spec"]["runtimePatches"][0]["trainingRuntimeSpec"]["template"]["spec"]["replicatedJobs"]
    assert patch["template"]["spec"]["template"]["spec"]["nodeSelector"] == {"pool": "gpu"}
    assert (job["spec"]["trainer"]["image"], job["spec"]["trainer"]["resourcesPerNode"]["limits"]) == (
        "cuda",
        {"memory": "3Gi"},
    )


def status_of(url, data=None, **headers):
    try:
        with urllib.request.urlopen(urllib.request.Request(url, data, headers)) as response:
            return response.status, response.read()
    except urllib.error.HTTPError as error:
        return error.code, error.read()


def test_mlflow_admits_only_its_accounts_and_by_the_name_that_pods_use(team):
    url = team.environment["MLFLOW_TRACKING_URI"] + "/api/2.0/mlflow/experiments/get?experiment_id=0"
    host = team.cluster.data("configmap", "inkproof-settings")["MLFLOW_TRACKING_URI"].removeprefix("http://")

    def status(login):
        return status_of(url, Host=host, Authorization=f"Basic {base64.b64encode(login.encode()).decode()}")[0]

    make_accounts(team.cluster)  # a second time
    assert status_of(url)[0] == status("admin:password1234") == status("pipeline:wrong") == 401
    assert status(f"pipeline:{team.environment['MLFLOW_TRACKING_PASSWORD']}") == 200


def test_an_account_that_may_only_read_cannot_get_a_version_promoted(team, third):
    reader = team.environment | team.cluster.data("secret", "inkproof-mlflow-serving")
    champion = team.mlflow.get_model_version_by_alias("inkproof-bank", "champion").version
    other = {"1": "2", "2": "1"}[champion]
    assert "Permission denied" in shell(ROOT, "inkproof", "promote", "bank", other, "--force", status=2, **reader)
    assert not team.mlflow.search_registered_models("name LIKE '%--move-%'")
    shell(ROOT, "inkproof", "promote", "bank", other, "--force", **team.environment)
    assert team.mlflow.get_model_version_by_alias("inkproof-bank", "champion").version == other


def test_the_verifier_deployment_serves_its_pinned_version(team, laptop, scans):
    reference, query = (path.read_bytes() for path in sorted(scans.glob("writer-00000/genuine/*"))[:2])
    row = {"reference": base64.b64encode(reference).decode(), "query": base64.b64encode(query).decode()}
    body, token = json.dumps({"dataframe_records": [row]}).encode(), team.cluster.data("secret", "inkproof-tokens")
    with team.cluster.deployment("verifier", subprocess.DEVNULL, AWS_SECRET_ACCESS_KEY="it has none") as address:
        assert status_of(f"{address}/invocations", body)[0] == 401
        _, answer = status_of(f"{address}/invocations", body, Authorization=f"Bearer {token['INKPROOF_TOKENS']}")
    [answer], verdict = (
        json.loads(answer)["predictions"],
        Verifier.load(laptop / "models/demo/msn").verify(query, reference),
    )
    assert (answer["model"], answer["score"]) == (verdict.model, pytest.approx(verdict.score))


def test_a_node_stops_once_its_step_has_gone_silent(team):
    program = (
        "import subprocess; from inkproof.cluster import heartbeat as h; from inkproof.cluster.bucket import Bucket\n"
        "h.INTERVAL, h.STALE_AFTER = 0.05, 2\n"
        "(beat := h.Heartbeat(Bucket(), 'test')).beat(); assert not beat.is_stale()\n"
        "beat.stop_when_stale(); subprocess.run(['sleep', '600'])"
    )
    assert "so it stops" in team.shell(sys.executable, "-c", program, status=-9)
    team.s3.delete_object(Bucket="inkproof-data", Key="signatures/inkproof/checkpoints/test.alive")
