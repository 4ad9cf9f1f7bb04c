"""Run git, and keep files with signatures or names out of any repository."""

import re
import shutil
import subprocess
from collections.abc import Iterable
from pathlib import Path


def git(*arguments: str | Path) -> str | None:
    """Return what the command printed, or None if it failed."""
    result = subprocess.run(["git", *arguments], capture_output=True, text=True, errors="replace", check=False)
    return result.stdout.strip() if result.returncode == 0 else None


def repository_of(path: Path) -> Path | None:
    """Return the top folder of the repository that an absolute path lies in, if there is one."""
    return next((folder for folder in path.parents if (folder / ".git").exists()), None)


def is_tracked(path: Path) -> bool:
    """Return whether git tracks this file, or any file in this folder."""
    top = repository_of(path := path.resolve())
    return bool(top and shutil.which("git") and git("-C", top, "--literal-pathspecs", "ls-files", "--", path))


def hide(paths: Iterable[Path]) -> list[Path]:
    """Add the paths to `info/exclude` of the repository that each lies in, and return those that were new to it.

    Their names may be people's, so the rules do not go into a `.gitignore`, which would be committed.
    """
    by_repository: dict[Path, dict[str, Path]] = {}
    for path in map(Path.resolve, paths):
        if top := repository_of(path):
            by_repository.setdefault(top, {})[_rule(path.relative_to(top))] = path
    hidden = []
    for top, rules in by_repository.items():
        file = _exclude_file(top)
        known = set(file.read_text("utf-8", "surrogateescape").splitlines() if file.exists() else [])
        needed = [rule for rule, path in rules.items() if known.isdisjoint(map(_rule, path.relative_to(top).parents))]
        hidden += [rules[rule] for rule in add_rules(file, needed)]
    return hidden


def add_rules(file: Path, rules: Iterable[str]) -> list[str]:
    """Append the lines that an ignore file lacks, and return them."""
    present = file.read_text("utf-8", "surrogateescape") if file.exists() else ""
    known = set(present.splitlines())
    if missing := [rule for rule in rules if rule not in known]:
        file.parent.mkdir(exist_ok=True)
        with file.open("a", encoding="utf-8", errors="surrogateescape") as out:  # so two writers lose nothing
            out.write("\n" * bool(present and not present.endswith("\n")) + "\n".join(missing) + "\n")
    return missing


def _rule(relative: Path) -> str:
    return "/" + re.sub(r"[\r\n]", "?", re.sub(r"([][*?\\ ])", r"\\\1", relative.as_posix()))


def _exclude_file(top: Path) -> Path:
    if (top / ".git").is_dir():
        return top / ".git/info/exclude"
    # A worktree or a submodule keeps its files elsewhere.
    return top / (git("-C", top, "rev-parse", "--git-path", "info/exclude") or ".gitignore")
