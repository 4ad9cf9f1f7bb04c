"""Write dvc.yaml from the table of stages, and the files through which DVC sees each job's settings and code."""

import io
import re
import shutil
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from ruamel.yaml import YAML

from inkproof.errors import InputError
from inkproof.files import write_json, write_text
from inkproof.pipeline.fingerprint import fingerprint
from inkproof.pipeline.table import STAGES, Job, Stage, all_jobs, placeholders
from inkproof.settings import Settings
from inkproof.workspace import paths

HEADER = """\
# Written by `inkproof plan` from params.yaml: edit that file, not this one.
#
# `plan` runs first. It validates params.yaml, and gives each stage a file with that stage's own
# settings and a hash of its code. So a stage reruns exactly when these, or its data, change.

"""


def plan(params: dict[str, Settings], check: bool = False) -> None:
    """Bring dvc.yaml and each job's fingerprint up to date. With `check`, fail if dvc.yaml had to change."""
    if write_pipeline(params) and check:  # DVC has already read the old one
        raise InputError(f"the stages in {paths.PIPELINE} were out of date and are now rewritten: run it again")
    jobs = all_jobs(params)
    write_json(paths.NOTHING, None)
    for job in jobs:
        if STAGES[job.stage].has_outputs:
            write_json(paths.PLAN / f"{job}.json", fingerprint(job, params[job.dataset]))
    # Extra data that is no longer asked for would count as an input of a training, and is people's signatures.
    wanted = {paths.extra_data(job.dataset, job.variant) / job.source_dataset for job in jobs if job.source_dataset}
    for folder in set(Path().glob(f"{paths.extra_data('*', '*').as_posix()}/*/")) - wanted:
        shutil.rmtree(folder)


def write_pipeline(params: dict[str, Settings]) -> bool:
    """Bring dvc.yaml up to date, and return whether it had to change."""
    text = render(params)
    present = paths.PIPELINE.read_text(encoding="utf-8") if paths.PIPELINE.exists() else ""
    if present and not present.startswith("# Written by `inkproof plan`"):
        raise InputError(f"{paths.PIPELINE.absolute()} is another pipeline's, and would be overwritten: move it away")
    if present != text:
        write_text(paths.PIPELINE, text)
    return present != text


def render(params: dict[str, Settings]) -> str:
    """Return the text of dvc.yaml for these datasets."""
    jobs = all_jobs(params)
    first = {"cmd": "inkproof plan --check", "always_changed": True, "outs": _uncached([paths.PLAN])}
    stages: dict[str, Any] = {"plan": first}
    for name, stage in STAGES.items():
        items = {job.name: placeholders(job, params[job.dataset]) for job in jobs if job.stage == name}
        stages[name] = {"foreach": items, "do": _definition(name, stage)}
    plots = [plot for job in jobs if job.stage == "train" for plot in _plots(job)]
    yaml = YAML()
    yaml.width = 4096
    yaml.indent(sequence=4, offset=2)
    yaml.dump({"stages": stages, "plots": plots}, text := io.StringIO())
    return HEADER + text.getvalue()


def _definition(name: str, stage: Stage) -> dict[str, Any]:
    command = " ".join(["inkproof", name, *(f"${{item.{argument}}}" for argument in stage.per)])
    if not stage.has_outputs:  # what it changes lies outside DVC's sight
        return {"cmd": command, "always_changed": True, "deps": _spelt(stage.inputs)}
    return {
        "cmd": command,
        "deps": [f"{paths.PLAN.as_posix()}/{name}@${{key}}.json", *_spelt(stage.inputs)],
        "outs": [*_spelt(stage.outputs), *_uncached(stage.git_outputs)],
        "metrics": _uncached(stage.metrics),
    }


def _spelt(templates: Sequence[Path]) -> list[str]:
    """Return the paths with DVC's spelling of the placeholders."""
    return [re.sub(r"\{(\w+)\}", r"${item.\1}", each.as_posix()) for each in templates]


def _uncached(templates: Sequence[Path]) -> list[dict[str, Any]]:
    return [{path: {"cache": False}} for path in _spelt(templates)]


def _plots(training: Job) -> list[dict[str, Any]]:
    reports = paths.Reports(training.dataset, training.variant)
    curves = {path.as_posix(): "true_accept_rate" for path in reports.roc.values()}
    return [
        {f"{training.name}-loss": {"x": "step", "y": {reports.history.as_posix(): "loss"}}},
        {f"{training.name}-validation": {"x": "step", "y": {reports.history.as_posix(): "mean_eer"}}},
        {f"{training.name}-roc": {"x": "far", "y": curves}},
    ]
