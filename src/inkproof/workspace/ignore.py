"""Keeping signatures out of git."""

import logging
import re
import shutil
from collections.abc import Iterable
from pathlib import Path

from inkproof.errors import some
from inkproof.files import write_text
from inkproof.workspace import paths
from inkproof.workspace.pipeline import template
from inkproof.workspace.tools import git

log = logging.getLogger(__name__)


def keep_data_out_of_git() -> None:
    _ensure_rules(Path(".gitignore"), template("gitignore").splitlines())


def keep_sources_out_of_git(sources: Iterable[Path]) -> None:
    if hidden := _exclude(sources):
        log.info("Hidden from git, in .git/info/exclude: %s", some(hidden))


def keep_output_out_of_git(path: Path) -> None:
    """In a workspace, where `git add --all` is routine."""
    if paths.SCRATCH.is_dir() and shutil.which("git"):
        _exclude([path.resolve()])


def _exclude(found: Iterable[Path]) -> list[str]:
    """Hide those that lie in the repository. Their names may be people's, so the rules are not committed either."""
    top, exclude = git("rev-parse", "--show-toplevel"), git("rev-parse", "--git-path", "info/exclude")
    if not (top and exclude):
        return []
    inside = sorted(path.relative_to(top).as_posix() for path in found if path.is_relative_to(top))
    rules = ["/" + re.sub(r"([][*?\\ ])", r"\\\1", path) for path in inside]
    return inside if _ensure_rules(Path(exclude), rules) else []


def _ensure_rules(path: Path, rules: list[str]) -> bool:
    present = path.read_text(encoding="utf-8") if path.exists() else ""
    missing = not {rule for rule in rules if not rule.startswith("#")} <= set(present.splitlines())
    if missing:
        write_text(path, "\n".join([present, *rules, ""]).lstrip())
    return missing
