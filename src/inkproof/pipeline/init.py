"""Make a workspace, as `inkproof init` does."""

from contextlib import chdir
from pathlib import Path

from inkproof.files import write_text
from inkproof.git import git
from inkproof.pipeline.dvc_yaml import write_pipeline
from inkproof.settings import load_params
from inkproof.workspace import paths
from inkproof.workspace.ignore import keep_data_out_of_git
from inkproof.workspace.tools import dvc

PARAMS_TEMPLATE = Path(paths.__file__).parent / "templates/params.yaml"


def create_workspace(folder: Path) -> None:
    """Add what a workspace lacks, and keep what it has."""
    folder.mkdir(parents=True, exist_ok=True)
    with chdir(folder):
        if not paths.PARAMS.exists():
            write_text(paths.PARAMS, PARAMS_TEMPLATE.read_text(encoding="utf-8"))
        write_pipeline(load_params(paths.PARAMS))
        keep_data_out_of_git()
        if git("rev-parse", "--git-dir") is None:
            git("init", "--quiet")
        if not Path(".dvc").is_dir():
            dvc("init", *([] if Path(".git").exists() else ["--subdir"]))
            dvc("config", "core.analytics", "false")
