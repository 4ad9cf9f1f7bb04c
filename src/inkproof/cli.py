"""The `inkproof` command. Each verb imports what it needs when it runs, so that `--help` and `plan` stay quick."""

import argparse
import logging
import os
import sys
import traceback
from collections.abc import Sequence
from importlib import import_module
from pathlib import Path

from inkproof.errors import InputError, some

log = logging.getLogger("inkproof")

# Each stage's second argument, if it has one, and its help.
STAGES = {
    "generate": (None, "write a synthetic dataset"),
    "preprocess": ("profile", "clean a dataset's images into one array, and audit them"),
    "pairs": (None, "split the writers, and make the validation and test pairs"),
    "train": ("model", "train a model, resuming a killed run"),
    "evaluate": ("model", "measure a model on the validation and test writers"),
    "register": (None, "put a dataset's best model in the MLflow registry"),
}
ENVIRONMENT = {
    "MLFLOW_DISABLE_TELEMETRY": "true",
    "MLFLOW_ENABLE_ARTIFACTS_PROGRESS_BAR": "false",
    "MLFLOW_HTTP_REQUEST_MAX_RETRIES": "2",  # the default holds up training for minutes when the server is down
    "MLFLOW_LOGGING_LEVEL": "WARNING",
}


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(prog="inkproof", description="Verify scanned handwritten signatures.")
    verbs = parser.add_subparsers(required=True, metavar="COMMAND")

    verb = verbs.add_parser("init", help="make a workspace")
    verb.add_argument("folder", type=Path, nargs="?", default=Path(), metavar="DIR")
    verb.set_defaults(run=_init)

    verb = verbs.add_parser("import", help="copy a folder or zip of scans into the workspace, as a dataset")
    verb.add_argument("name", metavar="NAME")
    verb.add_argument("source", type=Path, metavar="SOURCE", help="a folder, a zip archive or a CSV manifest")
    verb.add_argument("--pattern", help="how paths are built, such as '{label}/{writer}_*.png'")
    modes = verb.add_mutually_exclusive_group()
    for mode, text in (("append", "add to an existing dataset"), ("replace", "start an existing dataset again")):
        modes.add_argument(f"--{mode}", dest="mode", action="store_const", const=mode, help=text)
    verb.set_defaults(run=_import, mode="new")

    verb = verbs.add_parser("plan", help="validate params.yaml, and bring dvc.yaml up to date")
    verb.add_argument("--check", action="store_true", help="then fail if dvc.yaml had to change")
    verb.set_defaults(run=_plan)

    for stage, (variant, text) in STAGES.items():
        verb = verbs.add_parser(stage, help=text)
        verb.add_argument("dataset", metavar="DATASET")
        if variant:
            verb.add_argument("variant", metavar=variant.upper())
        verb.set_defaults(run=_stage, stage=stage)
    return parser


def _init(arguments: argparse.Namespace) -> None:
    from inkproof.workspace.create import create_workspace

    create_workspace(arguments.folder)
    log.info("%s is a workspace. In it, run `dvc repro`, or first `inkproof import`.", arguments.folder.resolve())


def _import(arguments: argparse.Namespace) -> None:
    from inkproof.workspace.importing import import_dataset

    import_dataset(arguments.name, arguments.source, arguments.mode, arguments.pattern)


def _plan(arguments: argparse.Namespace) -> None:
    from inkproof.workspace.pipeline import plan

    plan(arguments.check)


def _stage(arguments: argparse.Namespace) -> None:
    from inkproof.config import load_params
    from inkproof.workspace.paths import PARAMS

    params = load_params(PARAMS)
    if arguments.dataset not in params:
        raise InputError(f"{PARAMS} has no dataset {arguments.dataset!r}, only {some(params, 20)}")
    settings, variants = params[arguments.dataset], []
    if kind := STAGES[arguments.stage][0]:
        known = settings.profiles if kind == "profile" else settings.models
        if arguments.variant not in known:
            raise InputError(f"{PARAMS} has no {kind} {arguments.variant!r} for this dataset, only {some(known)}")
        variants = [arguments.variant]
    import_module(f"inkproof.stages.{arguments.stage}").run(arguments.dataset, settings, *variants)


def main(argv: Sequence[str] | None = None) -> int:
    arguments = _parser().parse_args(argv)
    for name, value in ENVIRONMENT.items():
        os.environ.setdefault(name, value)
    log.handlers, log.propagate = [logging.StreamHandler(sys.stdout)], False
    log.setLevel(logging.INFO)
    try:
        arguments.run(arguments)
    except (InputError, OSError) as error:
        print(f"inkproof: {error}", file=sys.stderr)
        return 2
    except KeyboardInterrupt:
        return 130
    except Exception:
        traceback.print_exc()
        return 3
    return 0
