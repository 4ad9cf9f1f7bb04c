"""Training on several nodes, as a TrainJob of Kubeflow Trainer."""

import logging
import signal
import sys
import time
from base64 import b64encode
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from http import HTTPStatus
from typing import Any

from kubernetes import client, config
from kubernetes.client.exceptions import ApiException

from inkproof.cluster.revision import Revision
from inkproof.errors import InputError
from inkproof.files import digest
from inkproof.pipeline.table import Job

log = logging.getLogger(__name__)

GROUP, VERSION, PLURAL = "trainer.kubeflow.org", "v1alpha1", "trainjobs"
RUNTIME = "inkproof"  # k8s/base defines it, with the Secrets and the security context
POLL_SECONDS = 2
# Of a step and of a TrainJob. One that hangs must not block tomorrow's run, which resumes any training.
DEADLINE_SECONDS = 23 * 3600


@dataclass(frozen=True)
class Nodes:
    """The number, resources and placement of a TrainJob's nodes."""

    count: int
    image: str
    gpus: int
    gpu_type: str
    memory: str
    selector: dict[str, str]
    tolerations: list[dict[str, Any]]


def manifest(revision: Revision, job: Job, nodes: Nodes) -> dict[str, Any]:
    """Return a TrainJob's manifest. It is named by its content, so that a restarted step finds the one it made."""
    resources = {"memory": nodes.memory} | ({nodes.gpu_type: str(nodes.gpus)} if nodes.gpus else {})
    placement = {"nodeSelector": nodes.selector, "tolerations": nodes.tolerations}
    patch = {"replicatedJobs": [{"name": "node", "template": {"spec": {"template": {"spec": placement}}}}]}
    encoded = b64encode(revision.model_dump_json().encode()).decode()  # Kubernetes would expand any $(NAME) in it
    spec = {
        "activeDeadlineSeconds": DEADLINE_SECONDS,
        "runtimeRef": {"kind": "TrainingRuntime", "name": RUNTIME},
        "trainer": {
            "image": nodes.image,
            "command": ["python", "-m", "inkproof.cluster.node"],
            "args": [encoded, job.dataset, job.variant, str(nodes.gpus)],
            "numNodes": nodes.count,
            "resourcesPerNode": {"requests": resources | {"cpu": "2"}, "limits": resources},
        },
        "runtimePatches": [{"manager": "inkproof/pipeline", "trainingRuntimeSpec": {"template": {"spec": patch}}}],
    }
    metadata = {"name": f"inkproof-{digest(spec)[:16]}", "labels": {"inkproof/dataset": job.dataset}}
    return {"apiVersion": f"{GROUP}/{VERSION}", "kind": "TrainJob", "metadata": metadata, "spec": spec}


def for_trainer_2_1(wanted: dict[str, Any]) -> dict[str, Any]:
    """Return the TrainJob in the fields of Trainer 2.1, which has neither patches nor a deadline."""
    spec = {key: value for key, value in wanted["spec"].items() if key != "activeDeadlineSeconds"}
    [node] = spec.pop("runtimePatches")[0]["trainingRuntimeSpec"]["template"]["spec"]["replicatedJobs"]
    override = {"targetJobs": [{"name": node["name"]}], "spec": node["template"]["spec"]["template"]["spec"]}
    return wanted | {"spec": spec | {"podTemplateOverrides": [override]}}


def run_to_the_end(
    wanted: dict[str, Any], namespace: str, pod: str | None = None, beat: Callable[[], None] = lambda: None
) -> None:
    """Create the TrainJob under the workflow of this `pod`, and call `beat` now and then until it ends.

    A failed TrainJob stays, for its logs, until the next attempt.
    """
    config.load_config()
    if pod:
        owners = client.CoreV1Api().read_namespaced_pod(pod, namespace).metadata.owner_references or []
        references = [{"apiVersion": o.api_version, "kind": o.kind, "name": o.name, "uid": o.uid} for o in owners]
        wanted = wanted | {"metadata": wanted["metadata"] | {"ownerReferences": references}}
    trainjob = _TrainJob(wanted, namespace)
    beat()
    if trainjob.state() in ("Failed", "Complete"):
        trainjob.delete()
        while trainjob.state() != "Absent":
            time.sleep(POLL_SECONDS)
    signal.signal(signal.SIGTERM, lambda *_: sys.exit(128 + signal.SIGTERM))
    try:
        if trainjob.state() == "Absent":
            trainjob.create()
        log.info("Waiting for the TrainJob %s", trainjob.name)
        while (state := trainjob.state()) == "Active":
            beat()
            time.sleep(POLL_SECONDS)
    except SystemExit:  # a terminated run must not go on holding GPUs
        trainjob.delete()
        raise
    if state != "Complete":
        ending = "was deleted" if state == "Absent" else "failed: see its pods' logs"
        raise InputError(f"the TrainJob {trainjob.name} {ending}")
    trainjob.delete()


class _TrainJob:
    def __init__(self, wanted: dict[str, Any], namespace: str) -> None:
        api, place = client.CustomObjectsApi(), (GROUP, VERSION, namespace, PLURAL)
        self._wanted, self.name = wanted, wanted["metadata"]["name"]
        # Strictly, or the server would drop the fields that its Trainer lacks, the placement among them.
        self._create = partial(api.create_namespaced_custom_object, *place, field_validation="Strict")
        self._get = partial(api.get_namespaced_custom_object, *place, self.name)
        self._delete = partial(api.delete_namespaced_custom_object, *place, self.name)

    def create(self) -> None:
        try:
            self._create(self._wanted)
        except ApiException as error:
            if error.status != HTTPStatus.BAD_REQUEST or "spec.runtimePatches" not in str(error.body):
                raise
            self._create(for_trainer_2_1(self._wanted))

    def state(self) -> str:
        try:
            conditions = self._get().get("status", {}).get("conditions", [])
        except ApiException as error:
            if error.status == HTTPStatus.NOT_FOUND:
                return "Absent"
            raise
        true = {condition["type"] for condition in conditions if condition["status"] == "True"}
        return next((state for state in ("Failed", "Complete") if state in true), "Active")

    def delete(self) -> None:
        try:
            self._delete()
        except ApiException as error:
            if error.status != HTTPStatus.NOT_FOUND:
                raise
