"""What users have stored must keep opening and scoring alike. Add a case for a new format; never edit an old one."""

import json
import zlib

import numpy as np
import pytest
import torch
from safetensors.numpy import save_file

from inkproof.files import file_digest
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


def test_model_format_1(tmp_path):
    weights = {name: tensor(name, shape) for name, shape in format_1_shapes().items()}
    counters = [name.replace("running_var", "num_batches_tracked") for name in weights if "running_var" in name]
    save_file(weights | {name: np.array(8) for name in counters}, tmp_path / "weights.safetensors")
    profile = {"height": 40, "width": 64, "min_component": 10, "even_tone": True}
    card = {
        "format_version": 1,
        "architecture": "msn",
        "preprocessing": {"version": 1, "profile": profile},
        "thresholds": {"equal_error": 0.5},
        "trained_on": {"data_hash": "0", "synthetic": True, "skilled_forgeries": True, "people": []},
        "weights_sha256": file_digest(tmp_path / "weights.safetensors"),
    }
    (tmp_path / "model.json").write_text(json.dumps(card))
    model = SavedModel.load(tmp_path, torch.device("cpu"))
    scores = model.score_files([(wave(0.05), wave(0.06)), (wave(0.05), wave(0.2))])
    assert scores == pytest.approx([0.179022, 0.178585], abs=1e-5)  # as format 1 was released
