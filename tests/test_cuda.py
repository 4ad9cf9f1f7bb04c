"""`pytest -k cuda`, on a machine with a GPU."""

import copy

import numpy as np
import pytest
import torch

from inkproof import Verifier
from inkproof.bundle.card import Card, TrainedOn
from inkproof.bundle.probe import TOLERANCE
from inkproof.bundle.saved import SavedModel
from inkproof.calibration.fitting import calibrate
from inkproof.config import Profile
from inkproof.models.inference import score_pairs
from inkproof.scores import logit
from inkproof.settings import Settings
from inkproof.training.checkpoint import Checkpoint
from inkproof.training.loop import fit

pytestmark = pytest.mark.skipif(not torch.cuda.is_available(), reason="no CUDA device")


@pytest.mark.parametrize("name", ["msn", "idn", "inknet"])
def test_on_cuda_it_learns_resumes_and_verifies_as_on_the_cpu(name, data, scans, tmp_path):
    settings = Settings(inknet={"backbone": None}, train={"steps": 80, "validations": 4})
    training = settings.config_of(name), data, settings.train_config_of(name), torch.device("cuda")
    checkpoint = Checkpoint(tmp_path / "checkpoint.pt", "key")
    with pytest.raises(ZeroDivisionError):
        fit(*training, checkpoint, lambda history: 1 / 0)
    model, progress = fit(*training, checkpoint, (validations := []).append)
    assert len(validations) == 3
    assert progress.history[-1]["loss"] < 0.8 * progress.history[0]["loss"]
    assert progress.history[-1]["random_eer"] < 0.25

    pairs = data.pairs[["reference", "query"]].to_numpy()
    here, there = (logit(score_pairs(each, data.pixels, pairs)) for each in (copy.deepcopy(model).cpu(), model))
    np.testing.assert_allclose(there, here, atol=TOLERANCE / 50)  # TF32 would not keep this

    card = Card(
        architecture=name,
        preprocessing={"profile": Profile(height=32, width=48)},
        thresholds={"equal_error": progress.threshold},
        trained_on=TrainedOn(data_hash="", synthetic=True, skilled_forgeries=True, images=[]),
        calibration=calibrate(model, data),
    )
    SavedModel(card, model).save(tmp_path)
    on_gpu, (query, *references) = Verifier.load(tmp_path), sorted(scans.glob("writer-00000/genuine/*"))
    on_cpu = Verifier(SavedModel.load(tmp_path, torch.device("cpu")), on_gpu.identity)
    scores = [logit(verifier.verify(query, on_gpu.enrol(references)).score) for verifier in (on_gpu, on_cpu)]
    assert on_gpu.model.network.device.type == "cuda" and abs(scores[0] - scores[1]) < TOLERANCE / 2
