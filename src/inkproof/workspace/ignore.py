"""Keep a workspace's data, and the scans that are imported into it, out of git."""

import logging
from importlib.resources import files
from pathlib import Path

from inkproof import git
from inkproof.data.importers.source import IMAGE_SUFFIXES, open_source
from inkproof.errors import some
from inkproof.workspace import paths

log = logging.getLogger(__name__)


def keep_data_out_of_git() -> None:
    """Add the rules that the workspace's .gitignore lacks."""
    rules = (files("inkproof.workspace") / "templates/gitignore").read_text(encoding="utf-8")
    git.add_rules(Path(".gitignore"), rules.splitlines())


def keep_source_out_of_git(location: Path, root: Path) -> None:
    """Hide a source that lies in the workspace's repository. `root` is the source, or the folder of its manifest."""
    location, root, raw = location.resolve(), root.resolve(), paths.raw("any").resolve().parent
    found = {root}
    if raw.is_relative_to(root):  # it holds the workspace too, so only its scans can be hidden
        with open_source(root) as source:
            scans = [root / name for name in source.named(IMAGE_SUFFIXES | {".pdf"})]
        outside = (scan for scan in scans if not any(map(scan.is_relative_to, paths.generated_folders())))
        found = {location, *(scan if raw.is_relative_to(scan.parent) else scan.parent for scan in outside)}
    top = git.repository_of(raw)
    inside = (path for path in found if top and path.is_relative_to(top) and not raw.is_relative_to(path))
    if hidden := git.hide(path for path in inside if path.exists()):
        log.info("Hidden from git, in .git/info/exclude: %s", some(hidden))
