"""Python, the command line, HTTP, ONNX and the registry, with each architecture that is trained by default."""

import base64
import json

import numpy as np
import onnxruntime
import pytest
from starlette.testclient import TestClient

from inkproof import Enrolment, Verifier
from inkproof.config import Promote
from inkproof.data.prepared import PreparedDataset
from inkproof.registry.promotion import PromotionInputs, consider
from inkproof.registry.store import client, experiment_id
from inkproof.registry.versions import ensure_version
from inkproof.serving.server import application
from inkproof.settings import Settings
from inkproof.training.checkpoint import Checkpoint
from inkproof.training.model import train_model


@pytest.fixture(scope="module", params=["msn", "inknet"])
def folder(request, studio, tmp_path_factory):
    data = PreparedDataset.load(studio / "data/processed/demo/standard", studio / "data/pairs/demo")
    small = {
        "inknet": {"backbone": None, "profile": "standard"},
        "preprocess": {"standard": {"height": 32, "width": 48}},
    }
    settings, folder = Settings(train={"steps": 2, "validations": 1}, **small), tmp_path_factory.mktemp(request.param)
    model, _ = train_model(request.param, settings, data, Checkpoint(folder.with_suffix(".pt"), ""))
    model.save(folder)
    return folder


@pytest.fixture(scope="module")
def files(scans):
    return sorted(scans.glob("writer-00000/genuine/*"))


def test_every_interface_gives_the_same_verdict(folder, files, inkproof, tmp_path):
    verifier, (query, *references) = Verifier.load(folder), files
    verdict = verifier.verify(query, references)
    inkproof("enrol", "--model", folder, "--out", tmp_path / "signer", *references)
    assert verifier.verify(query, Enrolment.load(tmp_path / "signer")) == verdict
    command = ["verify", "--model", folder, "--reference", tmp_path / "signer", query, "--json"]
    assert json.loads(inkproof(*command, status=0 if verdict else 1)) == vars(verdict)
    row = {
        name: base64.b64encode(path.read_bytes()).decode()
        for name, path in (("query", query), ("reference", tmp_path / "signer"))
    }
    with TestClient(application(verifier, ["a" * 24]), headers={"Authorization": f"Bearer {'a' * 24}"}) as http:
        [answer] = http.post("/invocations", json={"dataframe_records": [row]}).json()["predictions"]
    assert (answer["decision"], answer["score"]) == (verdict.decision, pytest.approx(verdict.score, abs=1e-5))


def test_onnxruntime_gives_the_same_score(folder, files, inkproof, tmp_path):
    inkproof("export", "--model", folder, "--out", tmp_path / "model.onnx")
    verifier, session = Verifier.load(folder), onnxruntime.InferenceSession(tmp_path / "model.onnx")
    reference, query = (np.stack([verifier.preprocess(path)] * 3) for path in files[:2])
    [scores] = session.run(["score"], {"reference": reference, "query": query})
    assert scores == pytest.approx([verifier.verify(files[1], files[0]).score] * 3, abs=1e-4)
    assert b"inkproof/models" not in (tmp_path / "model.onnx").read_bytes()


def test_a_better_model_takes_its_place_in_the_registry(folder, model_folder, studio, own_registry):
    run, data = client().create_run(experiment_id("inkproof-demo")).info.run_id, studio / "data"
    for each in (folder, model_folder):
        version = ensure_version("inkproof-demo", each, run, {}, "")
        consider(version, Promote(), PromotionInputs(data / "raw/demo", data / "pairs/demo", None))
        assert Verifier.load("models:/inkproof-demo@champion").identity == Verifier.load(each).identity
