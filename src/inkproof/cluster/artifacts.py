"""Write the artifacts that Kubeflow passes between steps and shows. Signatures and weights stay in the DVC remote."""

import shutil
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from itertools import product
from pathlib import Path

import pandas as pd
from kfp.dsl import HTML, Artifact, ClassificationMetrics, Metrics

from inkproof.cluster.pod import Pod, opened
from inkproof.cluster.revision import Revision
from inkproof.data.pairs import FORGERY_KINDS
from inkproof.evaluation.results import Evaluation
from inkproof.files import write_text
from inkproof.pipeline.table import Job
from inkproof.workspace import paths


def describe(artifact: Artifact, revision: Revision) -> None:
    """Write a revision into an artifact, for the next step to read."""
    write_text(Path(artifact.path), revision.model_dump_json())
    artifact.metadata["commit"] = revision.commit


@contextmanager
def pod_after(upstream: Artifact, dataset: str) -> Iterator[Pod]:
    """Open a pod's workspace at the revision that an earlier step passed on."""
    with opened(Revision.model_validate_json(Path(upstream.path).read_bytes()), dataset) as pod:
        yield pod


def pass_on(pod: Pod, jobs: Iterable[Job], artifact: Artifact) -> None:
    """Write the revision, and the hashes of these jobs' outputs, into an artifact."""
    describe(artifact, pod.revision)
    for job in jobs:
        artifact.metadata |= pod.stage_cache.of(job).outputs


def show(pod: Pod, job: Job, metrics: Metrics, curves: dict[str, ClassificationMetrics], page: HTML) -> None:
    """Give Kubeflow's UI an evaluation's figures, curves and report."""
    reports = paths.Reports(job.dataset, job.variant)
    if not reports.page.exists():
        pod.stage_cache.pull([job])
    splits = Evaluation.read(reports.metrics).splits
    for kind, split, rate in product(FORGERY_KINDS, splits, ("eer", "far", "frr", "auc")):
        if (value := getattr(splits[split].by_kind[kind], rate)) is not None:
            metrics.log_metric(f"{split}.{kind}.{rate}", value)
    for kind in FORGERY_KINDS:
        curve = pd.read_csv(reports.roc[kind])
        curves[kind].log_roc_curve(curve.far.tolist(), curve.true_accept_rate.tolist(), curve.threshold.tolist())
    shutil.copyfile(reports.page, page.path)
