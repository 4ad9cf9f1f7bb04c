from dataclasses import replace
from functools import partial

import numpy as np
import pandas as pd
import pytest
import torch

from inkproof.config import Synthetic, TrainConfig
from inkproof.data.prepared import ImageSet
from inkproof.data.synthetic.writers import generate
from inkproof.errors import Diverged
from inkproof.evaluation.protocol import choose_threshold, encode_split, equal_error_rates, score_split, selection_error
from inkproof.models.architectures.msn import MsnConfig
from inkproof.models.base import SignatureModel
from inkproof.models.catalog import build
from inkproof.settings import Settings
from inkproof.training.augment import augment
from inkproof.training.batches import Batch, Batches
from inkproof.training.checkpoint import Checkpoint
from inkproof.training.loop import fit
from inkproof.training.losses import pair_loss
from inkproof.training.muon import orthogonalised
from inkproof.training.trainer import Trainer
from tests.helpers import snapshot

CPU = torch.device("cpu")
SHORT = TrainConfig(steps=6, validations=3, writers_per_batch=4)


def train(data, folder, settings=SHORT, key="key", **callback):
    return fit(MsnConfig(), data, settings, CPU, Checkpoint(folder / "checkpoint.pt", key), **callback)


def same_weights(first, second):
    return all(torch.equal(tensor, second.state_dict()[name]) for name, tensor in first.state_dict().items())


def kill(history):
    raise KeyboardInterrupt


def test_it_learns_and_keeps_its_best_weights(data, tmp_path):
    model, progress = train(data, tmp_path, TrainConfig(steps=80, validations=4))
    scored = score_split(encode_split(model, data, "validation"), data, "validation")
    assert progress.history[-1]["loss"] < progress.history[0]["loss"] / 2
    assert equal_error_rates(scored)["random"] < 0.2
    assert selection_error(equal_error_rates(scored)) == pytest.approx(min(row["mean_eer"] for row in progress.history))
    assert progress.threshold == pytest.approx(choose_threshold(scored))


def test_the_seed_decides_the_weights_and_test_writers_do_not(data, tmp_path):
    model, progress = train(data, tmp_path / "a")
    blanked = replace(data, pixels=data.pixels * (data.images.split != "test").to_numpy()[:, None, None])
    again, progress_again = train(blanked, tmp_path / "b")
    assert same_weights(model, again) and progress.threshold == progress_again.threshold
    assert not same_weights(model, train(data, tmp_path / "c", SHORT.model_copy(update={"seed": 1}))[0])


@pytest.mark.parametrize(("change", "validations_run"), [("nothing", 2), ("key", 3), ("file", 3)])
def test_a_killed_run_resumes_only_from_its_own_whole_checkpoint(data, tmp_path, change, validations_run):
    whole, expected = train(data, tmp_path / "whole")
    with pytest.raises(KeyboardInterrupt):
        train(data, tmp_path, key="old" if change == "key" else "key", on_validation=kill)
    if change == "file":
        (tmp_path / "checkpoint.pt").write_bytes((tmp_path / "checkpoint.pt").read_bytes()[:9999])
    calls = []
    resumed, progress = train(data, tmp_path, on_validation=calls.append)
    assert len(calls) == validations_run
    assert same_weights(whole, resumed) and progress.history == expected.history


def test_divergence_is_reported(data, tmp_path):
    with pytest.raises(Diverged, match="lower the learning rates"):
        train(data, tmp_path, SHORT.model_copy(update={"learning_rate": 1e30}))


def test_a_loss_that_is_not_a_number_stops_the_training_and_is_never_saved(data, tmp_path, monkeypatch):
    monkeypatch.setattr("inkproof.training.loop.CHECKPOINT_SECONDS", 0)
    with pytest.raises(Diverged, match=r"diverged by step \d:"):
        train(data, tmp_path, TrainConfig(steps=1000, validations=1, writers_per_batch=4, learning_rate=1e30))
    assert torch.load(tmp_path / "checkpoint.pt")["progress"]["loss_sum"].isfinite()


def test_a_batch_holds_all_useful_pairs_and_no_others():
    rows = [(w, w // 2, label) for w in range(4) for label in ["genuine"] * 2 + ["forged"] * (2 if w else 0)]
    images = pd.DataFrame(rows, columns=["writer", "person", "label"])
    pixels = np.arange(len(images), dtype=np.uint8).reshape(-1, 1, 1)
    batch = Batches([ImageSet(pixels, images)], TrainConfig(), CPU).draw(np.random.default_rng(0))
    drawn = batch.images.flatten().tolist()

    def kind(reference, query):
        (writer, person, label), (other_writer, other_person, other_label) = rows[reference], rows[query]
        if label == "genuine" and reference != query and writer == other_writer:
            return 0 if other_label == "genuine" else 1
        return 2 if label == other_label == "genuine" and person != other_person else None

    expected = {(i, j, kind(r, q)) for i, r in enumerate(drawn) for j, q in enumerate(drawn) if kind(r, q) is not None}
    assert len(drawn) == 16
    assert set(zip(batch.references.tolist(), batch.queries.tolist(), batch.kinds.tolist(), strict=True)) == expected


@pytest.mark.parametrize(("kinds", "weights"), [([0, 1, 2, 2], [0.5, 0.1, 0.2, 0.2]), ([0, 0, 2], [0.25, 0.25, 0.5])])
def test_each_kind_of_pair_has_its_share_of_the_loss(kinds, weights):
    logits = torch.zeros(len(kinds), 4, requires_grad=True)
    pair_loss(logits, torch.tensor(kinds), random_share=0.8).backward()
    signs = np.where(np.array(kinds) == 0, -1, 1)
    np.testing.assert_allclose(2 * logits.grad.sum(1), signs * weights, rtol=1e-6)


def test_muon_evens_out_singular_values():
    torch.manual_seed(0)
    values = torch.linalg.svdvals(orthogonalised(torch.randn(16, 100) * torch.logspace(0, 1.5, 16)[:, None]))
    assert values.min() > 0.6 and values.max() < 1.3


def test_the_generator_is_seeded(tmp_path):
    for name, seed in (("a", 0), ("b", 0), ("c", 1)):
        generate(tmp_path / name, Synthetic(writers=2, genuine=2, forged=1, seed=seed))
    assert snapshot(tmp_path / "a") == snapshot(tmp_path / "b") != snapshot(tmp_path / "c")


@pytest.mark.parametrize("name", ["msn", "idn", "inknet"])
def test_a_step_keeps_every_tensor_on_the_models_device(name, data):
    """The `meta` device refuses to mix with the CPU, as a GPU does."""
    device, train_config, rng = torch.device("meta"), Settings().train_config_of(name), np.random.default_rng(0)
    batches = Batches(data.train_sets, train_config, torch.device("cpu"))
    trainer = Trainer(model := build(Settings().config_of(name), device), batches.identities, train_config)
    if name == "idn":  # meta tensors have no values for `torch.unique` to go by
        model.compare_rows = partial(SignatureModel.compare_rows, model)
    batch = Batch(*(each.to(device) for each in batches.draw(rng)))
    loss = trainer.learn(augment(batch.images, train_config, 1, rng), batch, 1)
    assert loss.is_meta and all(
        each.is_meta for each in trainer.optimisers[0].state[next(iter(trainer.optimisers[0].state))].values()
    )
