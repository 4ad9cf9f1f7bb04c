"""Nothing with signatures reaches git, and no output replaces a user's file."""

import os
import shutil
import signal
import subprocess
import time
from pathlib import Path

import pytest

from inkproof import InputError
from inkproof.governance.traces import Traces
from tests.helpers import commit_all, shell


def untracked(folder):
    return shell(folder, "git", "ls-files", "--others", "--exclude-standard").split()


@pytest.fixture
def repository(tmp_path):
    """Any git repository, and no workspace."""
    shell(tmp_path, "git", "init", "repository")
    return tmp_path / "repository"


@pytest.fixture
def files(scans):
    return sorted(scans.glob("writer-00000/genuine/*"))


def test_an_enrolment_is_hidden_wherever_it_is_written_from(repository, verifier, files):
    enrolment = verifier.enrol(files[:2])
    enrolment.save(repository / "people/a [1]*.enrolment")
    assert untracked(repository) == []
    shell(repository, "git", "add", "--force", "people")
    with pytest.raises(InputError, match="git tracks"):
        enrolment.save(repository / "people/a [1]*.enrolment")


def test_a_refused_import_still_hides_its_source(workspace, scans, inkproof):
    commit_all(workspace)
    shutil.copytree(scans / "writer-00000/genuine", workspace / "inbox/questioned")
    inkproof("import", "bank", "inbox", status=2)
    shutil.copytree(scans / "writer-00001/genuine", workspace / "loose")
    inkproof("import", "Bad Name", ".", status=2)
    assert untracked(workspace) == []


def test_a_terminated_score_leaves_nothing(repository, model_folder, files, tmp_path):
    (tmp_path / "pairs.csv").write_text("reference,query\n" + f"{files[0]},{files[1]}\n" * 20_000)
    process = subprocess.Popen(
        ["inkproof", "score", "--model", model_folder, "pairs.csv", "--out", repository / "s.csv"], cwd=tmp_path
    )
    while not (repository / ".s.csv.partial").exists():
        assert process.poll() is None
        time.sleep(0.05)
    assert untracked(repository) == []
    process.send_signal(signal.SIGTERM)
    assert process.wait(60) == 143 and os.listdir(repository) == [".git"]  # noqa: PTH208


def test_an_output_replaces_only_its_own_kind(inkproof, model_folder, files, tmp_path):
    (tmp_path / "pairs.csv").write_text(f"reference,query\n{files[0]},{files[1]}\n")
    commands = {
        "picture.png": ["verify", "--model", model_folder, "--reference", files[0], files[0], "--explain"],
        "scores.csv": ["score", "--model", model_folder, tmp_path / "pairs.csv", "--out"],
        "model.onnx": ["export", "--model", model_folder, "--out"],
    }
    for name, command in commands.items():
        scan = shutil.copy(files[2], tmp_path / name)
        assert "did not write it" in inkproof(*command, scan, status=2) and scan.read_bytes() == files[2].read_bytes()
        scan.unlink()
        for _ in range(2):
            inkproof(*command, scan, status=1 if name == "picture.png" else 0)


def test_forget_finds_a_picture_of_the_person_and_of_nobody_else(workspace, scans, inkproof, model_folder):
    for name in ("writer-00000", "writer-00002"):
        query = scans / "writer-00001/forged/00.jpg"
        options = ["--reference", scans / name / "genuine", "--explain", f"why-{name[-1]}.png", query]
        inkproof("verify", "--model", model_folder, *options, status=1)
    assert Traces.find("bank", {"writer-00000"}, set()).loose == [Path("why-0.png")]


def test_forgetting_a_numbered_writer_spares_rows_with_that_page_or_case_number(workspace):
    header, end = "case,reference,query,page,score,decision,reason,model,error\n", ",0.5,review,,m,\n"
    kept, theirs = (
        f"1,2.enrolment,a.png,1{end}2,1/2/genuine,day/1/x.png,{end}",
        f"7,1,b.png,{end}8,1.enrolment,c.png,{end}",
    )
    theirs += f"9,scans/1/genuine/4.png,d.png,{end}"
    Path("scores.csv").write_text(header + kept + theirs)
    Traces.find("bank", {"1"}, set()).remove()
    assert Path("scores.csv").read_text() == header + kept
