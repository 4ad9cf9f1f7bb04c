import copy
from itertools import product

import numpy as np
import pytest
import torch

from benchmarks.plain import forward
from inkproof.bundle.card import Card, TrainedOn
from inkproof.bundle.saved import SavedModel
from inkproof.config import Profile
from inkproof.errors import InputError
from inkproof.imaging.preprocess import preprocess
from inkproof.models.inference import as_input, score_pairs

SMALL = Profile(height=37, width=50)
CPU = torch.device("cpu")


def images_of(scans, profile, count):
    return np.stack([preprocess(path.read_bytes(), profile) for path in sorted(scans.rglob("*.jpg"))[::4][:count]])


@pytest.mark.parametrize(("profile", "count"), [(Profile(), 3), (SMALL, 5)])
def test_encoding_once_equals_four_branches_pair_by_pair(msn, scans, profile, count):
    images, pairs = images_of(scans, profile, count), np.array(list(product(range(count), repeat=2)))
    plain = copy.deepcopy(msn).to(memory_format=torch.contiguous_format)
    ink = torch.from_numpy(images)[:, None] / 255
    with torch.no_grad():
        expected = torch.cat([forward(plain, ink[[r]], ink[[q]]) for r, q in pairs])
        features = msn.encode(as_input(torch.from_numpy(images)))
        torch.testing.assert_close(msn.compare(*features[pairs.T]), expected, atol=1e-3, rtol=0)
    assert expected.std(0).min() > 0.1  # the tolerance is far below what tells pairs apart
    votes = expected.double().sigmoid().sort().values[:, 1]
    np.testing.assert_allclose(score_pairs(msn, images, pairs), votes, atol=1e-4)


def test_training_gradients_equal_the_plain_forms(msn, scans):
    ink = as_input(torch.from_numpy(images_of(scans, SMALL, 6))).double()
    msn.double().train()
    ours = msn.compare(msn.encode(ink[:3]), msn.encode(ink[3:]))
    plain = forward(msn, ink[:3], ink[3:])
    gradients = [torch.autograd.grad(logits.square().sum(), list(msn.parameters())) for logits in (ours, plain)]
    torch.testing.assert_close(*gradients)
    assert all(gradient.any() for gradient in gradients[0])


def test_the_score_is_the_three_of_four_vote(msn):
    logits = torch.randn(500, 4)
    for threshold in (0.2, 0.5, 0.7):
        assert torch.equal(msn.score(logits) >= threshold, (logits.sigmoid() >= threshold).sum(1) >= 3)


def test_each_image_is_encoded_once(msn, scans):
    seen = []
    msn.stages[0].register_forward_hook(lambda module, inputs, output: seen.append(len(inputs[0])))
    score_pairs(msn, images_of(scans, SMALL, 5), np.array(list(product(range(4), repeat=2))))
    assert sum(seen) == 4


@pytest.fixture
def folder(msn, tmp_path):
    trained_on = TrainedOn(data_hash="", synthetic=True, skilled_forgeries=False, images=[])
    about = {"preprocessing": {"profile": SMALL}, "thresholds": {"equal_error": 0.5}, "trained_on": trained_on}
    SavedModel(Card(architecture="msn", **about), msn).save(tmp_path)
    return tmp_path


@pytest.mark.parametrize("name", ["weights.safetensors", "model.json"])
def test_a_model_file_cut_short_is_refused(folder, name):
    (folder / name).write_bytes((folder / name).read_bytes()[:-20])
    with pytest.raises(InputError, match=f"{name} is damaged"):
        SavedModel.load(folder, CPU)
