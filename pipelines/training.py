"""The Kubeflow pipeline: every dataset of a revision, and every model of each that has work left.

A parameter can set a pod's image or resources only in the pipeline that declares it, not inside a loop or a branch.
So the body of each loop and branch is a pipeline of its own, and each takes the run's parameters again.
"""

from collections.abc import Callable
from inspect import Parameter, Signature, signature
from typing import Any

from kfp import dsl
from kfp.dsl import Dataset, Input

from components import steps
from pipelines.parameters import Parameters
from pipelines.pods import on_gpus, plain, with_git, with_namespace, with_stores

TRAINING_RETRIES = 10
DEFAULTS: dict[str, Any] = Parameters(repository="required", image="required").arguments()
REQUIRED = ("repository", "image", "gpu_image")
WHERE = ("repository", "revision", "folder")  # only the first step needs these
POOL = ("gpu_type", "memory", "node_selector", "tolerations")


def _pipeline(name: str, is_root: bool = False, **options: str) -> Callable[[Callable[..., None]], Any]:
    """Make a pipeline of a function, with one declared parameter for each field of `Parameters` in its `**run`."""

    def declare(function: Callable[..., None]) -> Any:
        own = [each for each in signature(function).parameters.values() if each.kind != Parameter.VAR_KEYWORD]
        for key in sorted(DEFAULTS, key=lambda key: key not in REQUIRED):
            default = DEFAULTS[key] if is_root and key not in REQUIRED else Parameter.empty
            if is_root or key not in WHERE:
                own.append(
                    Parameter(key, Parameter.POSITIONAL_OR_KEYWORD, default=default, annotation=type(DEFAULTS[key]))
                )

        def body(*values: Any) -> None:
            function(**{each.name: value for each, value in zip(own, values, strict=True)})

        body.__signature__ = Signature(own)  # type: ignore[attr-defined]
        return dsl.pipeline(name=name, **options)(body)

    return declare


def _one_model(name: str, in_trainjob: bool) -> Any:
    @_pipeline(name)
    def one_model(paired: Input[Dataset], dataset: str, model: str, one_gpu: str, **run: Any) -> None:
        what, pool = (
            {"paired": paired, "dataset": dataset, "model": model, "gpus": run["gpus"]},
            {key: run[key] for key in POOL},
        )
        if in_trainjob:
            launcher = steps.train_on_nodes(**what, nodes=run["nodes"], image=run["gpu_image"], **pool)
            training = with_namespace(plain(launcher, run["image"]))
        else:
            training = on_gpus(plain(steps.train(**what), run["gpu_image"], TRAINING_RETRIES), run["gpus"], **pool)
        with_stores(training)
        evaluation = steps.evaluate(trained=training.outputs["trained"], dataset=dataset, model=model)
        with_stores(on_gpus(plain(evaluation, run["gpu_image"]), one_gpu, **pool))

    return one_model


in_one_pod, on_several_nodes = _one_model("in-one-pod", False), _one_model("on-several-nodes", True)


@_pipeline("one-dataset")
def one_dataset(fetched: Input[Dataset], dataset: str, one_gpu: str, **run: Any) -> None:
    """Prepare a dataset, train and evaluate its models side by side, and register the best."""
    processing = with_stores(plain(steps.preprocess(fetched=fetched, dataset=dataset), run["image"]))
    pairing = with_stores(plain(steps.pairs(processed=processing.outputs["processed"], dataset=dataset), run["image"]))
    what = {"paired": pairing.outputs["paired"], "dataset": dataset}
    with dsl.ParallelFor(pairing.outputs["Output"], name="models") as model:
        with dsl.If(run["nodes"] == 1, name="one-node"):
            first = in_one_pod(**what, model=model, one_gpu=one_gpu, **run)
        with dsl.Else(name="several-nodes"):
            second = on_several_nodes(**what, model=model, one_gpu=one_gpu, **run)
    with_stores(plain(steps.register(**what), run["image"])).after(first, second)


@_pipeline("inkproof", True, description="From DVC data in S3 to a promoted model, for each dataset of a git revision.")
def inkproof(**run: Any) -> None:
    """Pin the revision, and then run each of its datasets."""
    where = {key: run.pop(key) for key in WHERE}
    found = with_git(plain(steps.fetch(**where, gpus=run["gpus"]), run["image"])).outputs
    # No limit on parallelism: every dataset starts at once, and Argo lets those under way finish when one fails.
    with dsl.ParallelFor(found["Output"], name="datasets") as dataset:
        one_dataset(fetched=found["fetched"], dataset=dataset, one_gpu=found["one_gpu"], **run)
