import io
import os
import socket
import subprocess
import time
import urllib.request
from contextlib import contextmanager, suppress
from pathlib import Path

import numpy as np
import psutil
from PIL import Image
from ruamel.yaml import YAML

ROOT = Path(__file__).parents[1]
TINY = {
    "preprocess.standard.height": 32,
    "preprocess.standard.width": 48,
    "train.steps": 6,
    "train.writers_per_batch": 4,
    "train.validations": 2,
    "evaluate.resamples": 100,
}


def set_params(workspace, changes):
    yaml = YAML()
    params = yaml.load(workspace / "params.yaml")
    for dotted, value in changes.items():
        *parents, key = dotted.split(".")
        section = params
        for parent in parents:
            section = section.setdefault(parent, {})
        section[key] = value
    yaml.dump(params, workspace / "params.yaml")


def shell(folder, *command, status=0, **environment):
    result = subprocess.run(command, cwd=folder, env=os.environ | environment, capture_output=True, text=True)
    assert result.returncode == status, result.stdout + result.stderr
    return result.stdout + result.stderr


def commit_all(folder):
    shell(folder, "git", "add", "--all")
    shell(folder, "git", "config", "user.name", "test")
    shell(folder, "git", "config", "user.email", "test@example.invalid")
    shell(folder, "git", "commit", "--allow-empty", "-m", "test")
    return shell(folder, "git", "rev-parse", "HEAD").strip()


def encoded(image, format="PNG", **options):
    file = io.BytesIO()
    (Image.fromarray(image) if isinstance(image, np.ndarray) else image).save(file, format, **options)
    return file.getvalue()


def write_files(folder, files):
    """`files` maps paths to contents, or just lists paths."""
    for name in files:
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(files[name] if isinstance(files, dict) else name.encode())
    return folder


def snapshot(folder):
    return {path.relative_to(folder).as_posix(): path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


@contextmanager
def serving(folder, *command, **environment):
    """Start an MLflow server command on loopback, and yield its address."""
    port = free_port()
    command = [*command, "--host", "127.0.0.1", "--port", str(port)]
    server = psutil.Popen(command, cwd=folder, env=os.environ | environment)
    try:
        deadline = time.monotonic() + 120
        while True:
            try:
                urllib.request.urlopen(f"http://127.0.0.1:{port}/health", timeout=5).close()
                break
            except OSError:
                assert server.poll() is None and time.monotonic() < deadline, "the server did not start"
                time.sleep(0.3)
        yield f"http://127.0.0.1:{port}"
    finally:
        for process in [*server.children(recursive=True), server]:
            with suppress(psutil.NoSuchProcess):
                process.kill()
        server.wait()
