"""A workspace, registry, model and enrolment that release 0.5.0 itself has made."""

import json
import os
import subprocess
import sys

import pytest

from inkproof.files import read_json
from tests.helpers import ROOT, TINY, commit_all, set_params, shell, snapshot

RELEASE = "0c473d6"
CHAMPION = "models:/inkproof-bank@champion"


def test_all_that_the_release_stored_still_opens(scans, tmp_path):
    if subprocess.run(["git", "archive", f"--output={tmp_path}/old.tar", RELEASE, "src"], cwd=ROOT).returncode:
        pytest.skip("this clone lacks the release's commit")
    shell(tmp_path, "tar", "xf", "old.tar")
    (workspace := tmp_path / "workspace").mkdir()
    old, (*references, query) = {"PYTHONPATH": str(tmp_path / "src")}, sorted(scans.glob("writer-00000/genuine/*"))
    verify = ["inkproof", "verify", "--model", CHAMPION, "--json", query, "--reference"]
    shell(workspace, "inkproof", "init", **old)
    set_params(workspace, TINY | {"datasets": {}})
    shell(workspace, "inkproof", "import", "bank", scans, **old)
    shell(workspace, "dvc", "repro", **old)
    shell(workspace, "inkproof", "enrol", "--model", CHAMPION, "--out", "signer", references[0], **old)
    then = json.loads(
        subprocess.run([*verify, "signer"], cwd=workspace, env=os.environ | old, capture_output=True).stdout
    )
    commit_all(workspace)
    raw = snapshot(workspace / "data/raw")
    assert read_json(workspace / "models/bank/msn/model.json")["format_version"] == 4

    now = json.loads(shell(workspace, *verify, "signer", status=1))
    assert (now["model"], now["score"]) == (then["model"], pytest.approx(then["score"], abs=0.03))
    row = f"pandas.DataFrame([{{'reference': open('signer', 'rb').read(), 'query': open('{query}', 'rb').read()}}])"
    served = f"import inkproof, mlflow, pandas; print(mlflow.pyfunc.load_model('{CHAMPION}').predict({row}).model[0])"
    assert then["model"] in shell(workspace, sys.executable, "-c", served)

    shell(workspace, "inkproof", "plan")
    assert "version 2" in shell(workspace, "dvc", "repro")
    assert snapshot(workspace / "data/raw") == raw and len(shell(workspace, "inkproof", "models").splitlines()) == 5
