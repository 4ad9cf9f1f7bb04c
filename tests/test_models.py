"""The contract that every architecture and variant keeps."""

import copy
from itertools import product
from typing import get_args

import numpy as np
import pytest
import torch
from torch.optim.swa_utils import update_bn

from benchmarks import papers, plain
from inkproof import Verifier
from inkproof.bundle.card import Card, TrainedOn
from inkproof.bundle.saved import SavedModel
from inkproof.config import Profile
from inkproof.data.prepared import PreparedDataset
from inkproof.models.architectures.idn import IdnConfig
from inkproof.models.catalog import architectures, build
from inkproof.models.inference import as_input, score_pairs
from inkproof.settings import Settings
from inkproof.training.batches import Batches
from inkproof.training.trainer import Trainer
from tests.helpers import shell

CPU = torch.device("cpu")
PAIRS = np.array(list(product(range(5), repeat=2)))
# Each architecture as published, with each of its choices changed in turn, and with none of MSN's parts.
VARIANTS = [(name, {}) for name in architectures() if name != "blur"] + [
    (name, {choice: value})
    for name, (config, _) in architectures().items()
    for choice, default in config().hyperparameters().items()
    for value in get_args(config.model_fields[choice].annotation)
    if value != default
]
VARIANTS.append(("msn", papers.ABLATIONS["MSN 8, parts"][-1].choices))


@pytest.fixture(scope="module")
def data(studio):
    return PreparedDataset.load(studio / "data/processed/demo/standard", studio / "data/pairs/demo")


@pytest.fixture(scope="module")
def images(data):
    return np.array(data.pixels[:40:8])


class Trained:
    """For a few steps on `demo`."""

    def __init__(self, architecture, choices, data):
        torch.manual_seed(0)
        self.architecture, self.config = architecture, architectures()[architecture].config_class(**choices)
        self.model, rng = build(self.config, CPU), np.random.default_rng(0)
        settings = Settings().train_config_of(architecture).model_copy(update={"writers_per_batch": 2})
        batches = Batches(data.train_sets, settings, CPU)
        trainer, drawn = Trainer(self.model, batches.identities, settings), [batches.draw(rng) for _ in range(2)]
        inks = [as_input(batch.images.flatten(0, 1)) for batch in drawn]
        trainer.objective(inks[0], drawn[0]).backward()
        learning = {name: each for name, each in trainer.objective.named_parameters() if each.requires_grad}
        self.unreached = [name for name, each in learning.items() if each.grad is None or not each.grad.any()]
        self.losses = [trainer.learn(inks[step % 2], drawn[step % 2], 0.3).item() for step in range(10)]
        update_bn(inks, self.model)


@pytest.fixture(
    scope="module",
    params=VARIANTS,
    ids=lambda variant: "-".join(map(str, [variant[0], *(f"{k}={v}" for k, v in variant[1].items())])),
)
def trained(request, data):
    return Trained(*request.param, data)


def test_gradients_reach_every_parameter_and_the_loss_falls(trained):
    assert not trained.unreached
    assert sum(trained.losses[-2:]) < 0.8 * sum(trained.losses[:2])


@pytest.mark.parametrize("size", [(32, 32), (37, 67)])
def test_shapes(trained, size):
    model = trained.model.eval()
    with torch.no_grad():
        features = model.encode(torch.rand(3, 1, *size))
        logits = model.compare(features[:2], features[1:])
    heads = trained.config.hyperparameters().get("pairs") or (3 if trained.config == IdnConfig() else 1)
    assert len(features) == 3 and logits.shape == (2, heads) and model.score(logits).shape == (2,)
    assert not model.embedding_size or model.embed(features).shape[::2] == (3, model.embedding_size)


def test_a_pair_scores_the_same_alone_and_among_others(trained, images):
    model, together = trained.model, score_pairs(trained.model, images, PAIRS)
    with torch.no_grad():
        ink = as_input(torch.from_numpy(images))
        alone = torch.cat([model.compare(model.encode(ink[[r]]), model.encode(ink[[q]])) for r, q in PAIRS[::3]])
        shared = model.compare_rows(model.encode(ink), *torch.from_numpy(PAIRS).T)
    torch.testing.assert_close(alone, shared[::3], atol=1e-3, rtol=0)
    np.testing.assert_allclose(together, model.score(shared), atol=3e-4)
    table = shared.mean(1).view(5, 5)
    assert min(table.std(0).max(), table.std(1).max()) > 0.02  # both images count, by far more than the tolerance


def test_evaluation_scores_a_batch_as_training_does(trained, data):
    """Normalisation shared between the polarities fails this: its running averages fit neither."""
    model, ink = copy.deepcopy(trained.model), as_input(torch.from_numpy(np.array(data.pixels[:192:2])))
    update_bn([ink], model)
    with torch.no_grad():
        evaluated, in_training = model.eval()(ink), model.train()(ink)
    assert (evaluated - in_training).abs().mean() < 0.05 * in_training.std()


def test_the_score_is_the_majoritys_vote(trained):
    for heads in range(1, 5):
        logits = torch.randn(200, heads)
        assert torch.equal(trained.model.score(logits) >= 0.6, (logits.sigmoid() >= 0.6).sum(1) > heads / 2)


def saved(trained, folder):
    trained_on = TrainedOn(data_hash="", synthetic=True, skilled_forgeries=True, images=[])
    about = {"preprocessing": {"profile": Profile(height=32, width=48)}, "thresholds": {"equal_error": 0.5}}
    card = Card(
        architecture=trained.architecture, choices=trained.config.hyperparameters(), trained_on=trained_on, **about
    )
    SavedModel(card, trained.model).save(folder)
    return Verifier.load(folder)


def test_it_is_saved_loaded_and_verifies_against_an_enrolment(trained, images, scans, tmp_path):
    verifier, (query, reference) = saved(trained, tmp_path), sorted(scans.glob("writer-00000/genuine/*"))[:2]
    np.testing.assert_array_equal(
        score_pairs(verifier.model.network, images, PAIRS), score_pairs(trained.model, images, PAIRS)
    )
    verifier.enrol(reference).save(tmp_path / "signer")
    [expected] = score_pairs(
        trained.model, np.stack([verifier.preprocess(each) for each in (reference, query)]), np.array([[0, 1]])
    )
    assert verifier.verify(query, tmp_path / "signer").score == pytest.approx(expected, abs=1e-4)


def test_no_two_variants_compute_the_same(images):
    def scores(architecture, choices):
        torch.manual_seed(0)
        model = build(architectures()[architecture].config_class(**choices), CPU)
        with torch.no_grad():
            return tuple(model(as_input(torch.from_numpy(images))).flatten().tolist())

    assert len({scores(*variant) for variant in VARIANTS}) == len(VARIANTS) == 14


@pytest.fixture(scope="module")
def idn(data):
    return Trained("idn", {}, data)


def test_idn_equals_its_four_streams_pair_by_pair_and_runs_them_once_an_image(idn, images):
    seen, ink = [], as_input(torch.from_numpy(images))
    with idn.model.stages[0].register_forward_hook(lambda module, inputs, output: seen.append(len(inputs[0]))):
        scores = score_pairs(idn.model, images, PAIRS)
    with torch.no_grad():
        expected = plain.forward(idn.model, ink[PAIRS[:, 0]], ink[PAIRS[:, 1]]).median(1).values.sigmoid()
    np.testing.assert_allclose(scores, expected, atol=3e-4)
    assert sum(seen) == len(images)


def test_idn_exports_to_onnx(idn, images, tmp_path):
    import onnxruntime

    saved(idn, tmp_path / "model")
    shell(tmp_path, "inkproof", "export", "--model", "model", "--out", "model.onnx")
    inputs = {"reference": images[PAIRS[:, 0]], "query": images[PAIRS[:, 1]]}
    [scores] = onnxruntime.InferenceSession(tmp_path / "model.onnx").run(None, inputs)
    np.testing.assert_allclose(scores, score_pairs(idn.model, images, PAIRS), atol=3e-4)
