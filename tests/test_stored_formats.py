"""What users have stored must keep opening and scoring alike. Add a case for a new format; never edit an old one."""

import json
import zlib
from base64 import b64encode
from hashlib import sha256

import mlflow
import numpy as np
import pandas as pd
import pytest
import torch
from safetensors.numpy import save_file

from inkproof import Enrolment, Verifier
from inkproof.config import DESIGNS
from inkproof.files import file_digest
from inkproof.models.architectures import build
from inkproof.models.saved import SavedModel
from tests.helpers import encoded


def format_1_shapes():
    shapes = {"hidden.weight": (512, 256), "hidden.bias": (512,), "output.weight": (1, 512), "output.bias": (1,)}
    statistics = ["running_mean", "running_var"]
    for n, (inputs, size) in enumerate([(1, 32), (32, 64), (64, 96), (96, 128)]):
        layers = {f"stages.{n}.attention.spatial": (size, size, 1, 1), f"stages.{n}.attention.channel": (size, size)}
        for name, shape in (layers | ({f"guides.{n}": (size, 32, 1, 1)} if n < 3 else {})).items():
            shapes |= {f"{name}.weight": shape, f"{name}.bias": (size,)}
        for layer, channels in (("first", inputs), ("second", size)):
            shapes[f"stages.{n}.{layer}.conv.weight"] = (size, channels, 3, 3)
            for part in ["weight", "bias", *statistics]:
                shapes |= {f"stages.{n}.{layer}.norms.{branch}.{part}": (size,) for branch in (0, 1)}
    return shapes | {f"pooled_norms.{branch}.{part}": (128,) for branch in (0, 1) for part in statistics}


def tensor(name, shape):
    values = np.random.RandomState(zlib.crc32(name.encode())).standard_normal(shape)  # this stream is frozen
    if len(shape) > 1:
        return (values * (2 / np.prod(shape[1:])) ** 0.5).astype(np.float32)
    return (0.02 * values + name.endswith(("weight", "running_var"))).astype(np.float32)


def wave(frequency):
    y, x = np.mgrid[:90, :240]
    stroke = (abs(y - 45 - 30 * np.sin(x * frequency)) < 4) & (abs(x - 120) < 100)
    return encoded(np.where(stroke, 20 + x // 4, 240).astype(np.uint8))


@pytest.fixture
def format_1(tmp_path):
    folder = tmp_path / "model"
    folder.mkdir()
    weights = {name: tensor(name, shape) for name, shape in format_1_shapes().items()}
    counters = [name.replace("running_var", "num_batches_tracked") for name in weights if "running_var" in name]
    save_file(weights | {name: np.array(8) for name in counters}, folder / "weights.safetensors")
    profile = {"height": 40, "width": 64, "min_component": 10, "even_tone": True}
    card = {
        "format_version": 1,
        "architecture": "msn",
        "preprocessing": {"version": 1, "profile": profile},
        "thresholds": {"equal_error": 0.5},
        "trained_on": {"data_hash": "0", "synthetic": True, "skilled_forgeries": True, "people": []},
        "weights_sha256": file_digest(folder / "weights.safetensors"),
    }
    (folder / "model.json").write_text(json.dumps(card))
    return folder


def test_model_format_1(format_1):
    model = SavedModel.load(format_1, torch.device("cpu"))
    scores = model.score_files([(wave(0.05), wave(0.06)), (wave(0.05), wave(0.2))])
    assert scores == pytest.approx([0.179022, 0.178585], abs=1e-5)  # as format 1 was released


def test_a_format_1_model_has_no_thresholds_and_sends_everything_to_review(format_1):
    verdict = Verifier.load(format_1).verify(wave(0.06), wave(0.05))
    assert (verdict.decision, verdict.score) == ("review", pytest.approx(0.179022, abs=1e-5))
    assert "inkproof calibrate" in verdict.reason


def test_a_registered_version_of_format_1_runs_on_todays_package(format_1, tmp_path):
    """MLflow runs the stored entry point against whichever inkproof is already imported. These are its calls."""
    (tmp_path / "entry.py").write_text("""
from pathlib import Path
import mlflow
from inkproof.models.runtime import best_device
from inkproof.models.architectures import build
from inkproof.models.saved import SavedModel

class PairScorer(mlflow.pyfunc.PythonModel):
    def load_context(self, context):
        self.model = SavedModel.load(Path(context.artifacts["model"]), best_device())

    def predict(self, context, model_input, params=None):
        pairs = list(zip(model_input["reference"], model_input["query"]))
        return [*self.model.score_files(pairs), self.model.card.thresholds.equal_error]

mlflow.models.set_model(PairScorer())
""")
    entry = {"python_model": str(tmp_path / "entry.py"), "artifacts": {"model": str(format_1)}, "pip_requirements": []}
    mlflow.pyfunc.save_model(tmp_path / "version", **entry)
    pair = pd.DataFrame({"reference": [wave(0.05)], "query": [wave(0.06)]})
    assert mlflow.pyfunc.load_model(tmp_path / "version").predict(pair) == pytest.approx([0.179022, 0.5], abs=1e-5)


@pytest.fixture
def format_2(format_1):
    card = json.loads((format_1 / "model.json").read_text())
    level = {
        "references": 1,
        "fusion": {"weight": 0, "typical": 0, "low": 0, "high": 0},
        "outlier": 0,
        "bounds": {"genuine": {"thresholds": [0.05], "images": 300}, "random": {"thresholds": [0.1], "images": 300}},
        "log_odds": [1, 0],
    }
    probe = {"reference": b64encode(wave(0.05)).decode(), "query": b64encode(wave(0.2)).decode(), "score": 0.157093}
    card |= {"format_version": 2, "calibration": {"rates": [0.0001], "levels": [level]}, "probe": probe}
    card["preprocessing"]["version"] = 2
    (format_1 / "model.json").write_text(json.dumps(card))
    return Verifier.load(format_1)


def test_model_format_2_and_preprocessing_2(format_2):
    y, x = np.mgrid[:130, :400]
    page = np.where(abs(y - 40 - x / 8 - 25 * np.sin(x / 9)) + abs(x - 200) // 150 * 9 < 4, 40, 250 - x // 4)
    page[70:72] = 20
    pixels = format_2.preprocess(page.astype(np.uint8)).astype(float)
    # Which pixels are the rule's is up to the stroke network, which has no version.
    assert [pixels.mean(), pixels[:20].mean(), pixels[:, :32].mean()] == pytest.approx([30.78, 30.52, 31.08], abs=0.3)
    verdict = format_2.verify(wave(0.1), wave(0.05))
    assert (verdict.code, verdict.score) == ("uncalibrated", pytest.approx(0.150992, abs=1e-5))


@pytest.mark.parametrize(
    ("architecture", "choices", "logit"),
    [
        ("idn", {"variant": "full"}, 0.63389),
        ("idn", {"variant": "double_stream"}, 1.26615),
        ("idn", {"variant": "single_stream"}, -0.09972),
        ("msn", {"pairs": 3, "attention": "idn", "direction": "inverse_to_original", "guiding": "both"}, -0.86781),
    ],
)
def test_model_format_3_and_the_papers_preprocessing(format_1, architecture, choices, logit):
    """Each tensor follows from its name and shape, so a change to either changes the score."""
    layout = build(DESIGNS[architecture](**choices), torch.device("cpu")).state_dict()
    weights = {name: tensor(name, each.shape) if each.ndim else np.array(8) for name, each in layout.items()}
    save_file(weights, format_1 / "weights.safetensors")
    card = json.loads((format_1 / "model.json").read_text()) | {"architecture": architecture, "choices": choices}
    card |= {"format_version": 3, "weights_sha256": file_digest(format_1 / "weights.safetensors")}
    card["preprocessing"] = {"version": 2, "profile": card["preprocessing"]["profile"] | {"method": "paper"}}
    (format_1 / "model.json").write_text(json.dumps(card))
    score = Verifier.load(format_1).verify(wave(0.1), wave(0.05)).score
    assert np.log(score / (1 - score)) == pytest.approx(logit, abs=1e-4)


def test_model_format_4_and_inknet(format_1):
    layout = build(DESIGNS["inknet"](), torch.device("cpu")).state_dict()
    del layout["centre"]
    layout |= {
        "norm.running_mean": np.zeros(64),
        "norm.running_var": np.ones(64),
        "norm.num_batches_tracked": np.array(0),
    }
    weights = {name: tensor(name, each.shape) if each.ndim else np.array(8) for name, each in layout.items()}
    save_file(weights | {"even_odds": np.array(0.5, np.float32)}, format_1 / "weights.safetensors")
    card = json.loads((format_1 / "model.json").read_text()) | {"architecture": "inknet", "format_version": 4}
    card["weights_sha256"] = file_digest(format_1 / "weights.safetensors")
    del card["trained_on"]["people"]
    card["trained_on"] |= {"images": ["a"], "validated_on": ["b"]}
    (format_1 / "model.json").write_text(json.dumps(card))
    verifier = Verifier.load(format_1)
    score, trained_on = verifier.verify(wave(0.1), wave(0.05)).score, verifier.model.card.trained_on
    assert np.log(score / (1 - score)) == pytest.approx(5.9563, abs=1e-3)
    assert (trained_on.images, trained_on.validated_on) == (["a"], ["b"])


def test_enrolment_format_1(format_2, tmp_path):
    arrays = {
        "image.0": np.frombuffer(wave(0.05), np.uint8),
        "features": np.zeros((1, 2, 128), np.float32),
        "sketches": np.zeros((1, 48, 128), np.uint8),
    }
    hashes = {name: sha256(array.tobytes()).hexdigest() for name, array in arrays.items()}
    checksum = sha256(json.dumps([hashes], sort_keys=True).encode()).hexdigest()
    about = json.dumps({"format_version": 1, "model": "an earlier one", "sha256": checksum})
    save_file(arrays, tmp_path / "signer", {"inkproof.enrolment": about})
    assert format_2.verify(wave(0.1), Enrolment.load(tmp_path / "signer")) == format_2.verify(wave(0.1), wave(0.05))
