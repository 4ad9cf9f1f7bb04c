"""k8s/, judged by a real kube-apiserver."""

import json
import os
import re
import shutil
import subprocess
import sys

import pytest
from kubeflow_trainer_api.models import TrainerV1alpha1TrainingRuntime
from ruamel.yaml import YAML

from inkproof.cluster.revision import Revision
from inkproof.cluster.trainjob import Nodes, manifest
from inkproof.pipeline.table import Job
from tests.helpers import ROOT, shell, write_files
from tests.servers import api_server

OVERLAYS = sorted(f"k8s/overlays/{folder.name}" for folder in (ROOT / "k8s/overlays").iterdir())
DRY_RUN = ["--dry-run=server", "--validate=strict", "--warnings-as-errors"]
COMPONENT = "app.kubernetes.io/component"


@pytest.fixture(scope="module")
def cluster(tmp_path_factory):
    with api_server(tmp_path_factory.mktemp("cluster")) as cluster:
        yield cluster


def rendered(cluster, overlay, *kinds):
    return [each for each in YAML(typ="safe").load_all(cluster.kubectl("kustomize", overlay)) if each["kind"] in kinds]


@pytest.mark.parametrize("overlay", OVERLAYS)
def test_every_overlay_passes_a_server_side_dry_run(cluster, overlay):
    assert "deployment.apps/verifier" in cluster.kubectl("apply", "--kustomize", overlay, *DRY_RUN)


def test_the_component_for_enrolments_gives_the_verifier_a_volume(cluster, tmp_path):
    overlay = shutil.copytree(ROOT / "k8s", tmp_path / "k8s") / "own"
    write_files(overlay, {"kustomization.yaml": b"{resources: [../overlays/dev], components: [../enrolments]}"})
    assert "persistentvolumeclaim/enrolments" in cluster.kubectl("apply", "--kustomize", overlay, *DRY_RUN)
    [verifier] = (each for each in rendered(cluster, overlay, "Deployment") if each["metadata"]["name"] == "verifier")
    [container] = verifier["spec"]["template"]["spec"]["containers"]
    assert f"--enrolments={container['volumeMounts'][-1]['mountPath']}" in container["args"]


def test_the_dry_run_refuses_a_privileged_or_misspelt_workload(cluster):
    for fault, change in (("PodSecurity", {"securityContext": {}}), ("unknown field", {"arg": []})):
        deployment = rendered(cluster, OVERLAYS[0], "Deployment")[0]
        deployment["spec"]["template"]["spec"]["containers"][0] |= change
        assert fault in cluster.apply(deployment, *DRY_RUN, status=1)


def test_the_training_runtime_fits_kubeflow_trainer_and_its_job_is_admitted(cluster):
    [runtime] = rendered(cluster, OVERLAYS[0], "TrainingRuntime")
    assert TrainerV1alpha1TrainingRuntime.from_dict(runtime).to_dict() == runtime
    job = runtime["spec"]["template"]["spec"]["replicatedJobs"][0]["template"]
    cluster.apply(job | {"apiVersion": "batch/v1", "kind": "Job", "metadata": {"name": "node"}}, *DRY_RUN)


def test_the_pipeline_may_do_its_work_and_no_more(cluster):
    cluster.kubectl("apply", "--kustomize", OVERLAYS[0])

    def check(account, status, *actions):
        for action in actions:
            cluster.kubectl(
                "auth", "can-i", *action.split(), f"--as=system:serviceaccount:inkproof:{account}", status=status
            )

    check("inkproof-pipeline", 0, "create trainjobs", "delete trainjobs", "get secret/mlpipeline-minio-artifact")
    check("inkproof-pipeline", 1, "get secret/inkproof-postgres", "list secrets", "create pods", "patch deployments")
    check("inkproof-pipeline", 1, "patch trainingruntimes", "create trainjobs --namespace=default")
    check("default-editor", 0, "use serviceaccount/inkproof-pipeline")
    check("mlflow", 1, "get pods")


@pytest.mark.parametrize("overlay", OVERLAYS)
def test_each_workload_is_behind_a_network_policy_and_has_no_password_of_its_own(cluster, overlay):
    guarded = set()
    for operating_point in rendered(cluster, overlay, "NetworkPolicy"):
        selector = operating_point["spec"]["podSelector"]
        guarded |= {
            *selector.get("matchLabels", {}).values(),
            *selector.get("matchExpressions", [{}])[0].get("values", []),
        }
    assert not rendered(cluster, overlay, "Secret")
    literals = [name for each in rendered(cluster, overlay, "ConfigMap") for name in each["data"]]
    for workload in rendered(cluster, overlay, "Deployment", "StatefulSet", "Job"):
        pod = workload["spec"]["template"]
        assert pod["metadata"]["labels"][COMPONENT] in guarded
        literals += [each["name"] for each in pod["spec"]["containers"][0]["env"] if "value" in each]
    assert literals and not [name for name in literals if re.search("PASSWORD|SECRET|TOKEN|ACCESS_KEY", name)]


def test_secrets_are_random_made_once_and_never_printed(cluster):
    def values():
        return {each["metadata"]["name"]: each["data"] for each in cluster.get("secrets")["items"]}

    printed, first = cluster.make_secrets(), values()
    assert cluster.data("secret", "inkproof-postgres")["PGPASSWORD"] not in printed
    cluster.kubectl("delete", "secret", "inkproof-tokens")
    cluster.make_secrets()
    assert [name for name, data in values().items() if data != first[name]] == ["inkproof-tokens"]


def test_a_trainjob_is_rejoined_kept_if_it_fails_replaced_and_deleted_on_termination(cluster):
    revision = Revision(commit="", code="", datasets=[], files={}, remote={})
    wanted = manifest(revision, Job("train", "bank", "msn"), Nodes(2, "image", 4, "nvidia.com/gpu", "8Gi", {}, []))
    name = wanted["metadata"]["name"]
    program = "from inkproof import process; from inkproof.cluster import trainjob; process.set_up()\n"
    program += f"trainjob.run_to_the_end({wanted}, 'inkproof')"

    def waiting_step():
        environment = os.environ | {"KUBECONFIG": cluster.admin}
        step = subprocess.Popen([sys.executable, "-c", program], env=environment, stdout=subprocess.PIPE, text=True)
        assert "Waiting" in step.stdout.readline()
        return step, cluster.get("trainjob", name)["metadata"]["uid"]

    killed, first = waiting_step()
    killed.kill()
    step, rejoined = waiting_step()
    failed = {"status": {"conditions": [{"type": "Failed", "status": "True"}]}}
    cluster.kubectl("patch", "trainjob", name, "--type=merge", "--patch", json.dumps(failed))
    assert step.wait(30) == 1 and cluster.get("trainjob", name) and rejoined == first
    step, replaced = waiting_step()
    step.terminate()
    assert step.wait(30) == 143 and not cluster.get("trainjob", name) and replaced != first
    assert wanted["spec"]["trainer"]["resourcesPerNode"]["limits"]["nvidia.com/gpu"] == "4"


def test_a_trainjob_belongs_to_its_workflow_and_suits_the_installed_trainer(cluster):
    fields = {
        name: {"x-kubernetes-preserve-unknown-fields": True}
        for name in ("runtimeRef", "trainer", "podTemplateOverrides")
    }
    schema = {"type": "object", "properties": {"spec": {"type": "object", "properties": fields}}}
    patch = [{"op": "replace", "path": "/spec/versions/0/schema/openAPIV3Schema", "value": schema}]
    cluster.kubectl("patch", "crd", "trainjobs.trainer.kubeflow.org", "--type=json", "--patch", json.dumps(patch))
    owner = {"apiVersion": "argoproj.io/v1alpha1", "kind": "Workflow", "name": "run", "uid": "1234"}
    cluster.kubectl("label", "namespace", "inkproof", "pod-security.kubernetes.io/enforce-")
    cluster.apply({"apiVersion": "v1", "kind": "ServiceAccount", "metadata": {"name": "default"}})
    pod = {
        "metadata": {"name": "step", "ownerReferences": [owner]},
        "spec": {"containers": [{"name": "a", "image": "a"}]},
    }
    cluster.apply(pod | {"apiVersion": "v1", "kind": "Pod"})
    revision = Revision(commit="old", code="", datasets=[], files={}, remote={})
    wanted = manifest(revision, Job("train", "bank", "msn"), Nodes(2, "i", 1, "a/gpu", "8Gi", {"pool": "gpu"}, []))
    program = "import os, time; from inkproof.cluster import trainjob; time.sleep(1); beats = iter([0])\n"
    program += f"trainjob.run_to_the_end({wanted}, 'inkproof', 'step', lambda: next(beats, 1) and os._exit(0))"
    shell(ROOT, sys.executable, "-c", program, KUBECONFIG=cluster.admin)
    made = cluster.get("trainjob", wanted["metadata"]["name"])
    assert made["metadata"]["ownerReferences"] == [owner]
    assert made["spec"]["podTemplateOverrides"][0]["spec"]["nodeSelector"] == {"pool": "gpu"}
