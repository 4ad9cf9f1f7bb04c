"""One dataset in one pod: pull a job's inputs, run its stage, push its outputs, unless that has been done."""

import logging
import os
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass

from inkproof import process, stages
from inkproof.cluster.bucket import Bucket
from inkproof.cluster.heartbeat import Heartbeat
from inkproof.cluster.receipts import Receipts
from inkproof.cluster.revision import Revision
from inkproof.errors import InputError
from inkproof.files import replacing
from inkproof.workspace import paths
from inkproof.workspace.jobs import Job

log = logging.getLogger(__name__)

PAUSES = [2**doubling for doubling in range(10)]  # seconds: 17 minutes in all


@dataclass(frozen=True)
class Pod:
    revision: Revision
    dataset: str
    receipts: Receipts

    def jobs(self, *of_stages: str) -> list[Job]:
        return [job for job in self.receipts.needs if job.dataset == self.dataset and job.stage in of_stages]

    def job(self, stage: str, variant: str = "") -> Job:
        return Job(stage, self.dataset, variant)

    def heartbeat(self, model: str) -> Heartbeat:
        return Heartbeat(self.receipts.bucket, self.receipts.key(self.job("train", model)))

    def is_done(self, job: Job) -> bool:
        if receipt := self.receipts.find(job):
            log.info("%s is unchanged since commit %s", job, receipt.commit)
        return receipt is not None

    def run(self, job: Job) -> None:
        if not self.is_done(job):
            self.receipts.pull_inputs(job)
            log.info("Running %s", job)
            stages.run(job, self.receipts.params[job.dataset])
            self.receipts.publish(job, self.revision.commit)

    def run_with_needs(self, job: Job) -> None:
        """Nothing waits for another dataset's steps. If they make the same at the same time, the results are equal."""
        for need in self.receipts.needs[job]:
            if not self.receipts.find(need):
                self.run_with_needs(need)
        self.run(job)

    def train(self, model: str, gpus: int) -> None:
        """With a process for each GPU. As a node of a TrainJob, `torchrun` finds the others through PET_ variables."""
        if self.is_done(job := self.job("train", model)):
            return
        if gpus:  # in another process, so that this one holds none of the GPU's memory
            subprocess.run([sys.executable, "-m", "inkproof.models.gpu"], check=True)
        self.receipts.pull_inputs(job)
        log.info("Running %s", job)
        bucket, checkpoint = self.receipts.bucket, f"checkpoints/{self.receipts.key(job)}.pt"
        is_first_node = os.environ.get("PET_NODE_RANK", "0") == "0"
        if is_first_node and (saved := bucket.read(checkpoint)):
            with replacing(paths.checkpoint(job.dataset, model)) as partial:
                partial.write_bytes(saved)
        _torchrun(gpus, "inkproof.cluster.rank", job.dataset, model, self.revision.commit, checkpoint)
        if is_first_node:
            self._publish_patiently(job)
            bucket.delete(checkpoint)

    def _publish_patiently(self, job: Job) -> None:
        """The training exists only in this pod, so an outage of S3 is waited out."""
        for pause in PAUSES:
            try:
                return self.receipts.publish(job, self.revision.commit)
            except InputError as error:
                log.warning("%s is not stored yet; trying again in %d s. %s", job, pause, error)
                time.sleep(pause)
        return self.receipts.publish(job, self.revision.commit)

    def register(self) -> None:
        from inkproof.stages import register

        self.receipts.pull(self.jobs("pairs", "train", "evaluate"))
        register.run(self.dataset, self.receipts.params[self.dataset], lambda: self.receipts.pull_raw(self.dataset))


@contextmanager
def opened(revision: Revision, dataset: str) -> Iterator[Pod]:
    process.set_up()
    process.naming_people.disabled = True  # Kubeflow stores each pod's log
    if not os.environ.get("MLFLOW_TRACKING_URI"):
        raise InputError(
            "MLFLOW_TRACKING_URI is not set, so runs and models would vanish with this step. In a pod it comes from "
            "the pipeline's platform settings, with its Secrets and placement: Kubeflow drops all of those if it "
            "does not know one, so check that Pipelines is 2.16 or later"
        )
    with (revision := revision.pinned(dataset)).workspace() as params:
        yield Pod(revision, dataset, Receipts(params, Bucket()))


def _torchrun(gpus: int, module: str, *arguments: str) -> None:
    # A node pool may take long to bring up the last node.
    meeting = ["--rdzv-conf=timeout=3600"] if "PET_NNODES" in os.environ else ["--standalone", "--local-addr=127.0.0.1"]
    # "gpu" fails where CUDA does not work, so a wrong image cannot hold GPUs and train on the CPU.
    options = [*meeting, f"--nproc-per-node={'gpu' if gpus else 1}", "--module"]
    subprocess.run([sys.executable, "-m", "torch.distributed.run", *options, module, *arguments], check=True)
