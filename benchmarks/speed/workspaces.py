"""Workspaces to time, made with the commands that users type."""

import shutil
import subprocess
from pathlib import Path
from typing import Any

from inkproof.workspace import paths
from inkproof.yaml_files import write_yaml

ANY_MODEL_WILL_DO = {"max_skilled_eer": 1, "max_random_eer": 1, "max_stranger_ratio": 100, "min_stranger_eer": 0}


def command(*words: object) -> None:
    """A verdict other than genuine exits with 1."""
    status = subprocess.run(list(map(str, words)), stdout=subprocess.DEVNULL, check=False).returncode
    if status not in ((0, 1) if "verify" in words else (0,)):
        raise SystemExit(f"{words} failed")


def new_workspace(folder: Path, **settings: Any) -> Path:
    """For inknet alone, with no dataset yet."""
    shutil.rmtree(folder, ignore_errors=True)
    write_yaml(folder / paths.PARAMS, {"datasets": {}, "models": ["inknet"], "promote": ANY_MODEL_WILL_DO, **settings})
    command("git", "init", "--quiet", folder)
    command("inkproof", "init", folder)
    return folder
