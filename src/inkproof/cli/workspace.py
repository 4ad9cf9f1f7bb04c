"""The commands that make a workspace and run its stages."""

import logging
from pathlib import Path
from typing import Annotated

from typer import Argument, BadParameter, Option, Typer

from inkproof import process
from inkproof.cli.options import Pattern, Source, require, settings_of
from inkproof.errors import InputError, some
from inkproof.pipeline.table import STAGES, Job, jobs_of
from inkproof.workspace.paths import PARAMS

log = logging.getLogger(__name__)
app = Typer()


@app.command(rich_help_panel="Workspace")
def init(folder: Annotated[Path, Argument(metavar="DIR")] = Path()) -> None:
    """Make a workspace."""
    require("dvc")
    process.load("inkproof.pipeline.init").create_workspace(folder)
    log.info("%s is a workspace. In it, run `dvc repro`, or first `inkproof import`.", folder.resolve())


@app.command("import", rich_help_panel="Workspace", epilog="Example: inkproof import bank ~/scans")
def import_(
    name: str,
    source: Source,
    pattern: Pattern = None,
    append: Annotated[bool, Option("--append", help="Add to an existing dataset.")] = False,
    replace: Annotated[bool, Option("--replace", help="Start an existing dataset again.")] = False,
) -> None:
    """Copy scans into the workspace, as a dataset."""
    if append and replace:
        raise BadParameter("give --append or --replace, not both")
    require("dvc")
    mode = "append" if append else "replace" if replace else "new"
    process.load("inkproof.pipeline.importing").import_dataset(name, source, mode, pattern)


@app.command(rich_help_panel="Workspace")
def plan(check: Annotated[bool, Option("--check", help="Then fail if dvc.yaml had to change.")] = False) -> None:
    """Validate params.yaml, and bring dvc.yaml up to date."""
    params = process.load("inkproof.pipeline.warm_start").pinned_params()
    from inkproof.pipeline import dvc_yaml
    from inkproof.pipeline.pointers import check_matches_pointer
    from inkproof.pipeline.unused_settings import check_changes_take_effect
    from inkproof.workspace.ignore import keep_data_out_of_git

    dvc_yaml.plan(params, check)
    keep_data_out_of_git()
    check_changes_take_effect()
    for dataset in params:
        check_matches_pointer(dataset)


@app.command(rich_help_panel="Workspace")
def adopt() -> None:
    """Enter the cluster's results in dvc.lock, for `dvc pull`."""
    require("dvc_s3")
    process.load("inkproof.cluster.stage_cache").adopt_all()


def _add_stage_command(name: str) -> None:
    stage = STAGES[name]
    usage = " ".join(stage.per).upper()

    @app.command(name, help=stage.help, rich_help_panel="Stages, which `dvc repro` runs")
    def run(arguments: Annotated[list[str], Argument(metavar=usage)]) -> None:
        settings = settings_of(arguments[0])
        from inkproof.pipeline import stages, warm_start

        known = [job for job in jobs_of(arguments[0], settings) if job.stage == name]
        if len(arguments) != len(stage.per) or (job := Job(name, *arguments)) not in known:
            choices = some(" ".join(filter(None, each[1:])) for each in known) or "none"
            raise InputError(f"{PARAMS} has no {name} stage for {' '.join(arguments)!r}; as {usage} it has {choices}")
        stages.run(job, warm_start.pinned_for(job, settings) if name == "train" else settings)


for _name in STAGES:
    _add_stage_command(_name)
