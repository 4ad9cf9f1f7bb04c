"""What users have stored must keep opening and scoring alike. Add a case for a new format; never edit an old one."""

import json
import zlib
from base64 import b64encode
from hashlib import sha256

import numpy as np
import pytest
import torch
from safetensors.numpy import save_file

from inkproof import Enrolment, InputError, Verifier
from inkproof.files import file_digest
from inkproof.models.catalog import architectures, build
from tests.helpers import encoded


def msn_shapes():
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
def stored(tmp_path):
    """A model folder of format 4."""
    folder = tmp_path / "model"
    folder.mkdir()
    weights = {name: tensor(name, shape) for name, shape in msn_shapes().items()}
    counters = [name.replace("running_var", "num_batches_tracked") for name in weights if "running_var" in name]
    save_file(weights | {name: np.array(8) for name in counters}, folder / "weights.safetensors")
    profile = {"height": 40, "width": 64, "min_component": 10, "even_tone": True}
    card = {
        "format_version": 4,
        "architecture": "msn",
        "preprocessing": {"version": 2, "profile": profile},
        "thresholds": {"equal_error": 0.5},
        "trained_on": {"data_hash": "0", "synthetic": True, "skilled_forgeries": True, "images": []},
        "weights_sha256": file_digest(folder / "weights.safetensors"),
    }
    (folder / "model.json").write_text(json.dumps(card))
    return folder


@pytest.mark.parametrize("version", [1, 2, 3])
def test_a_model_of_a_format_that_was_never_released_must_be_trained_again(stored, version):
    card = json.loads((stored / "model.json").read_text()) | {"format_version": version}
    (stored / "model.json").write_text(json.dumps(card))
    with pytest.raises(InputError, match="train it again"):
        Verifier.load(stored)


@pytest.fixture
def calibrated(stored):
    card = json.loads((stored / "model.json").read_text())
    level = {
        "references": 1,
        "fusion": {"weight": 0, "typical": 0, "low": 0, "high": 0},
        "outlier": 0,
        "bounds": {"genuine": {"thresholds": [0.05], "images": 300}, "random": {"thresholds": [0.1], "images": 300}},
        "log_odds": [1, 0],
    }
    probe = {"reference": b64encode(wave(0.05)).decode(), "query": b64encode(wave(0.2)).decode(), "score": 0.157093}
    card |= {"calibration": {"rates": [0.0001], "levels": [level]}, "probe": probe}
    card["preprocessing"]["version"] = 2
    (stored / "model.json").write_text(json.dumps(card))
    return Verifier.load(stored)


def test_model_format_4_and_preprocessing_2(calibrated):
    y, x = np.mgrid[:130, :400]
    page = np.where(abs(y - 40 - x / 8 - 25 * np.sin(x / 9)) + abs(x - 200) // 150 * 9 < 4, 40, 250 - x // 4)
    page[70:72] = 20
    pixels = calibrated.preprocess(page.astype(np.uint8)).astype(float)
    # Which pixels are the rule's is up to the stroke network, which has no version.
    assert [pixels.mean(), pixels[:20].mean(), pixels[:, :32].mean()] == pytest.approx([30.78, 30.52, 31.08], abs=0.3)
    verdict = calibrated.verify(wave(0.1), wave(0.05))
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
def test_model_format_4_with_the_papers_variants_and_preprocessing(stored, architecture, choices, logit):
    """Each tensor follows from its name and shape, so a change to either changes the score."""
    layout = build(architectures()[architecture].config_class(**choices), torch.device("cpu")).state_dict()
    weights = {name: tensor(name, each.shape) if each.ndim else np.array(8) for name, each in layout.items()}
    save_file(weights, stored / "weights.safetensors")
    card = json.loads((stored / "model.json").read_text()) | {"architecture": architecture, "choices": choices}
    card |= {"weights_sha256": file_digest(stored / "weights.safetensors")}
    card["preprocessing"] = {"version": 2, "profile": card["preprocessing"]["profile"] | {"method": "paper"}}
    (stored / "model.json").write_text(json.dumps(card))
    score = Verifier.load(stored).verify(wave(0.1), wave(0.05)).score
    assert np.log(score / (1 - score)) == pytest.approx(logit, abs=1e-4)


def test_model_format_4_and_inknet(stored):
    layout = build(architectures()["inknet"].config_class(), torch.device("cpu")).state_dict()
    del layout["centre"]
    layout |= {
        "norm.running_mean": np.zeros(64),
        "norm.running_var": np.ones(64),
        "norm.num_batches_tracked": np.array(0),
    }
    weights = {name: tensor(name, each.shape) if each.ndim else np.array(8) for name, each in layout.items()}
    save_file(weights | {"even_odds": np.array(0.5, np.float32)}, stored / "weights.safetensors")
    card = json.loads((stored / "model.json").read_text()) | {"architecture": "inknet", "format_version": 4}
    card["weights_sha256"] = file_digest(stored / "weights.safetensors")
    card["preprocessing"]["profile"]["method"] = "paper"  # which no stroke network changes
    card["trained_on"] |= {"images": ["a"], "validated_on": ["b"]}
    (stored / "model.json").write_text(json.dumps(card))
    verifier = Verifier.load(stored)
    score, trained_on = verifier.verify(wave(0.1), wave(0.05)).score, verifier.model.card.trained_on
    assert np.log(score / (1 - score)) == pytest.approx(6.4295, abs=1e-3)  # as release 0.5.0 scores it
    assert (trained_on.images, trained_on.validated_on) == (["a"], ["b"])


def test_enrolment_format_1(calibrated, tmp_path):
    arrays = {
        "image.0": np.frombuffer(wave(0.05), np.uint8),
        "features": np.zeros((1, 2, 128), np.float32),
        "sketches": np.zeros((1, 48, 128), np.uint8),
    }
    hashes = {name: sha256(array.tobytes()).hexdigest() for name, array in arrays.items()}
    checksum = sha256(json.dumps([hashes], sort_keys=True).encode()).hexdigest()
    about = json.dumps({"format_version": 1, "model": "an earlier one", "sha256": checksum})
    save_file(arrays, tmp_path / "signer", {"inkproof.enrolment": about})
    assert calibrated.verify(wave(0.1), Enrolment.load(tmp_path / "signer")) == calibrated.verify(wave(0.1), wave(0.05))
