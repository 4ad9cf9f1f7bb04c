"""What each step's pod gets. k8s/base defines the ConfigMap, and docs/kubeflow.md makes the Secrets."""

from kfp import kubernetes
from kfp.dsl import PipelineTask

from inkproof.cluster.trainjob import DEADLINE_SECONDS

SETTINGS = "inkproof-settings"
USER = 10001  # the image's


def plain(task: PipelineTask, image: str, retries: int = 2) -> PipelineTask:
    task.set_container_image(image).set_cpu_request("1").set_memory_request("2Gi")
    # Kubeflow's cache cannot see into S3 or git. The steps keep their own account of what is done.
    task.set_caching_options(False)
    # Pipelines 2.16 knows no retry policy and no deadline for a whole run, so each pod has its own. By default Argo
    # would not retry a step that has run for more than an hour.
    task.set_retry(retries, "10s", backoff_factor=1, backoff_max_duration=f"{DEADLINE_SECONDS}s")
    kubernetes.set_timeout(task, DEADLINE_SECONDS)
    kubernetes.empty_dir_mount(task, "scratch", "/tmp")  # all that a step writes to, so the root may be read-only
    kubernetes.set_security_context(task, run_as_user=USER, run_as_group=USER, run_as_non_root=True)
    kubernetes.add_pod_label(task, "app.kubernetes.io/component", "pipeline")
    return task


def with_git(task: PipelineTask) -> PipelineTask:
    return kubernetes.use_secret_as_env(task, "inkproof-git", _same("GIT_USERNAME", "GIT_PASSWORD"), optional=True)


def with_stores(task: PipelineTask) -> PipelineTask:
    kubernetes.use_config_map_as_env(task, SETTINGS, _same("MLFLOW_TRACKING_URI", "AWS_DEFAULT_REGION"))
    kubernetes.use_config_map_as_env(task, SETTINGS, _same("AWS_ENDPOINT_URL"), optional=True)
    # Optional, because the service account may have a cloud role instead.
    kubernetes.use_secret_as_env(
        task, "inkproof-s3", _same("AWS_ACCESS_KEY_ID", "AWS_SECRET_ACCESS_KEY"), optional=True
    )
    login = _same("MLFLOW_TRACKING_USERNAME", "MLFLOW_TRACKING_PASSWORD")
    return kubernetes.use_secret_as_env(task, "inkproof-mlflow-pipeline", login)


def with_namespace(task: PipelineTask) -> PipelineTask:
    kubernetes.use_field_path_as_env(task, "POD_NAME", "metadata.name")
    return kubernetes.use_field_path_as_env(task, "POD_NAMESPACE", "metadata.namespace")


def on_gpus(
    task: PipelineTask, gpus: str, gpu_type: str, memory: str, node_selector: dict[str, str], tolerations: list[object]
) -> PipelineTask:
    task.set_accelerator_type(gpu_type).set_accelerator_limit(gpus)
    task.set_cpu_request("2").set_memory_request(memory).set_memory_limit(memory)
    kubernetes.add_node_selector_json(task, node_selector)
    kubernetes.add_toleration_json(task, tolerations)
    # NCCL joins a pod's GPUs through shared memory, of which a container gets 64 MiB.
    return kubernetes.empty_dir_mount(task, "shm", "/dev/shm", medium="Memory", size_limit="2Gi")


def _same(*names: str) -> dict[str, str]:
    return {name: name for name in names}
