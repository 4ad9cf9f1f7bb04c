"""Find changes to params.yaml that reach no stage, such as a setting that a more specific one overrides."""

import copy
import os
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

from ruamel.yaml import YAML
from ruamel.yaml.error import YAMLError

from inkproof.errors import InputError
from inkproof.git import git
from inkproof.pipeline.fingerprint import job_settings
from inkproof.pipeline.table import all_jobs
from inkproof.settings import resolve
from inkproof.workspace import paths
from inkproof.yaml_files import read_yaml


def check_changes_take_effect() -> None:
    """Refuse a value that differs from the last commit's, if every stage would get the same settings without it."""
    baseline = git("show", f"{os.environ.get('DVC_EXP_BASELINE_REV', 'HEAD')}:./{paths.PARAMS}")
    now = read_yaml(paths.PARAMS)
    try:
        changes = list(_changes(YAML(typ="safe").load(baseline or ""), now))
    except YAMLError:
        return
    for keys, earlier in changes:
        section = reverted = copy.deepcopy(now)
        for key in keys[:-1]:
            section = section[key]
        section[keys[-1]] = earlier
        has_effect = True
        with suppress(InputError):  # the file is invalid without the change
            has_effect = _effect(reverted) != _effect(now)
        if not has_effect:
            raise InputError(
                f"{paths.PARAMS}: the change of {'.'.join(keys)} reaches no stage. Either no listed model uses it, or "
                "a model's or a dataset's own section overrides it, as inknet.train does train: change it there"
            )


def _changes(before: Any, after: Any, keys: tuple[str, ...] = ()) -> Iterator[tuple[tuple[str, ...], Any]]:
    """Yield the keys of each value that differs, with the earlier value."""
    if isinstance(before, dict) and isinstance(after, dict):
        for key in after:
            if key in before:
                yield from _changes(before[key], after[key], (*keys, key))
    elif keys and before != after:
        yield keys, before


def _effect(content: Any) -> list[Any]:
    params = resolve(content, paths.PARAMS)
    stages = {job: job_settings(job, params[job.dataset]) for job in all_jobs(params)}
    return [stages or content]
