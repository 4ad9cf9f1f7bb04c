import os
import shutil
import socket
import sys
from pathlib import Path

import mlflow
import numpy as np
import pytest
import torch
from filelock import FileLock
from playwright.sync_api import sync_playwright

from benchmarks.captures import clean
from inkproof import InputError, Verifier
from inkproof.cli import main
from inkproof.config import Profile, Synthetic
from inkproof.data.manifest import read_manifest
from inkproof.data.pairs import make_pairs
from inkproof.data.prepared import PreparedDataset
from inkproof.data.synthetic.writers import generate
from inkproof.imaging.preprocess import preprocess
from inkproof.models.architectures.msn import MsnConfig
from inkproof.models.catalog import build
from inkproof.models.inference import as_input
from inkproof.models.pretrained import BACKBONE, download
from inkproof.pipeline.init import create_workspace
from inkproof.process import ENVIRONMENT
from inkproof.registry.store import client
from tests import fork_server
from tests.helpers import ROOT, TINY, set_params, shell

os.environ |= ENVIRONMENT | {"DVC_NO_ANALYTICS": "1", "MLFLOW_ALLOW_PICKLE_DESERIALIZATION": "false"}
os.environ["PATH"] = os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]])
os.environ["PYTHONPATH"] = os.pathsep.join(filter(None, [os.environ.get("PYTHONPATH"), str(ROOT / "tests/plug_in")]))
# Nothing of the developer's own may be reached.
for name in [
    name for name in os.environ if name.startswith(("AWS_", "KUBEFLOW_", "KF_PIPELINES_", "MLFLOW_TRACKING_"))
]:
    del os.environ[name]
EMPTY_FILE = str(Path(__file__).with_name("__init__.py"))
os.environ |= dict.fromkeys(["AWS_CONFIG_FILE", "AWS_SHARED_CREDENTIALS_FILE", "KUBECONFIG"], EMPTY_FILE)
os.environ |= {"AWS_EC2_METADATA_DISABLED": "true", "GLOO_SOCKET_IFNAME": socket.if_indextoname(1)}


@pytest.fixture(scope="session", autouse=True)
def quick_commands():
    with fork_server.on_path():
        yield


@pytest.fixture(scope="session")
def scans(tmp_path_factory):
    """Twelve synthetic writers as WRITER/genuine|forged/*, without the generator's own records."""
    folder = tmp_path_factory.mktemp("scans")
    generate(folder, Synthetic(writers=12, genuine=4, forged=2))
    for name in ("manifest.csv", "dataset.json"):
        (folder / name).unlink()
    return folder


@pytest.fixture(scope="session")
def hub():
    """Skip a test that needs the pretrained backbone where it cannot be had."""
    try:
        download(BACKBONE)
    except InputError as error:
        pytest.skip(f"it needs the Hugging Face hub: {error}")


@pytest.fixture(scope="session")
def signature(scans):
    return (scans / "writer-00000/genuine/00.jpg").read_bytes()


@pytest.fixture(scope="session")
def signatures(scans):
    """One of each writer, grey on white."""
    return [clean(path.read_bytes()) for path in sorted(scans.glob("*/genuine/00.jpg"))]


@pytest.fixture(scope="session")
def data(tmp_path_factory):
    """Forty synthetic writers, ready to train on."""
    raw = tmp_path_factory.mktemp("raw")
    generate(raw, Synthetic(writers=40, genuine=5, forged=2))
    images = read_manifest(raw).assign(split=np.repeat(["train", "validation", "test"], [28 * 7, 10 * 7, 2 * 7]))
    pixels = np.stack([preprocess((raw / path).read_bytes(), Profile(height=32, width=48)) for path in images.path])
    pairs = make_pairs(images[images.split == "validation"], 100, 0).assign(split="validation")
    return PreparedDataset(pixels, images, pairs)


@pytest.fixture(scope="session")
def empty_workspace(tmp_path_factory):
    folder = tmp_path_factory.mktemp("empty")
    create_workspace(folder)
    set_params(folder, TINY | {"datasets": {}})
    return folder


@pytest.fixture(scope="session")
def studio(tmp_path_factory, worker_id):
    """A workspace whose champion is the deterministic `blur` model. Tests only read it, so all workers share one."""
    own = tmp_path_factory.getbasetemp()
    folder = (own if worker_id == "master" else own.parent) / "studio"
    with FileLock(folder.with_suffix(".lock")):
        if not (folder / "mlruns").exists():
            train_studio(folder)
    return folder


def train_studio(folder):
    create_workspace(folder)
    demo = {"synthetic": {"writers": 70, "genuine": 6, "forged": 5}, "split": {"validation": 0.3}}
    training = {"steps": 2, "learning_rate": 0, "validations": 1}  # so the weights stay as they were written
    set_params(folder, TINY | {"datasets.demo": demo, "models": ["blur"], "train": training})
    shell(folder, "inkproof", "plan")
    shell(folder, "dvc", "repro")


@pytest.fixture(scope="session")
def model_folder(studio):
    return studio / "models/demo/blur"


@pytest.fixture(scope="session")
def verifier(model_folder):
    return Verifier.load(model_folder)


@pytest.fixture
def workspace(empty_workspace, tmp_path, monkeypatch):
    """The working directory: a workspace with tiny settings and no dataset."""
    folder = shutil.copytree(empty_workspace, tmp_path / "workspace")
    monkeypatch.chdir(folder)
    return folder


@pytest.fixture
def own_registry(tmp_path, monkeypatch):
    """The working directory has an empty MLflow store, which this process uses."""
    monkeypatch.chdir(tmp_path)
    client.cache_clear()
    yield
    mlflow.set_tracking_uri(None)
    os.environ.pop("MLFLOW_TRACKING_URI", None)
    client.cache_clear()


@pytest.fixture
def inkproof(capsys):
    """Run the command in this process, check its exit status, and return what it printed."""

    def run(*arguments, status=0):
        actual = main([str(argument) for argument in arguments])
        output = "".join(capsys.readouterr())
        assert actual == status, output
        return output

    return run


@pytest.fixture
def msn(scans):
    """Untrained, but with no two normalisation layers alike, so that a mix-up of branches shows."""
    torch.manual_seed(0)
    model = build(MsnConfig(), torch.device("cpu"))
    with torch.no_grad():
        for name, tensor in model.state_dict().items():
            if (".norms." in name and name.endswith(("weight", "bias"))) or name.startswith(("hidden", "output")):
                tensor.add_(0.02 * torch.randn_like(tensor))
        images = [
            preprocess(path.read_bytes(), Profile(height=64, width=96)) for path in sorted(scans.rglob("*.jpg"))[::6]
        ]
        for module in model.modules():
            module.momentum = 1.0  # running statistics from one batch
        model.encode(as_input(torch.from_numpy(np.stack(images))))
    return model.eval()


@pytest.fixture(scope="module")
def open_offline():
    if not (chromium := shutil.which("chromium") or shutil.which("google-chrome")):
        pytest.skip("neither chromium nor google-chrome is installed")
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=chromium, args=["--disable-quic"])

        def open_page(path):
            page, faults = browser.new_context(offline=True).new_page(), []
            page.on("console", lambda message: faults.append(message.text))
            page.on(
                "request",
                lambda request: request.url.startswith(("data:", path.as_uri())) or faults.append(request.url),
            )
            page.goto(path.as_uri())
            assert not faults and page.evaluate("[...document.images].every(image => image.naturalWidth > 0)")
            return page

        yield open_page
