"""`dvc repro` in a new workspace, and its training again while another process takes a core."""

import shutil
import subprocess
import sys
from collections.abc import Iterator
from contextlib import chdir
from pathlib import Path

from benchmarks.speed.timing import Row, seconds
from benchmarks.speed.workspaces import command
from inkproof.files import read_json
from inkproof.workspace import paths


def rows(archives: Path | None) -> Iterator[Row]:
    shutil.rmtree("demo", ignore_errors=True)
    command("git", "init", "--quiet", "demo")
    command("inkproof", "init", "demo")
    with chdir("demo"):
        whole, alone = seconds(command, "dvc", "repro"), _training("msn")
        training = alone + _training("inknet")
        with subprocess.Popen([sys.executable, "-c", "while True: pass"]) as rival:
            try:
                command("inkproof", "train", "demo", "msn")
            finally:
                rival.kill()
        contended = _training("msn")
    yield Row("dvc repro, both models", "demo", "s", whole, "their training steps alone", training)
    yield Row("msn training, with one core taken", "demo", "s", contended, "with none taken", alone)


def _training(model: str) -> float:
    return float(read_json(paths.Reports("demo", model).training)["seconds"])
