"""A cluster without nodes: a real kube-apiserver, and its workloads started as processes from their own manifests."""

import base64
import json
import os
import re
import secrets
import subprocess
from contextlib import ExitStack, contextmanager
from functools import cache

from benchmarks.server import answers, free_port, running
from tests.helpers import ROOT, shell

BIN = ROOT / ".venv/servers/bin"
QUIET = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}


def path_with_servers():
    return f"{BIN}{os.pathsep}{os.environ['PATH']}"


def succeeds(*command):
    return subprocess.run(command, **QUIET).returncode == 0


class Cluster:
    def __init__(self, folder, port):
        self.folder, self.port, self.token = folder, port, secrets.token_hex()
        self.admin = self.kubeconfig("admin", self.token)
        self.addresses = {}  # loopback's stand-ins for what the cluster's DNS would give

    def kubeconfig(self, name, token):
        server = {
            "server": f"https://127.0.0.1:{self.port}",
            "certificate-authority": str(self.folder / "certificates/apiserver.crt"),
        }
        config = {
            "apiVersion": "v1",
            "kind": "Config",
            "clusters": [{"name": "test", "cluster": server}],
            "users": [{"name": name, "user": {"token": token}}],
            "contexts": [{"name": "test", "context": {"cluster": "test", "user": name, "namespace": "inkproof"}}],
            "current-context": "test",
        }
        (self.folder / f"{name}.kubeconfig").write_text(json.dumps(config))
        return str(self.folder / f"{name}.kubeconfig")

    def kubectl(self, *arguments, status=0):
        cache_dir = f"--cache-dir={self.folder}/cache"
        return shell(ROOT, BIN / "kubectl", cache_dir, *arguments, status=status, KUBECONFIG=self.admin)

    def apply(self, manifest, *options, status=0):
        (self.folder / "manifest.json").write_text(json.dumps(manifest))
        return self.kubectl("apply", "--filename", self.folder / "manifest.json", *options, status=status)

    def get(self, *what):
        return json.loads(self.kubectl("get", *what, "--ignore-not-found", "--output=json") or "null")

    def make_secrets(self):
        return shell(
            ROOT,
            "k8s/make-secrets.sh",
            "--minio",
            PATH=path_with_servers(),
            KUBECONFIG=self.admin,
            HOME=str(self.folder),
        )

    @cache  # noqa: B019
    def data(self, kind, name, optional=False):
        found = self.get(kind, name)
        assert found or optional, f"there is no {kind} {name}"
        values = found["data"] if found else {}
        return {key: base64.b64decode(value).decode() if kind == "secret" else value for key, value in values.items()}

    def environment(self, container):
        values = {}
        for source in container.get("envFrom", []):
            [(kind, reference)] = source.items()
            values |= self.data(kind.removesuffix("Ref").lower(), **reference)
        for variable in container.get("env", []):
            secret = variable.get("valueFrom", {}).get("secretKeyRef")
            values[variable["name"]] = (
                self.data("secret", secret["name"])[secret["key"]] if secret else variable["value"]
            )
        return self.on_loopback(values)

    def on_loopback(self, values):
        return {name: self.addresses.get(name, value) for name, value in values.items()}

    def process_of(self, kind, name, **changes):
        """A workload's command and options for Popen, as the kubelet would resolve them."""
        [container] = self.get(kind, name)["spec"]["template"]["spec"]["containers"]
        values = self.environment(container) | dict.fromkeys(["HOME", "XDG_CACHE_HOME"], str(self.folder)) | changes
        words = container.get("command", []) + container.get("args", [])
        command = [re.sub(r"\$\((\w+)\)", lambda match: values[match[1]], word) for word in words]
        return command, {"env": os.environ | {"PATH": path_with_servers()} | values, "cwd": self.folder}

    @contextmanager
    def deployment(self, name, log=None, **changes):
        """Yields its address. The last --host and --port win."""
        port, (command, options) = free_port(), self.process_of("deployment", name, **changes)
        [container] = self.get("deployment", name)["spec"]["template"]["spec"]["containers"]
        address, probe = f"http://127.0.0.1:{port}", container["readinessProbe"]["httpGet"]["path"]
        command += ["--host=127.0.0.1", f"--port={port}"]
        with running(command, lambda: answers(address + probe), stdout=log, stderr=log, **options):
            yield address


@contextmanager
def api_server(folder):
    assert BIN.exists(), "`make test` installs the servers"
    cluster, store, peer = Cluster(folder, free_port()), *(f"http://127.0.0.1:{free_port()}" for _ in range(2))
    etcd = [f"--data-dir={folder}/etcd", f"--listen-peer-urls={peer}"]
    etcd += [f"--{option}-client-urls={store}" for option in ("listen", "advertise")]
    (folder / "tokens.csv").write_text(f"{cluster.token},admin,admin,system:masters\n")
    shell(folder, BIN / "openssl", "genrsa", "-out", "accounts.key", "2048")
    options = {
        "etcd-servers": store,
        "bind-address": "127.0.0.1",
        "advertise-address": "127.0.0.1",
        "endpoint-reconciler-type": "none",
        "secure-port": cluster.port,
        "cert-dir": folder / "certificates",
        "token-auth-file": folder / "tokens.csv",
        "authorization-mode": "RBAC",
        "service-account-issuer": "https://kubernetes.default.svc",
        "service-account-key-file": folder / "accounts.key",
        "service-account-signing-key-file": folder / "accounts.key",
        "service-cluster-ip-range": "10.0.0.0/24",
    }
    command = [BIN / "kube-apiserver", *(f"--{name}={value}" for name, value in options.items())]
    ready = [BIN / "kubectl", "--kubeconfig", cluster.admin, "get", "--raw=/readyz"]
    with (
        running([BIN / "etcd", *etcd], lambda: answers(f"{store}/health"), **QUIET),
        running(command, lambda: succeeds(*ready), **QUIET),
    ):
        for kind in ("TrainJob", "TrainingRuntime"):
            cluster.apply(_trainer_definition(kind))
        cluster.kubectl("wait", "--for=condition=Established", "crd", "--all")
        cluster.kubectl("apply", "--filename=k8s/base/namespace.yaml")
        yield cluster


def _trainer_definition(kind):
    """Without a schema: the tests check these resources against Kubeflow Trainer's own models instead."""
    plural, anything = f"{kind.lower()}s", {"type": "object", "x-kubernetes-preserve-unknown-fields": True}
    version = {"name": "v1alpha1", "served": True, "storage": True, "schema": {"openAPIV3Schema": anything}}
    names = {"group": "trainer.kubeflow.org", "scope": "Namespaced", "names": {"kind": kind, "plural": plural}}
    return {
        "apiVersion": "apiextensions.k8s.io/v1",
        "kind": "CustomResourceDefinition",
        "metadata": {"name": f"{plural}.trainer.kubeflow.org"},
        "spec": names | {"versions": [version]},
    }


@contextmanager
def development_overlay(cluster):
    """Applied, with MinIO, PostgreSQL and MLflow running and the accounts made."""
    cluster.make_secrets()
    cluster.kubectl("apply", "--kustomize=k8s/overlays/dev")
    with ExitStack() as servers:
        cluster.addresses["AWS_ENDPOINT_URL"] = servers.enter_context(_minio(cluster))
        cluster.addresses["PGHOST"], port = "127.0.0.1", servers.enter_context(_postgres(cluster))
        auth = {"MLFLOW_AUTH_CONFIG_PATH": str(ROOT / "k8s/base/mlflow-auth.ini")}
        cluster.addresses["MLFLOW_TRACKING_URI"] = servers.enter_context(
            cluster.deployment("mlflow", PGPORT=port, **auth)
        )
        make_accounts(cluster)
        yield cluster


def make_accounts(cluster):
    command, options = cluster.process_of("job", "mlflow-accounts")
    subprocess.run(command, check=True, **options)


@contextmanager
def _minio(cluster):
    address = f"127.0.0.1:{free_port()}"
    command, options = cluster.process_of("statefulset", "minio", DATA=str(cluster.folder / "minio"))
    command[-1] = f"--address={address}"
    with running(command, lambda: answers(f"http://{address}/minio/health/cluster"), **QUIET, **options):
        yield f"http://{address}"


@contextmanager
def _postgres(cluster):
    """What the official image does with these variables."""
    port, values = str(free_port()), cluster.process_of("statefulset", "postgres")[1]["env"]
    user, folder = values["POSTGRES_USER"], cluster.folder
    # It refuses to run as root.
    unprivileged = ["unshare", "--user", "--map-user=1000", "--map-group=1000"] if os.geteuid() == 0 else []
    (folder / "password").write_text(values["POSTGRES_PASSWORD"])
    login = [f"--username={user}", "--pwfile=password", "--auth=scram-sha-256"]
    shell(folder, *unprivileged, BIN / "initdb", "--no-sync", *login, "postgres")
    server = [*unprivileged, BIN / "postgres", "-D", "postgres", "-F", "-h", "127.0.0.1", "-p", port, "-k", ""]
    place = ["--host=127.0.0.1", f"--port={port}", f"--username={user}"]
    with running(server, lambda: succeeds(BIN / "pg_isready", *place), cwd=folder, **QUIET):
        shell(folder, BIN / "createdb", *place, user, PGPASSWORD=values["POSTGRES_PASSWORD"])
        yield port
