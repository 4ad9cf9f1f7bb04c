"""One dataset in one pod: pull a job's inputs, run its stage, push its outputs, unless that has been done."""

import logging
import os
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass

from inkproof import process
from inkproof.cluster.bucket import Bucket
from inkproof.cluster.heartbeat import Heartbeat
from inkproof.cluster.revision import Revision
from inkproof.cluster.stage_cache import StageCache
from inkproof.errors import InputError, Outage
from inkproof.files import replacing
from inkproof.pipeline import stages
from inkproof.pipeline.table import STAGES, Job
from inkproof.workspace import paths

log = logging.getLogger(__name__)

PAUSES = [2**doubling for doubling in range(10)]  # seconds: 17 minutes in all


@dataclass(frozen=True)
class Pod:
    """One dataset's jobs in a scratch workspace."""

    revision: Revision
    dataset: str
    stage_cache: StageCache

    def jobs(self, *steps: str, model: str | None = None) -> list[Job]:
        """Return the dataset's jobs that the table gives to these Kubeflow steps, or those of one model."""
        own = (job for job in self.stage_cache.needs if job.dataset == self.dataset and model in (None, job.variant))
        return [job for job in own if STAGES[job.stage].step in steps]

    def job(self, stage: str, variant: str = "") -> Job:
        """Return this dataset's job of a stage."""
        return Job(stage, self.dataset, variant)

    def heartbeat(self, model: str) -> Heartbeat:
        """Return the heartbeat of a model's training."""
        return Heartbeat(self.stage_cache.bucket, self.stage_cache.key(self.job("train", model)))

    def is_done(self, job: Job) -> bool:
        """Return whether the cluster has already run this job with the same data, settings and code."""
        if receipt := self.stage_cache.find(job):
            log.info("%s is unchanged since commit %s", job, receipt.commit)
        return receipt is not None

    def run(self, job: Job) -> None:
        """Run a job unless it is done, after any that it needs. If two pods make the same at once, it is equal."""
        for need in self.stage_cache.needs[job]:
            if not self.stage_cache.find(need):
                self.run(need)
        if not self.is_done(job):
            self.stage_cache.pull_inputs(job)
            log.info("Running %s", job)
            stages.run(job, self.stage_cache.params[job.dataset])
            self.stage_cache.publish(job, self.revision.commit)

    def train(self, model: str, gpus: int) -> None:
        """Train a model with a process for each GPU. In a TrainJob, `torchrun` finds the other nodes by itself."""
        if self.is_done(job := self.job("train", model)):
            return
        if gpus:  # in another process, so that this one holds none of the GPU's memory
            subprocess.run([sys.executable, "-m", "inkproof.models.gpu"], check=True)
        self.stage_cache.pull_inputs(job)
        log.info("Running %s", job)
        bucket, checkpoint = self.stage_cache.bucket, f"checkpoints/{self.stage_cache.key(job)}.pt"
        is_first_node = os.environ.get("PET_NODE_RANK", "0") == "0"
        if is_first_node and (saved := bucket.read(checkpoint)):
            with replacing(paths.checkpoint(job.dataset, model)) as partial:
                partial.write_bytes(saved)
        _torchrun(gpus, "inkproof.cluster.rank", job.dataset, model, self.revision.commit, checkpoint)
        if is_first_node:
            self._publish_patiently(job)
            bucket.delete(checkpoint)

    def _publish_patiently(self, job: Job, attempts: int = 2) -> None:
        """Store a training's results, waiting out an outage of S3, since they exist only in this pod."""
        for pause in PAUSES:
            try:
                self.stage_cache.find(job)  # raises `Outage` while S3 is away
                break
            except Outage as error:
                log.warning("%s is not stored yet; trying again in %d s. %s", job, pause, error)
                time.sleep(pause)
        try:
            self.stage_cache.publish(job, self.revision.commit)
        except Exception:  # DVC's error does not say whether S3 went away meanwhile
            if attempts == 1:
                raise
            self._publish_patiently(job, attempts - 1)

    def register(self) -> None:
        """Run the last step's jobs, and then register the dataset's best model."""
        for job in self.jobs("register"):
            self.run(job)
        self.stage_cache.pull([job for job in self.jobs("pairs", "train", "evaluate") if not job.source_dataset])
        settings = self.stage_cache.params[self.dataset]
        stages.run(self.job("register"), settings, obtain_raw=lambda: self.stage_cache.pull_raw(self.dataset))


@contextmanager
def opened(revision: Revision, dataset: str) -> Iterator[Pod]:
    """Set up this process and a scratch workspace for one dataset of a revision."""
    process.set_up()
    process.naming_people.disabled = True  # Kubeflow stores each pod's log
    if not os.environ.get("MLFLOW_TRACKING_URI"):
        raise InputError(
            "MLFLOW_TRACKING_URI is not set, so runs and models would vanish with this step. In a pod it comes from "
            "the pipeline's platform settings, with its Secrets and placement: Kubeflow drops all of those if it "
            "does not know one, so check that Pipelines is 2.16 or later"
        )
    with (revision := revision.pinned(dataset)).workspace() as params:
        yield Pod(revision, dataset, StageCache(params, Bucket()))


def _torchrun(gpus: int, module: str, *arguments: str) -> None:
    # A node pool may take long to bring up the last node.
    meeting = ["--rdzv-conf=timeout=3600"] if "PET_NNODES" in os.environ else ["--standalone", "--local-addr=127.0.0.1"]
    # "gpu" fails where CUDA does not work, so a wrong image cannot hold GPUs and train on the CPU.
    options = [*meeting, f"--nproc-per-node={'gpu' if gpus else 1}", "--module"]
    subprocess.run([sys.executable, "-m", "torch.distributed.run", *options, module, *arguments], check=True)
