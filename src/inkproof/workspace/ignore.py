"""Keeping signatures out of git."""

import logging
import re
from collections.abc import Iterable
from pathlib import Path

from inkproof.errors import some
from inkproof.files import write_text
from inkproof.workspace.pipeline import template
from inkproof.workspace.tools import git

log = logging.getLogger(__name__)


def keep_data_out_of_git() -> None:
    _ensure_rules(Path(".gitignore"), template("gitignore").splitlines())


def keep_sources_out_of_git(sources: Iterable[Path]) -> None:
    """Hide those that lie in the repository. Their names may be people's, so the rules are not committed either."""
    top, exclude = git("rev-parse", "--show-toplevel"), git("rev-parse", "--git-path", "info/exclude")
    if top and exclude:
        inside = sorted(path.relative_to(top).as_posix() for path in sources if path.is_relative_to(top))
        if _ensure_rules(Path(exclude), ["/" + re.sub(r"([][*?\\ ])", r"\\\1", path) for path in inside]):
            log.info("Hidden from git, in %s: %s", exclude, some(inside))


def _ensure_rules(path: Path, rules: list[str]) -> bool:
    present = path.read_text(encoding="utf-8") if path.exists() else ""
    missing = not {rule for rule in rules if not rule.startswith("#")} <= set(present.splitlines())
    if missing:
        write_text(path, "\n".join([present, *rules, ""]).lstrip())
    return missing
