"""dvc.yaml, and the files through which DVC sees each stage's settings and code."""

import json
import re
import shutil
from collections.abc import Iterator
from importlib.resources import files
from pathlib import Path

from inkproof.config import Settings
from inkproof.errors import InputError
from inkproof.files import write_json, write_text
from inkproof.workspace import paths
from inkproof.workspace.fingerprint import fingerprint
from inkproof.workspace.jobs import Job, all_jobs


def plan(params: dict[str, Settings], check: bool = False) -> None:
    if write_pipeline(params) and check:  # DVC has already read the old one
        raise InputError(f"the stages in {paths.PIPELINE} were out of date and are now rewritten: run it again")
    _write_fingerprints(params)
    _return_loans(params)


def template(name: str) -> str:
    return (files("inkproof.workspace") / "templates" / name).read_text(encoding="utf-8")


def render(params: dict[str, Settings]) -> str:
    """The template, with the lists that DVC cannot work out once a dataset overrides its models or profiles."""
    jobs = all_jobs(params)

    def items(stage: str) -> list[str]:
        return [f"{job.name}: {json.dumps(_item(job, params[job.dataset]))}" for job in jobs if job.stage == stage]

    blocks = {
        "synthetic": [f"- {json.dumps(name)}" for name, settings in params.items() if settings.synthetic],
        "datasets": [f"- {json.dumps(name)}" for name in params],
        "profiles": items("preprocess"),
        "loans": items("borrow"),
        "models": items("train"),
        "plots": [line for job in jobs if job.stage == "train" for line in _plots(job.dataset, job.variant)],
    }

    def fill(match: re.Match[str]) -> str:
        indent, start, name = match.groups()
        return indent + start + ("".join(f"\n{indent}  {line}" for line in blocks[name]) or " []")

    return re.sub(r"^( *)(.*) <(\w+)>$", fill, template("dvc.yaml.in"), flags=re.MULTILINE)


def _item(job: Job, settings: Settings) -> dict[str, str]:
    if job.stage == "preprocess":
        return {"dataset": job.dataset, "profile": job.variant}
    item = {"dataset": job.dataset, "model": job.variant, "profile": settings.profile_of(job.variant)}
    if job.lender:
        return item | {"lender": job.lender}
    is_joint = settings.lenders_of(job.dataset, job.variant)
    return item | {"borrowed": (paths.borrowed(job.dataset, job.variant) if is_joint else paths.NOTHING).as_posix()}


def _plots(dataset: str, model: str) -> Iterator[str]:
    reports = paths.Reports(dataset, model)
    history = reports.history.as_posix()
    yield f"- {dataset}-{model}-loss: {{x: step, y: {{{history}: loss}}}}"
    yield f"- {dataset}-{model}-validation: {{x: step, y: {{{history}: mean_eer}}}}"
    yield f"- {dataset}-{model}-roc:"
    yield "    x: far"
    yield "    y:"
    yield from (f"      {path.as_posix()}: true_accept_rate" for path in reports.roc.values())


def write_pipeline(params: dict[str, Settings]) -> bool:
    """Bring dvc.yaml up to date, and say whether it had to change."""
    text = render(params)
    present = paths.PIPELINE.read_text(encoding="utf-8") if paths.PIPELINE.exists() else ""
    if present and not present.startswith("# Written by `inkproof plan`"):
        raise InputError(f"{paths.PIPELINE.absolute()} is another pipeline's, and would be overwritten: move it away")
    if present != text:
        write_text(paths.PIPELINE, text)
    return present != text


def _return_loans(params: dict[str, Settings]) -> None:
    """Copies that are no longer asked for would count as inputs of a training, and are people's signatures."""
    wanted = {paths.borrowed(job.dataset, job.variant) / job.lender for job in all_jobs(params) if job.lender}
    for folder in set(Path().glob(f"{paths.borrowed('*', '*').as_posix()}/*/")) - wanted:
        shutil.rmtree(folder)


def _write_fingerprints(params: dict[str, Settings]) -> None:
    write_json(paths.NOTHING, None)
    for job in all_jobs(params):
        write_json(paths.PLAN / f"{job}.json", fingerprint(job.stage, params[job.dataset], job.variant))
