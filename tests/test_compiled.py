"""What kfp.local ignores, asserted on the committed YAML."""

import json
import re
import sys

import pytest
from ruamel.yaml import YAML

from inkproof.cluster.revision import Revision
from inkproof.cluster.trainjob import Nodes, for_trainer_2_1, manifest
from inkproof.files import write_json
from inkproof.pipeline.table import Job
from pipelines.compiled import COMMITTED
from pipelines.parameters import Parameters
from tests.helpers import ROOT, shell

PIPELINE, PLATFORM = YAML(typ="safe").load_all(COMMITTED)
GPU_STEPS = {"train": "gpus", "evaluate": "one_gpu", "evaluate-2": "one_gpu"}


class Step:
    def __init__(self, parent, task):
        component = PIPELINE["components"][task["componentRef"]["name"]]
        self.name, self.task = component["executorLabel"].removeprefix("exec-"), task
        self.container = PIPELINE["deploymentSpec"]["executors"][f"exec-{self.name}"]["container"]
        self.pod = PLATFORM["platforms"]["kubernetes"]["deploymentSpec"]["executors"][f"exec-{self.name}"]
        self.declared = parent["inputDefinitions"]["parameters"]

    def parameter(self, placeholder):
        """As Kubeflow's driver resolves it: from the task's inputs, and only if it is a string."""
        channel = re.fullmatch(r"\{\{\$\.inputs\.parameters\['(.+)'\]\}\}", placeholder)[1]
        name = self.task["inputs"]["parameters"][channel]["componentInputParameter"]
        assert self.declared[name]["parameterType"] == "STRING"
        return name


DAGS = [each for each in [PIPELINE["root"], *PIPELINE["components"].values()] if "dag" in each]
TASKS = [(parent, task) for parent in DAGS for task in parent["dag"]["tasks"].values()]
STEPS = [
    Step(parent, task) for parent, task in TASKS if "dag" not in PIPELINE["components"][task["componentRef"]["name"]]
]
each_step = pytest.mark.parametrize("step", STEPS, ids=lambda step: step.name)


def test_the_committed_yaml_is_current(tmp_path):
    program = "import sys, pipelines.compiled; pipelines.compiled.compile_to(sys.argv[1])"
    shell(ROOT, sys.executable, "-c", program, tmp_path / "fresh.yaml")
    assert (tmp_path / "fresh.yaml").read_text() == COMMITTED.read_text(), "run `python -m pipelines compile`"


@pytest.mark.parametrize("example", sorted((ROOT / "pipelines/examples").iterdir()), ids=lambda path: path.name)
def test_the_examples_give_every_parameter_its_type(example):
    kinds = {str: "STRING", int: "NUMBER_INTEGER", dict: "STRUCT", list: "LIST"}
    declared = {
        name: each["parameterType"] for name, each in PIPELINE["root"]["inputDefinitions"]["parameters"].items()
    }
    assert {name: kinds[type(value)] for name, value in Parameters.load(example).arguments().items()} == declared


@each_step
def test_only_training_and_evaluation_go_to_the_gpu_pool(step):
    resources, image = step.container["resources"], step.parameter(step.container["image"])
    if step.name not in GPU_STEPS:
        assert (
            image == "image" and "accelerator" not in resources and not {"nodeSelector", "tolerations"} & set(step.pod)
        )
        return
    asked = [
        resources["accelerator"]["resourceType"],
        resources["accelerator"]["resourceCount"],
        resources["resourceMemoryLimit"],
    ]
    assert [image, *map(step.parameter, asked)] == ["gpu_image", "gpu_type", GPU_STEPS[step.name], "memory"]
    assert step.pod["nodeSelector"] == {"nodeSelectorJson": {"componentInputParameter": "node_selector"}}
    assert step.pod["tolerations"] == [{"tolerationJson": {"componentInputParameter": "tolerations"}}]
    assert {"node_selector", "tolerations"} <= set(step.declared)


def test_each_parameter_is_handed_down_under_its_own_name():
    assert set(GPU_STEPS) < {step.name for step in STEPS}
    for _, task in TASKS:
        for name, source in task["inputs"]["parameters"].items():
            if name in Parameters.model_fields and (task["taskInfo"]["name"], name) != ("train-on-nodes", "image"):
                assert source["componentInputParameter"].removeprefix("pipelinechannel--") == name


@each_step
def test_a_step_installs_nothing_is_not_root_and_has_only_the_secrets_it_needs(step):
    assert "pip" not in re.findall(r"\w+", json.dumps(step.container)) and "env" not in step.container
    assert step.pod["securityContext"]["runAsNonRoot"]
    assert f"USER {step.pod['securityContext']['runAsUser']}:" in (ROOT / "components/Dockerfile").read_text()
    secrets = {source["secretName"] for source in step.pod["secretAsEnv"]}
    assert secrets == ({"inkproof-git"} if step.name == "fetch" else {"inkproof-s3", "inkproof-mlflow-pipeline"})


@each_step
def test_a_step_is_never_cached_and_is_retried_however_long_it_ran(step):
    retry = step.task["retryPolicy"]
    assert not step.task["cachingOptions"]
    assert retry["maxRetryCount"] >= (10 if step.name == "train" else 1) and retry["backoffMaxDuration"] == "82800s"


@each_step
def test_a_stuck_step_ends_before_the_next_night(step):
    assert int(step.pod["activeDeadlineSeconds"]) == 23 * 3600


STRICTLY = """
import json, sys
from google.protobuf.json_format import ParseDict
from kfp.kubernetes.kubernetes_executor_config_pb2 import KubernetesExecutorConfig
from kfp.pipeline_spec import pipeline_spec_pb2 as spec
from kubeflow_trainer_api import models

assert all("oldest-kubeflow" in module.__file__ for module in (spec, models))
pipeline, platform, trainjob, runtime = json.load(open(sys.argv[1]))
ParseDict(pipeline, spec.PipelineSpec())
ParseDict(pipeline["deploymentSpec"], spec.PipelineDeploymentConfig())
ParseDict(platform, spec.PlatformSpec())
for executor in platform["platforms"]["kubernetes"]["deploymentSpec"]["executors"].values():
    ParseDict(executor, KubernetesExecutorConfig())
for model, manifest in ((models.TrainerV1alpha1TrainJob, trainjob), (models.TrainerV1alpha1TrainingRuntime, runtime)):
    assert model.from_dict(manifest).to_dict()["spec"] == manifest["spec"]
"""


def test_the_oldest_kubeflow_knows_every_field(tmp_path):
    """Its packages have the same names as those of today's SDK, so they are loaded in another process."""
    nodes = Nodes(2, "image", 4, "nvidia.com/gpu", "8Gi", {"pool": "gpu"}, [{"key": "gpu", "operator": "Exists"}])
    revision = Revision(commit="", code="", datasets=[], files={}, remote={})
    trainjob = for_trainer_2_1(manifest(revision, Job("train", "bank", "msn"), nodes))
    runtime = YAML(typ="safe").load(ROOT / "k8s/base/training-runtime.yaml")
    write_json(tmp_path / "all.json", [PIPELINE, PLATFORM, trainjob, runtime])
    oldest = ROOT / ".venv/oldest-kubeflow"
    prelude = f"import sys, types; k = sys.modules['kfp'] = types.ModuleType('k'); k.__path__ = ['{oldest}/kfp']"
    prelude += f"; k = sys.modules['kfp.kubernetes'] = types.ModuleType('k'); k.__path__ = ['{oldest}/kfp/kubernetes']"
    prelude += "; from kfp.pipeline_spec import pipeline_spec_pb2 as p; sys.modules['pipeline_spec_pb2'] = p"
    shell(tmp_path, sys.executable, "-c", prelude + STRICTLY, "all.json", PYTHONPATH=str(oldest))
    assert trainjob["spec"]["podTemplateOverrides"][0]["spec"]["nodeSelector"] == {"pool": "gpu"}


def test_no_dataset_waits_for_another():
    loops = [task for _, task in TASKS if "parameterIterator" in task]
    assert len(loops) == 2 and not any("iteratorPolicy" in loop for loop in loops)
