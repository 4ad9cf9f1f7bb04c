"""What the cluster has already made.

A finished job leaves a receipt in the bucket: its entry of dvc.lock, under a hash of its settings, its code and its
inputs' hashes. So a pod can tell without fetching any data whether there is work, and DVC moves what is needed.
"""

import logging
from collections.abc import Iterable
from pathlib import Path
from typing import Any, Literal

from pydantic import BaseModel

from inkproof.cluster.bucket import Bucket
from inkproof.config import Settings
from inkproof.errors import InputError, some
from inkproof.files import digest, write_text
from inkproof.workspace import paths
from inkproof.workspace.fingerprint import fingerprint
from inkproof.workspace.jobs import Job, all_jobs
from inkproof.workspace.parents import pinned_params
from inkproof.workspace.pipeline import plan
from inkproof.workspace.tools import dvc
from inkproof.yaml_files import read_yaml, write_yaml

log = logging.getLogger(__name__)


class Receipt(BaseModel):
    format_version: Literal[1] = 1
    commit: str
    lock: dict[str, Any]
    metrics: dict[str, str]  # the outputs that DVC leaves to git, by path

    @property
    def outputs(self) -> dict[str, str]:
        """Each one's hash, by path."""
        return {output["path"]: output["md5"] for output in self.lock["outs"]}


class Receipts:
    """Those that fit the workspace as it is now."""

    def __init__(self, params: dict[str, Settings], bucket: Bucket) -> None:
        self.params, self.bucket, self.needs = params, bucket, all_jobs(params)
        self._found: dict[Job, Receipt] = {}

    def find(self, job: Job) -> Receipt | None:
        if job not in self._found and all(map(self.find, self.needs[job])):
            data = self.bucket.read(f"receipts/{self.key(job)}.json")
            receipt = Receipt.model_validate_json(data) if data else None
            # `dvc gc` may have taken the outputs since.
            if receipt and all(
                self.bucket.holds(md5) for path, md5 in receipt.outputs.items() if path not in receipt.metrics
            ):
                self._found[job] = receipt
        return self._found.get(job)

    def of(self, job: Job) -> Receipt:
        if (receipt := self.find(job)) is None:
            raise InputError(f"{self.bucket.url} does not hold the results of {job}: start the run again")
        return receipt

    def key(self, job: Job) -> str:
        settings = self.params[job.dataset]
        is_imported = job.stage == "preprocess" and not settings.synthetic
        inputs = [_raw_hash(job.dataset)] if is_imported else [self.of(need).outputs for need in self.needs[job]]
        return digest(str(job), fingerprint(job.stage, settings, job.variant), inputs)

    def adopt(self, jobs: Iterable[Job]) -> None:
        """Tell DVC that the jobs have run."""
        lock = (read_yaml(paths.LOCK) if paths.LOCK.exists() else None) or {"schema": "2.0", "stages": {}}
        for job in jobs:
            lock["stages"][str(job)] = self.of(job).lock
            for path in _kept_in_git(job):
                write_text(path, self.of(job).metrics[path.as_posix()])
        write_yaml(paths.LOCK, lock)

    def pull(self, jobs: list[Job]) -> None:
        if jobs:
            self.adopt(jobs)
            dvc("pull", *map(str, jobs))

    def pull_raw(self, dataset: str) -> None:
        if self.params[dataset].synthetic:
            self.pull([Job("generate", dataset)])
        elif self.bucket.holds(_raw_hash(dataset)):
            dvc("pull", paths.pointer(dataset).as_posix())
        else:
            raise InputError(f"{self.bucket.url} lacks the data that {paths.pointer(dataset)} names: run `dvc push`")

    def pull_inputs(self, job: Job) -> None:
        if job.stage == "preprocess":
            self.pull_raw(job.dataset)
        else:
            self.pull(self.needs[job])

    def publish(self, job: Job, commit: str) -> None:
        dvc("commit", "--force", str(job))
        dvc("push", str(job))
        metrics = {path.as_posix(): path.read_text(encoding="utf-8") for path in _kept_in_git(job)}
        receipt = Receipt(commit=commit, lock=read_yaml(paths.LOCK)["stages"][str(job)], metrics=metrics)
        self.bucket.write(f"receipts/{self.key(job)}.json", receipt.model_dump_json().encode())
        self._found[job] = receipt


def adopt_all() -> None:
    """`inkproof adopt`."""
    plan(params := pinned_params())
    receipts = Receipts(params, Bucket())
    if done := [job for job in receipts.needs if receipts.find(job)]:
        receipts.adopt(done)
        log.info("Adopted %s", some(done, len(done)))
    if missing := [job for job in receipts.needs if job not in done]:
        log.info("The cluster has not run these with this data, these settings and this code: %s", some(missing, 20))


def _raw_hash(dataset: str) -> str:
    if not (pointer := paths.pointer(dataset)).exists():
        raise InputError(f"{paths.PARAMS} lists {dataset}, but there is no {pointer}: import it, and commit that")
    return str(read_yaml(pointer)["outs"][0]["md5"])


def _kept_in_git(job: Job) -> list[Path]:
    if job.stage == "preprocess":
        return [paths.audit(job.dataset, job.variant)]
    reports = paths.Reports(job.dataset, job.variant)
    return [reports.metrics, reports.headline] if job.stage == "evaluate" else []
