"""The verbs that make a workspace and run its stages. Each imports what it needs, so that `plan` stays quick."""

import logging
from argparse import Namespace

from inkproof.cli.extras import require
from inkproof.config import Settings, load_params
from inkproof.errors import InputError, some
from inkproof.workspace.parents import pinned_for, pinned_params
from inkproof.workspace.paths import PARAMS

log = logging.getLogger(__name__)


def init(arguments: Namespace) -> None:
    require("dvc")
    from inkproof.workspace.create import create_workspace

    create_workspace(arguments.folder)
    log.info("%s is a workspace. In it, run `dvc repro`, or first `inkproof import`.", arguments.folder.resolve())


def import_(arguments: Namespace) -> None:
    require("dvc")
    from inkproof.workspace.importing import import_dataset

    import_dataset(arguments.name, arguments.source, arguments.mode, arguments.pattern)


def plan(arguments: Namespace) -> None:
    from inkproof.workspace import pipeline
    from inkproof.workspace.ignore import keep_data_out_of_git
    from inkproof.workspace.pointers import check_matches_pointer
    from inkproof.workspace.unused import check_changes_take_effect

    pipeline.plan(params := pinned_params(), arguments.check)
    keep_data_out_of_git()
    check_changes_take_effect()
    for dataset in params:
        check_matches_pointer(dataset)


def adopt(arguments: Namespace) -> None:
    require("dvc_s3")
    from inkproof.cluster.receipts import adopt_all

    adopt_all()


def settings_of(dataset: str) -> Settings:
    params = load_params(PARAMS)
    if dataset not in params:
        raise InputError(f"{PARAMS} has no dataset {dataset!r}, only {some(params, 20)}")
    return params[dataset]


def stage(arguments: Namespace) -> None:
    from inkproof import stages
    from inkproof.workspace.jobs import Job
    from inkproof.workspace.pointers import check_matches_pointer

    settings, job = settings_of(arguments.dataset), Job(arguments.stage, arguments.dataset)
    if kind := arguments.variant_kind:
        known = settings.profiles if kind == "profile" else settings.models
        if arguments.variant not in known:
            raise InputError(f"{PARAMS} has no {kind} {arguments.variant!r} for this dataset, only {some(known)}")
        job = job._replace(variant=arguments.variant)
    if job.stage == "preprocess":
        check_matches_pointer(job.dataset)
    if job.stage == "borrow":
        if arguments.lender not in settings.lenders_of(job.dataset, job.variant):
            raise InputError(f"{PARAMS} does not have {arguments.lender!r} in `also_on` for this dataset and model")
        job = job._replace(lender=arguments.lender)
    stages.run(job, pinned_for(job, settings) if job.stage == "train" else settings)
