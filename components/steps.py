"""The components. The pipeline gives each its image, which has all that they import."""

from kfp import dsl
from kfp.dsl import HTML, ClassificationMetrics, Dataset, Input, Metrics, Model, Output, OutputPath

step = dsl.component(base_image="inkproof", install_kfp_package=False, artifact_previews=False)


@step
def fetch(
    repository: str,
    revision: str,
    folder: str,
    gpus: str,
    fetched: Output[Dataset],
    one_gpu: OutputPath(str),  # type: ignore[valid-type]
) -> list[str]:
    """Pin a revision: its settings, and the hashes of its data in S3. Returns its datasets."""
    from pathlib import Path

    from inkproof import process
    from inkproof.cluster.artifacts import describe
    from inkproof.cluster.revision import Revision

    process.set_up()
    found = Revision.fetch(repository, revision, folder)
    describe(fetched, found)
    Path(one_gpu).write_text(str(min(int(gpus), 1)))  # all that evaluation can use; a pipeline cannot do sums
    return found.datasets


@step
def preprocess(fetched: Input[Dataset], dataset: str, processed: Output[Dataset]) -> None:
    """Pull the raw images, or generate them, and clean them for each profile."""
    from inkproof.cluster.artifacts import pass_on, pod_after

    with pod_after(fetched, dataset) as pod:
        for job in (jobs := pod.jobs("preprocess")):
            pod.run(job)
        pass_on(pod, jobs, processed)


@step
def pairs(processed: Input[Dataset], dataset: str, paired: Output[Dataset]) -> list[str]:
    """Split, pair and borrow writers. Returns the models with work left, so that no other asks for a GPU."""
    from inkproof.cluster.artifacts import pass_on, pod_after

    with pod_after(processed, dataset) as pod:
        for job in (jobs := pod.jobs("pairs")):
            pod.run(job)
        pass_on(pod, jobs, paired)
        return list(dict.fromkeys(job.variant for job in pod.jobs("evaluate") if not pod.is_done(job)))


@step
def train(paired: Input[Dataset], dataset: str, model: str, gpus: str, trained: Output[Model]) -> None:
    """Train in this pod, from the checkpoint in S3 if there is one."""
    from inkproof.cluster.artifacts import pass_on, pod_after

    with pod_after(paired, dataset) as pod:
        pod.train(model, int(gpus))
        pass_on(pod, [pod.job("train", model)], trained)


@step
def train_on_nodes(
    paired: Input[Dataset],
    dataset: str,
    model: str,
    nodes: int,
    image: str,
    gpus: str,
    gpu_type: str,
    memory: str,
    node_selector: dict[str, str],
    tolerations: list[dict[str, str]],
    trained: Output[Model],
) -> None:
    """Start a TrainJob, and wait for it."""
    import os

    from inkproof.cluster.artifacts import pass_on, pod_after
    from inkproof.cluster.trainjob import Nodes, manifest, run_to_the_end

    with pod_after(paired, dataset) as pod:
        if not pod.is_done(job := pod.job("train", model)):
            wanted = Nodes(int(nodes), image, int(gpus), gpu_type, memory, node_selector, tolerations)
            place, heartbeat = (os.environ["POD_NAMESPACE"], os.environ.get("POD_NAME")), pod.heartbeat(model)
            run_to_the_end(manifest(pod.revision, job, wanted), *place, heartbeat.beat)
            heartbeat.remove()
        pass_on(pod, [job], trained)


@step
def evaluate(
    trained: Input[Model],
    dataset: str,
    model: str,
    metrics: Output[Metrics],
    roc_skilled: Output[ClassificationMetrics],
    roc_random: Output[ClassificationMetrics],
    report: Output[HTML],
) -> None:
    """Measure a model on the validation and test writers."""
    from inkproof.cluster.artifacts import pod_after, show

    with pod_after(trained, dataset) as pod:
        for job in pod.jobs("evaluate", model=model):
            pod.run(job)
        show(pod, pod.job("evaluate", model), metrics, {"skilled": roc_skilled, "random": roc_random}, report)


@step
def register(paired: Input[Dataset], dataset: str) -> None:
    """Put the dataset's best model in the registry, and promote it if it deserves that."""
    from inkproof.cluster.artifacts import pod_after

    with pod_after(paired, dataset) as pod:
        pod.register()
