"""Remember which jobs the cluster has already run.

A finished job leaves a receipt in the bucket: its entry of dvc.lock, under a hash of its settings, its code and its
inputs' hashes. So a pod can tell without fetching any data whether there is work, and DVC moves what is needed.
"""

import logging
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, Literal

from dvc.exceptions import DvcException
from dvc.repo import Repo
from pydantic import BaseModel

from inkproof.cluster.bucket import Bucket
from inkproof.errors import InputError, some
from inkproof.files import digest, write_text
from inkproof.pipeline.dvc_yaml import plan
from inkproof.pipeline.fingerprint import fingerprint
from inkproof.pipeline.table import DATASET, STAGES, Job, all_jobs, paths_of
from inkproof.pipeline.warm_start import pinned_params
from inkproof.settings import Settings
from inkproof.workspace import paths
from inkproof.yaml_files import read_yaml, write_yaml

log = logging.getLogger(__name__)


class Receipt(BaseModel):
    """The record of a finished job in the bucket."""

    format_version: Literal[1] = 1
    commit: str
    lock: dict[str, Any]
    metrics: dict[str, str]  # the outputs that DVC leaves to git, by path

    @property
    def outputs(self) -> dict[str, str]:
        """The hash of each output, by its path."""
        return {output["path"]: output["md5"] for output in self.lock["outs"]}


class StageCache:
    """The finished jobs that match the workspace's present data, settings and code."""

    def __init__(self, params: dict[str, Settings], bucket: Bucket) -> None:
        self.params, self.bucket = params, bucket
        self.needs = {job: needs for job, needs in all_jobs(params).items() if STAGES[job.stage].has_outputs}
        self._found: dict[Job, Receipt] = {}

    def find(self, job: Job) -> Receipt | None:
        """Return a job's receipt, or None if the job must run."""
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
        """Return the receipt of a job that must have run."""
        if (receipt := self.find(job)) is None:
            raise InputError(f"{self.bucket.url} does not hold the results of {job}: start the run again")
        return receipt

    def key(self, job: Job) -> str:
        """Return the hash of a job's settings, code and inputs, under which its receipt is filed."""
        inputs = [self.of(need).outputs for need in self.needs[job]]
        raw = _raw_hash(job.dataset) if self._reads_imported_data(job) else None
        return digest(str(job), fingerprint(job, self.params[job.dataset]), inputs, raw)

    def adopt(self, jobs: Iterable[Job]) -> None:
        """Tell DVC that the jobs have run."""
        lock = (read_yaml(paths.LOCK) if paths.LOCK.exists() else None) or {"schema": "2.0", "stages": {}}
        for job in jobs:
            lock["stages"][str(job)] = self.of(job).lock
            for path in self._kept_in_git(job):
                write_text(path, self.of(job).metrics[path.as_posix()])
        write_yaml(paths.LOCK, lock)

    def pull(self, jobs: list[Job]) -> None:
        """Download these jobs' outputs."""
        if jobs:
            self.adopt(jobs)
            with _dvc() as repo:
                repo.pull(list(map(str, jobs)))

    def pull_raw(self, dataset: str) -> None:
        """Download a dataset's scans."""
        if self.params[dataset].synthetic:
            self.pull([Job("generate", dataset)])
        elif self.bucket.holds(_raw_hash(dataset)):
            with _dvc() as repo:
                repo.pull([paths.pointer(dataset).as_posix()])
        else:
            raise InputError(f"{self.bucket.url} lacks the data that {paths.pointer(dataset)} names: run `dvc push`")

    def pull_inputs(self, job: Job) -> None:
        """Download all that a job reads."""
        if self._reads_imported_data(job):
            self.pull_raw(job.dataset)
        self.pull(self.needs[job])

    def publish(self, job: Job, commit: str) -> None:
        """Upload a job's outputs, and then its receipt."""
        with _dvc() as repo:
            repo.commit(str(job), force=True)
            repo.push([str(job)])
        metrics = {path.as_posix(): path.read_text(encoding="utf-8") for path in self._kept_in_git(job)}
        receipt = Receipt(commit=commit, lock=read_yaml(paths.LOCK)["stages"][str(job)], metrics=metrics)
        self.bucket.write(f"receipts/{self.key(job)}.json", receipt.model_dump_json().encode())
        self._found[job] = receipt

    def _reads_imported_data(self, job: Job) -> bool:
        return paths.raw(DATASET) in STAGES[job.stage].inputs and not self.params[job.dataset].synthetic

    def _kept_in_git(self, job: Job) -> list[Path]:
        return paths_of(job, self.params[job.dataset], [*STAGES[job.stage].git_outputs, *STAGES[job.stage].metrics])


def adopt_all() -> None:
    """Enter every job that the cluster has finished in dvc.lock, as `inkproof adopt` does."""
    plan(params := pinned_params())
    stage_cache = StageCache(params, Bucket())
    if done := [job for job in stage_cache.needs if stage_cache.find(job)]:
        stage_cache.adopt(done)
        log.info("Adopted %s", some(done, len(done)))
    if missing := [job for job in stage_cache.needs if job not in done]:
        log.info("The cluster has not run these with this data, these settings and this code: %s", some(missing, 20))


@contextmanager
def _dvc() -> Iterator[Any]:
    """Open the workspace in this process: each start of the `dvc` command would take two seconds."""
    try:
        with Repo() as repo:
            yield repo
    except DvcException as error:
        raise InputError(f"DVC failed: {error}") from error


def _raw_hash(dataset: str) -> str:
    if not (pointer := paths.pointer(dataset)).exists():
        raise InputError(f"{paths.PARAMS} lists {dataset}, but there is no {pointer}: import it, and commit that")
    return str(read_yaml(pointer)["outs"][0]["md5"])
