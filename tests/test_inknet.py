"""What is particular to inknet and its recipe. test_models.py has the contract that it shares."""

import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import torch
from safetensors.torch import load_file, save_file
from torch.nn import functional as F

from inkproof.config import TrainConfig
from inkproof.data.prepared import ImageSet
from inkproof.errors import InputError
from inkproof.models.architectures.inknet import InknetConfig, best_matches
from inkproof.models.pretrained import download, load_backbone
from inkproof.models.resnet import ResNet
from inkproof.settings import Settings, resolve
from inkproof.training.augment import augment, with_other_pens
from inkproof.training.batches import Batches
from inkproof.training.checkpoint import Checkpoint
from inkproof.training.loop import fit
from inkproof.training.losses import ranking_loss
from tests.helpers import shell

CPU = torch.device("cpu")
ON_THE_HUB = "timm/resnet18.a1_in1k"


def test_matches_and_their_gradients_are_those_of_the_whole_table():
    torch.manual_seed(0)
    first, second = (torch.randn(3, 7, 4, requires_grad=True) for _ in range(2))
    detours = torch.cdist(*[torch.randn(7, 2)] * 2)
    table = first @ second.mT - detours
    expected, actual = (table.amax(2), table.amax(1)), best_matches(first, second, detours)
    with torch.no_grad():
        torch.testing.assert_close((actual, best_matches(first, second, detours)), (expected, expected))
    torch.testing.assert_close(*(torch.autograd.grad((a**2 + b).sum(), (first, second)) for a, b in (actual, expected)))


def test_it_learns(data, tmp_path):
    train_config = (
        Settings()
        .train_config_of("inknet")
        .model_copy(update={"steps": 30, "validations": 1, "muon_learning_rate": 0.003})
    )
    [result] = fit(InknetConfig(backbone=None), data, train_config, CPU, Checkpoint(tmp_path / "checkpoint", ""))[
        1
    ].history
    assert result["random_eer"] < 0.1


def test_training_starts_from_the_hubs_weights(hub, data, tmp_path):
    frozen = TrainConfig(steps=1, learning_rate=0, muon_learning_rate=0)
    model, _ = fit(InknetConfig(backbone=ON_THE_HUB), data, frozen, CPU, Checkpoint(tmp_path / "checkpoint", ""))
    weights, ink = load_file(download(ON_THE_HUB)), torch.rand(1, 1, 32, 32)
    assert torch.equal(model.backbone.layer3[1].conv2.weight, weights["layer3.1.conv2.weight"])
    as_a_photograph = F.conv2d(-ink.expand(-1, 3, -1, -1), weights["conv1.weight"], stride=2, padding=3)
    torch.testing.assert_close(model.backbone.conv1(ink), as_a_photograph)


def test_a_training_that_does_not_beat_its_start_is_not_kept(hub, data, tmp_path):
    untrained, ruined = (
        fit(InknetConfig(), data, train_config, CPU, Checkpoint(tmp_path / str(train_config.steps), ""))
        for train_config in (
            TrainConfig(steps=0),
            TrainConfig(steps=2, validations=1, learning_rate=1, muon_learning_rate=5),
        )
    )
    assert ruined[1].best_step == 0 and ruined[1].history[0]["mean_eer"] > untrained[1].best_error
    torch.testing.assert_close(ruined[0].state_dict(), untrained[0].state_dict())


def test_without_a_network_a_cached_revision_loads_and_another_says_what_to_do(hub):
    revision = download(ON_THE_HUB).parent.name
    script = f"from inkproof.models.pretrained import download as d; print(d('{ON_THE_HUB}@{revision}').name); d('a/b')"
    output = shell(".", sys.executable, "-c", script, status=1, HF_HUB_OFFLINE="1")
    assert (
        output.startswith("model.safetensors")
        and "InputError: cannot get a/b" in output
        and "set inknet.backbone" in output
    )


def test_a_file_serves_instead_of_the_hub_and_a_wrong_one_is_named(tmp_path):
    weights, backbone = ResNet().state_dict(), ResNet()
    save_file(weights, tmp_path / "good.safetensors")
    load_backbone(backbone, str(tmp_path / "good.safetensors"))
    assert torch.equal(backbone.layer1[0].conv1.weight, weights["layer1.0.conv1.weight"])

    save_file({"conv1.weight": weights["conv1.weight"]}, tmp_path / "partial.safetensors")
    save_file(weights | {"bn1.bias": torch.zeros(3)}, tmp_path / "other.safetensors")
    (tmp_path / "text.safetensors").write_text("not weights")
    with pytest.raises(InputError, match="there is no file"):
        load_backbone(backbone, str(tmp_path / "missing.safetensors"))
    for name in ("partial", "other", "text"):
        with pytest.raises(InputError, match=f"{name}.safetensors does not hold"):
            load_backbone(backbone, str(tmp_path / f"{name}.safetensors"))


def test_its_recipe_and_profile_survive_settings_that_name_only_a_part_of_them():
    given = {"inknet": {"train": {"steps": 7}}, "train": {"seed": 3}, "preprocess": {"wide": {"height": 64}}}
    settings = Settings.model_validate(given)
    assert settings.train_config_of("inknet") == TrainConfig(steps=7, seed=3, **InknetConfig.train_defaults)
    assert settings.train_config_of("msn") == TrainConfig(seed=3)
    assert (settings.preprocess["wide"].height, settings.preprocess["wide"].width) == (64, 224)


def test_the_nearest_train_section_wins():
    shared = {"train": {"learning_rate": 1, "steps": 1}, "inknet": {"train": {"learning_rate": 2}}}
    own = {"train": {"learning_rate": 3}}
    datasets = {"a": {}, "b": own, "c": own | {"inknet": {"train": {"learning_rate": 4}}}}
    params = resolve(shared | {"datasets": datasets}, Path("params.yaml")).values()
    rates = [[settings.train_config_of(model).learning_rate for settings in params] for model in ("msn", "inknet")]
    assert rates == [[1, 3, 3], [2, 3, 4]] and {settings.train_config_of("inknet").steps for settings in params} == {1}


def test_a_new_writers_images_are_mirrored_alike():
    images = torch.zeros(40, 3, 32, 32, dtype=torch.uint8)
    images[..., 4:12, 4:12] = 255
    ink = augment(images, TrainConfig(new_writers=True), 1, np.random.default_rng(0))
    corners = F.adaptive_avg_pool2d(ink, 2).view(40, 3, 4).argmax(2)
    assert (corners == corners[:, :1]).all() and len(corners.unique()) == 4


def test_other_pens_are_thinner_or_broader():
    ink = torch.zeros(3, 1, 9, 9)
    ink[..., 3:6] = 1
    thinner, same, broader = with_other_pens(ink, torch.tensor([-1.0, 0, 1]).view(3, 1, 1, 1))[:, 0, 4].sum(1)
    assert (thinner, same, broader) == pytest.approx((3 - 2 / 3, 3, 4.2))


def test_each_reference_meets_only_so_many_strangers():
    images = pd.DataFrame({"writer": np.arange(4).repeat(3), "label": "genuine"}).eval("person = writer")
    settings = TrainConfig(genuine_per_writer=3, forged_per_writer=0, strangers_per_reference=2)
    batch = Batches([ImageSet(np.zeros((12, 1, 1), np.uint8), images)], settings, CPU).draw(np.random.default_rng(0))
    assert batch.references[batch.kinds == 2].bincount().tolist() == [2] * 12 and (batch.kinds == 0).sum() == 24


def test_ranking_compares_only_pairs_of_one_reference():
    def loss(*logits):
        return ranking_loss(torch.tensor(logits)[:, None], torch.tensor([0, 0, 1, 1]), torch.tensor([0, 1, 0, 1]), 0.2)

    assert loss(1.0, 0, 51, 50) == pytest.approx(F.softplus(torch.tensor(-1.0))) and loss(0.0, 1, 0, 1) > 1
