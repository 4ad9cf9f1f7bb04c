"""The pipeline: every dataset of a revision, and every model of each that has work left.

A parameter can set a pod's image or resources only in the pipeline that declares it, not inside a loop or a branch.
So the body of each loop and branch is a pipeline of its own.
"""

from typing import Any

from kfp import dsl
from kfp.dsl import Dataset, Input

from components import steps
from pipelines.parameters import Parameters
from pipelines.pods import on_gpus, plain, with_git, with_namespace, with_stores

DEFAULT: dict[str, Any] = Parameters(repository="required", image="required").arguments()
TRAINING_RETRIES = 10


def _one_model(name: str, in_trainjob: bool) -> Any:
    @dsl.pipeline(name=name)
    def one_model(
        paired: Input[Dataset],
        dataset: str,
        model: str,
        image: str,
        gpu_image: str,
        nodes: int,
        gpus: str,
        one_gpu: str,
        gpu_type: str,
        memory: str,
        node_selector: dict[str, str],
        tolerations: list[dict[str, str]],
    ) -> None:
        what = {"paired": paired, "dataset": dataset, "model": model, "gpus": gpus}
        pool: dict[str, Any] = {"gpu_type": gpu_type, "memory": memory}
        pool |= {"node_selector": node_selector, "tolerations": tolerations}
        if in_trainjob:
            training = with_namespace(plain(steps.train_on_nodes(**what, nodes=nodes, image=gpu_image, **pool), image))
        else:
            training = on_gpus(plain(steps.train(**what), gpu_image, TRAINING_RETRIES), gpus, **pool)
        with_stores(training)
        evaluation = steps.evaluate(trained=training.outputs["trained"], dataset=dataset, model=model)
        with_stores(on_gpus(plain(evaluation, gpu_image), one_gpu, **pool))

    return one_model


in_one_pod, on_several_nodes = _one_model("in-one-pod", False), _one_model("on-several-nodes", True)


@dsl.pipeline
def one_dataset(
    fetched: Input[Dataset],
    dataset: str,
    image: str,
    gpu_image: str,
    nodes: int,
    gpus: str,
    one_gpu: str,
    gpu_type: str,
    memory: str,
    node_selector: dict[str, str],
    tolerations: list[dict[str, str]],
) -> None:
    handed_down = {name: value for name, value in locals().items() if name != "fetched"}
    processing = with_stores(plain(steps.preprocess(fetched=fetched, dataset=dataset), image))
    pairing = with_stores(plain(steps.pairs(processed=processing.outputs["processed"], dataset=dataset), image))
    paired = pairing.outputs["paired"]
    with dsl.ParallelFor(pairing.outputs["Output"], name="models") as model:
        with dsl.If(nodes == 1, name="one-node"):
            first = in_one_pod(paired=paired, model=model, **handed_down)
        with dsl.Else(name="several-nodes"):
            second = on_several_nodes(paired=paired, model=model, **handed_down)
    with_stores(plain(steps.register(paired=paired, dataset=dataset), image)).after(first, second)


@dsl.pipeline(description="From DVC data in S3 to a promoted model, for each dataset of a git revision.")
def inkproof(
    repository: str,
    image: str,
    gpu_image: str,
    revision: str = DEFAULT["revision"],
    folder: str = DEFAULT["folder"],
    nodes: int = DEFAULT["nodes"],
    gpus: str = DEFAULT["gpus"],  # Kubeflow silently drops a resource that is given as a number
    gpu_type: str = DEFAULT["gpu_type"],
    memory: str = DEFAULT["memory"],
    node_selector: dict[str, str] = DEFAULT["node_selector"],
    tolerations: list[dict[str, str]] = DEFAULT["tolerations"],
) -> None:
    handed_down = {name: value for name, value in locals().items() if name not in ("repository", "revision", "folder")}
    fetching = with_git(plain(steps.fetch(repository=repository, revision=revision, folder=folder, gpus=gpus), image))
    found = fetching.outputs
    # No limit on parallelism: every dataset starts at once, and Argo lets those under way finish when one fails.
    with dsl.ParallelFor(found["Output"], name="datasets") as dataset:
        one_dataset(fetched=found["fetched"], dataset=dataset, one_gpu=found["one_gpu"], **handed_down)
