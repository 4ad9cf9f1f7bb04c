"""Run DVC in the workspace, and name its commit."""

import subprocess
import sys

from inkproof.errors import InputError
from inkproof.git import git


def dvc(*arguments: str) -> None:
    """Run a DVC command, and raise `InputError` if it fails."""
    result = subprocess.run([sys.executable, "-m", "dvc", *arguments], capture_output=True, text=True, check=False)
    if result.returncode:
        raise InputError(f"`dvc {' '.join(arguments)}` failed: {result.stderr.strip()}")


def commit() -> str:
    """Return HEAD, marked `-dirty` if tracked files other than the pipeline's own results differ from it."""
    head = git("rev-parse", "HEAD")
    changed = git("status", "--porcelain", "--untracked-files=no", "--", ".", ":!dvc.lock", ":!reports")
    return f"{head}-dirty" if head and changed else head or "none"
