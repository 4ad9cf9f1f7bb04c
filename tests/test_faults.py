"""Kills, full disks and rivals. Each ends in recovery or in one clear message."""

import multiprocessing
import os
import shutil
import signal
import subprocess
import sys
import time
from contextlib import chdir, suppress
from pathlib import Path

import numpy as np
import pytest

from inkproof import Verifier
from inkproof.bundle.card import identity
from inkproof.cli import main
from inkproof.data.manifest import read_manifest
from inkproof.files import file_digest
from inkproof.settings import load_params
from tests.helpers import set_params, shell, snapshot, write_files
from tests.test_pipeline import aliases, registry, runs

KILLS = 5
TRAIN, REGISTER = ("train", "demo", "msn"), ("register", "demo")
# Forks of a process that has done the imports, so that a kill falls into the work.
PROCESSES = multiprocessing.get_context("forkserver")
PROCESSES.set_forkserver_preload(
    [__name__, "inkproof.pipeline.stages.train", "inkproof.pipeline.stages.register", "torch._dynamo"]
)


def _run(folder, words):
    os.setsid()
    os.chdir(folder)
    os.dup2(os.open("log", os.O_WRONLY | os.O_APPEND | os.O_CREAT), 1)
    sys.exit(main(list(map(str, words))))


def start(folder, *words):
    (process := PROCESSES.Process(target=_run, args=(folder, words))).start()
    return process


def finish(folder, *words):
    """Returns the seconds that it took."""
    process, began = start(folder, *words), time.monotonic()
    process.join()
    assert process.exitcode == 0
    return time.monotonic() - began


def killed_at_random(seconds, folder, *words):
    """Once in each part of the time that a whole run takes. Yields whether it had finished by then."""
    for moment in (np.arange(KILLS) + np.random.default_rng(0).random(KILLS)) * seconds / KILLS:
        process = start(folder, *words)
        process.join(moment)
        with suppress(ProcessLookupError):
            os.killpg(process.pid, signal.SIGKILL)
        process.kill()
        process.join()
        with suppress(ProcessLookupError):  # DVC's lock holds until the killed `dvc` has been reaped
            for _ in range(100):
                os.killpg(process.pid, 0)
                time.sleep(0.05)
        assert process.exitcode in (0, -signal.SIGKILL)
        yield process.exitcode == 0


@pytest.fixture
def copies(studio, tmp_path):
    """Of the trained workspace, with an empty registry."""
    left_out = shutil.ignore_patterns("mlflow.db*", "mlruns", ".dvc")
    return lambda name: shutil.copytree(studio, tmp_path / name, ignore=left_out)


def is_whole(raw):
    manifest = read_manifest(raw)
    return [file_digest(raw / path) for path in manifest.path] == manifest.sha256.tolist()


def test_an_import_killed_at_random_is_finished_by_the_same_command(empty_workspace, scans, tmp_path):
    calm, killed = (shutil.copytree(empty_workspace, tmp_path / name) for name in ("calm", "killed"))
    before, words = snapshot(scans), ("import", "own", scans)
    for _ in killed_at_random(finish(calm, *words), killed, *words):
        assert not (killed / "data/raw/own").exists() or is_whole(killed / "data/raw/own")
        if "own" in load_params(killed / "params.yaml") and not (killed / ".inkproof/import/own.unfinished").exists():
            break
    else:
        finish(killed, *words)
    for name in ("params.yaml", "dvc.yaml", "data/raw/own.dvc"):
        assert (killed / name).read_text() == (calm / name).read_text()
    assert snapshot(killed / "data/raw/own") == snapshot(calm / "data/raw/own") and snapshot(scans) == before


def test_only_the_same_source_finishes_a_killed_import(workspace, scans, inkproof, monkeypatch, tmp_path):
    with monkeypatch.context() as patch:
        patch.setattr("inkproof.pipeline.importing._list_in_params", lambda name: signal.raise_signal(signal.SIGINT))
        inkproof("import", "own", scans, status=130)
    assert "exists" in inkproof("import", "own", shutil.copytree(scans, tmp_path / "other"), status=2)
    inkproof("import", "own", scans)
    assert "exists" in inkproof("import", "own", scans, status=2)


def test_a_failed_import_gives_no_right_to_replace(workspace, scans, inkproof, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr("inkproof.pipeline.importing.dvc", lambda *words: signal.raise_signal(signal.SIGINT))
        inkproof("import", "own", scans, status=130)
    write_files(workspace / "data/raw/own", ["dataset.json"])  # a colleague's, since pulled
    assert "exists" in inkproof("import", "own", scans, status=2)


def test_a_training_killed_at_random_gives_the_same_model_in_one_run(copies):
    calm, killed = copies("calm"), copies("killed")
    for folder in (calm, killed):
        shutil.rmtree(folder / "models")
        set_params(folder, {"train": {"steps": 10, "validations": 5, "start_scale": 1}, "split.validation": 0.1})
        set_params(folder, {"train.writers_per_batch": 2, "models": ["msn"]})
        finish(folder, "pairs", "demo")
    seconds, model = finish(calm, *TRAIN), "models/demo/msn"
    process = start(killed, *TRAIN)
    while not (killed / ".inkproof/checkpoints/demo/msn.pt").exists():
        assert process.is_alive()
        time.sleep(0.01)
    process.kill()
    for _ in killed_at_random(0.4 * seconds, killed, *TRAIN):
        assert not (killed / model / "model.json").exists() or identity(killed / model) == identity(calm / model)
    finish(killed, *TRAIN)
    assert snapshot(killed / model) == snapshot(calm / model) and "Resuming after step" in (killed / "log").read_text()
    [run] = runs(registry(killed))
    curve = registry(killed).get_metric_history(run.info.run_id, "curve.loss")
    assert sorted(point.step for point in curve) == [2, 4, 6, 8, 10]


def assert_registered_once(store, model):
    client = registry(store)
    [version] = client.search_model_versions()
    assert aliases(client) == dict.fromkeys(["champion", "challenger"], int(version.version))
    [folder] = Path(version.source.removeprefix("file://")).rglob("model.json")
    assert Verifier.load(folder.parent).identity == identity(model)


def test_a_registration_killed_at_random_adds_one_whole_version(copies):
    seconds, killed = finish(copies("calm"), *REGISTER), copies("killed")
    assert not all(list(killed_at_random(seconds, killed, *REGISTER)))
    finish(killed, *REGISTER)
    assert_registered_once(killed, killed / "models/demo/blur")


def test_two_runs_that_share_a_new_registry_add_one_version(copies):
    folder = copies("shared")
    rivals = [start(folder, *REGISTER) for _ in range(2)]
    assert [rival.join() or rival.exitcode for rival in rivals] == [0, 0]
    assert_registered_once(folder, folder / "models/demo/blur")


def test_an_array_cut_short_is_named(copies, inkproof):
    with chdir(copies("cut")):
        os.truncate("data/processed/demo/standard/images.npy", 9999)
        assert "images.npy is damaged" in inkproof("evaluate", "demo", "blur", status=2)


def fill_the_disk_under_each_command(scans):
    """In a workspace on a disk of its own. Each command finds too little room, and then enough."""
    for words, room in (
        (("import", "own", scans), 100_000),
        (("preprocess", "own", "standard"), 30_000),
        (("pairs", "own"), 0),
        (("train", "own", "msn"), 4_000_000),
        (("evaluate", "own", "msn"), 20_000),
        (("register", "own"), 1_000_000),
    ):
        before = [snapshot(Path(name)) for name in ("data/raw", "models")]
        Path("../ballast").write_bytes(bytes(shutil.disk_usage(".").free - room))
        print("status", main(list(words)), file=sys.stderr)
        assert [snapshot(Path(name)) for name in ("data/raw", "models")] == before
        assert not list(Path().rglob("*.partial"))
        Path("../ballast").unlink()
        assert main(list(words)) == 0


def test_a_full_disk_gives_one_message_and_the_command_then_succeeds(empty_workspace, scans, tmp_path):
    namespace = ["unshare", "--user", "--map-root-user", "--mount"]
    if not shutil.which("unshare") or subprocess.run([*namespace, "true"]).returncode:
        pytest.skip("a small disk needs user namespaces")
    script = 'mount -t tmpfs -o size=60m none "$0" && cp -r "$1" "$0/workspace" && cd "$0/workspace" && shift && "$@"'
    program = f"import {__name__} as faults; faults.fill_the_disk_under_each_command({str(scans)!r})"
    command = [*namespace, "sh", "-c", script, tmp_path, empty_workspace, sys.executable, "-c", program]
    output = shell(tmp_path, *command, PYTHONPATH=os.pathsep.join(sys.path))
    messages = [line for line in output.splitlines() if line.startswith("inkproof: ")]
    assert output.count("status 2") == len(messages) == 6 and "Traceback" not in output, output
    assert all("No space left on device: '" in line or "lacks the room" in line for line in messages), output
    assert "promoted: it clears the gates" in output
