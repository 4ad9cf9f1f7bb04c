"""`python -m pipelines` through the real SDK, against a stand-in for its server."""

import pytest

from inkproof.errors import InputError
from pipelines.__main__ import main
from pipelines.compiled import COMMITTED
from pipelines.cron import for_kubeflow
from tests.helpers import ROOT
from tests.kubeflow_stand_in import TOKEN, kubeflow_stand_in

CPU, EKS = (ROOT / f"pipelines/examples/{name}.yaml" for name in ("cpu", "eks"))
NIGHTLY = ["nightly", CPU, "--cron", "30 2 * * *"]


@pytest.fixture
def server(monkeypatch):
    with kubeflow_stand_in() as server:
        monkeypatch.setenv("KF_PIPELINES_ENDPOINT", f"http://127.0.0.1:{server.server_port}/pipeline")
        monkeypatch.setenv("KUBEFLOW_TOKEN", TOKEN)
        yield server


@pytest.fixture
def pipelines(server, capsys):
    def run(*arguments, status=0):
        actual, output = main([str(argument) for argument in arguments]), "".join(capsys.readouterr())
        assert actual == status, output
        return output

    return run


def test_a_version_is_uploaded_once_and_again_when_it_changes(pipelines, server, monkeypatch, tmp_path):
    pipelines("upload"), pipelines("upload")
    [pipeline], [version] = server.stored["pipelines"], server.stored["versions"]
    assert pipeline["namespace"] == "inkproof" and COMMITTED.read_text() in version["file"]
    (tmp_path / "other.yaml").write_text(COMMITTED.read_text() + "\n")
    monkeypatch.setattr("pipelines.kubeflow.COMMITTED", tmp_path / "other.yaml")
    pipelines("upload")
    assert [len(server.stored[name]) for name in ("experiments", "pipelines", "versions")] == [1, 1, 2]


def test_a_run_is_not_submitted_again_while_it_is_under_way(pipelines, server):
    pipelines("submit", EKS, "--no-wait")
    assert "--join" in pipelines("submit", EKS, status=2) and "under way" in pipelines(
        "submit", CPU, "--join", status=2
    )
    [run] = server.stored["runs"]
    assert run["run_id"] in pipelines("submit", EKS, "--join") and len(server.stored["runs"]) == 1
    assert run["runtime_config"]["parameters"]["gpus"] == "1" and run["service_account"] == "inkproof-pipeline"
    run["state"] = "CANCELING"
    pipelines("submit", EKS, "--join")
    assert len(server.stored["runs"]) == 2


@pytest.mark.parametrize(("ending", "status"), [("SUCCEEDED", 0), ("FAILED", 1), ("CANCELED", 1)])
def test_submit_waits_and_exits_as_the_run_did(pipelines, server, ending, status):
    server.ending = ending
    assert ending in pipelines("submit", CPU, status=status)


def test_a_schedule_is_created_updated_listed_and_deleted_without_duplicates(pipelines, server):
    schedules = server.stored["recurringruns"]
    assert "schedule create" in pipelines("schedule", "update", *NIGHTLY, status=2)
    pipelines("schedule", "create", "weekly", CPU, "--cron", "0 0 * * 7")
    for _ in range(2):
        pipelines("schedule", "create", *NIGHTLY)
    _, nightly = schedules
    assert nightly["trigger"] == {"cron_schedule": {"cron": "0 30 2 * * *"}}
    assert (nightly["no_catchup"], int(nightly["max_concurrency"]), nightly["mode"]) == (True, 1, "ENABLE")

    changed = ["nightly", EKS, "--cron", "30 2 * * *"]
    assert "schedule update" in pipelines("schedule", "create", *changed, status=2)
    for _ in range(2):
        pipelines("schedule", "update", *changed)
    assert [each["runtime_config"]["parameters"]["gpus"] for each in schedules] == ["0", "1"]
    assert "nightly\tENABLED\t30 2 * * *" in pipelines("schedule", "list")
    assert "Deleted" in pipelines("schedule", "delete", "nightly")
    assert "no schedule" in pipelines("schedule", "delete", "nightly")
    assert [each["display_name"] for each in schedules] == ["weekly"]


def test_an_update_neither_overlaps_a_run_nor_loses_or_wakes_the_schedule(pipelines, server):
    pipelines("schedule", "create", *NIGHTLY)
    [old], update = server.stored["recurringruns"], ["schedule", "update", "nightly", CPU, "--cron", "0 4 * * *"]
    run = {name: old[name] for name in ("experiment_id", "recurring_run_id")} | {"state": "RUNNING"}
    server.stored["runs"].append(run)
    assert "under way" in pipelines(*update, status=2)
    run["state"], old["status"] = "FAILED", "DISABLED"
    assert "not allowed" in pipelines(*update, "--service-account=forbidden", status=2)
    assert server.stored["recurringruns"] == [old]
    assert "DISABLED\t0 4" in pipelines(*update)


def test_each_way_to_log_in(pipelines, monkeypatch, tmp_path):
    monkeypatch.delenv("KUBEFLOW_TOKEN")
    assert "401" in pipelines("upload", status=2)
    monkeypatch.setenv("KUBEFLOW_COOKIE", f"session={TOKEN}")
    pipelines("upload")
    monkeypatch.setenv("KUBEFLOW_COOKIE", "session=stale")
    assert "login fresh" in pipelines("schedule", "list", status=2)
    monkeypatch.delenv("KUBEFLOW_COOKIE")
    (tmp_path / "token").write_text(TOKEN + "\n")
    monkeypatch.setenv("KUBEFLOW_TOKEN_FILE", str(tmp_path / "token"))
    pipelines("upload")


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("gpu: 1", "gpu: unknown key"),
        ("gpus: 0.5", "gpus"),
        ("gpus: 1", "gpu_image"),
        ("memory: 16", "memory"),
        ("tolerations: [{key: a, effect: noschedule}]", "tolerations.0.effect"),
        ("repository: https://me:hunter2@git.example.com/a.git", "Secret"),
    ],
)
def test_bad_parameters_are_refused_before_anything_is_sent(pipelines, server, tmp_path, line, cause):
    (tmp_path / "run.yaml").write_text(f"image: a\n{line}\n" + ("" if "repository" in line else "repository: b"))
    output = pipelines("submit", tmp_path / "run.yaml", status=2)
    assert "run.yaml" in output and cause in output and "hunter2" not in output and not server.stored


@pytest.mark.parametrize(
    ("crontab", "expected"),
    [
        ("30 2 * * *", "0 30 2 * * *"),
        (" 05  02 * * 7 ", "0 5 2 * * 0"),
        ("*/15 8-18/5 * JAN,dec Mon-Fri", "0 */15 8,13,18 * 1,12 1,2,3,4,5"),
        ("0 0 */2 * fri-sun", "0 0 0 */2 * 0,5,6"),
        ("0 0 31 2 5-7", "0 0 0 31 2 0,5,6"),
    ],
)
def test_a_crontab_keeps_its_meaning(crontab, expected):
    assert for_kubeflow(crontab) == expected


@pytest.mark.parametrize(
    "crontab",
    [
        "0 30 2 * * *",
        "@daily",
        "60 * * * *",
        "0 22-2 * * *",
        "0 0 30 2 *",
        "*/0 * * * *",
        "0 0 * * 8",
        "5/10 * * * *",
        "*/90 * * * *",
    ],
)
def test_a_crontab_that_would_be_misread_or_never_fire_is_refused(crontab):
    with pytest.raises(InputError):
        for_kubeflow(crontab)


@pytest.mark.parametrize("command", [["upload"], ["submit", CPU]])
def test_a_server_that_would_drop_the_pods_settings_is_refused(pipelines, server, command):
    server.tag = "2.15.2"
    assert "needs 2.16 or later" in pipelines(*command, status=2) and not server.stored["versions"]
