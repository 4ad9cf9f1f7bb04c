"""Joint training and fine-tuning, through real DVC and MLflow. `lender` has eight of `own`'s people too."""

import re
import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import torch
from mlflow import MlflowClient
from PIL import Image
from safetensors.torch import load_file

from inkproof.bundle import lineage
from inkproof.bundle.card import read_card
from inkproof.config import Synthetic, TrainConfig
from inkproof.data.manifest import read_manifest
from inkproof.data.prepared import ImageSet, PreparedDataset
from inkproof.data.synthetic.writers import generate
from inkproof.evaluation.transfer import read_split
from inkproof.files import write_json
from inkproof.pipeline.table import Job
from inkproof.pipeline.warm_start import pinned_for
from inkproof.settings import Settings
from inkproof.training.batches import Batches
from tests.helpers import set_params, shell

PARENT = "models:/base@stable"


def repro(folder, *targets):
    shell(folder, "inkproof", "plan")
    return set(re.findall(r"Running stage '([\w@-]+)", shell(folder, "dvc", "repro", *targets))) - {"plan"}


def prepared(folder, dataset):
    return PreparedDataset.load(folder / f"data/processed/{dataset}/standard", folder / f"data/pairs/{dataset}")


@pytest.fixture(scope="module")
def joint(tmp_path_factory, empty_workspace, scans):
    root = tmp_path_factory.mktemp("joint")
    folder = shutil.copytree(empty_workspace, root / "workspace")
    generate(root / "lender", Synthetic(writers=16, genuine=4, forged=2, seed=1))
    for name in ("manifest.csv", "dataset.json"):
        (root / "lender" / name).unlink()
    for path in scans.glob("writer-0000[0-7]/*/*"):  # under other names, and in another format
        copy = root / "lender" / f"twin-{path.relative_to(scans).with_suffix('.png')}"
        copy.parent.mkdir(parents=True, exist_ok=True)
        Image.open(path).save(copy)
    shell(folder, "inkproof", "import", "own", scans)
    shell(folder, "inkproof", "import", "lender", root / "lender")
    set_params(folder, {"models": ["inknet"], "datasets.own.train.also_on": ["own", "lender"]})
    ran = repro(folder, "register@own")
    assert {"borrow@own-inknet-lender", "train@own-inknet"} <= ran and "train@lender-inknet" not in ran
    registry = MlflowClient(*[f"sqlite:///{folder}/mlflow.db"] * 2)
    registry.create_registered_model("base")
    registry.create_model_version("base", registry.get_model_version("inkproof-own", "1").source)
    registry.set_registered_model_alias("base", "stable", "1")
    return folder


@pytest.fixture
def copy(joint, tmp_path, monkeypatch):
    """With the original's registry."""
    monkeypatch.setenv("MLFLOW_TRACKING_URI", f"sqlite:///{joint}/mlflow.db")
    monkeypatch.chdir(shutil.copytree(joint, tmp_path / "copy"))
    return Path.cwd()


def test_only_the_lenders_training_people_who_are_strangers_here_are_learnt(joint):
    images, learnt = prepared(joint, "lender").images, read_card(joint / "models/own/inknet").trained_on.images
    is_training, is_twin = images.split == "train", images.person.str.startswith("twin")
    assert (is_training & is_twin).any() and (is_training & ~is_twin).any()
    assert images.sha256.str[:16].isin(learnt).equals(is_training & ~is_twin)
    extra_set = ImageSet.load(joint / "data/processed/_borrowed/own/inknet/lender")
    np.testing.assert_array_equal(
        extra_set.pixels, prepared(joint, "lender").pixels[images.index[is_training & ~is_twin]]
    )


def test_a_parent_that_has_met_held_out_people_is_refused(copy):
    set_params(copy, {"datasets.lender.inknet.start_from": PARENT})
    assert lineage.seen_before(read_card(copy / "models/own/inknet").trained_on, prepared(copy, "lender"))
    assert "an ancestor has met" in shell(copy, "inkproof", "train", "lender", "inknet", status=2)
    assert not (copy / "models/lender").exists()


def test_a_child_starts_from_its_parents_weights_and_inherits_whom_it_met(copy):
    parent, weights = read_card(copy / "models/own/inknet"), load_file(copy / "models/own/inknet/weights.safetensors")
    frozen = {"learning_rate": 0, "muon_learning_rate": 0, "seed": 5, "also_on": []}
    set_params(copy, {"datasets.own.inknet": {"start_from": PARENT, "train": frozen}})
    assert repro(copy, "train@own-inknet") == {"train@own-inknet"}

    child = read_card(copy / "models/own/inknet").trained_on
    assert torch.equal(load_file(copy / "models/own/inknet/weights.safetensors")["fine.weight"], weights["fine.weight"])
    assert child.images == parent.trained_on.images and not list(copy.glob("data/processed/_borrowed/*/*/*"))
    assert '"models:/base/1"' in (copy / ".inkproof/plan/train@own-inknet.json").read_text()


def test_a_training_keeps_to_the_planned_version_when_its_alias_moves(workspace, monkeypatch):
    job, settings = Job("train", "a", "msn"), Settings(msn={"start_from": PARENT})
    write_json(Path(f".inkproof/plan/{job}.json"), {"settings": {"msn": {"start_from": "models:/base/7"}}})
    monkeypatch.setenv("DVC_STAGE", str(job))
    assert pinned_for(job, settings).msn.start_from == "models:/base/7"


def test_another_dataset_is_tested_without_people_who_were_met_in_another_file_format(joint):
    card, own, images = read_card(joint / "models/own/inknet"), prepared(joint, "own"), prepared(joint, "lender").images
    twins = images[images.person.str.startswith("twin")].assign(split="test")
    expected = {f"twin-{person}" for person in own.images.person[own.images.split != "test"]} & set(twins.person)
    raw = joint / "data/raw/lender"
    met = lineage.people_met(card, "test", read_manifest(raw), read_split(raw, twins, card.preprocessing))
    assert met & set(twins.person) == expected != set()


def test_a_kept_duplicate_on_two_sides_does_not_make_a_model_a_stranger_to_its_own_split(data):
    images = data.images.copy()
    images.loc[images.index[-1], "sha256"] = images.sha256.iloc[0]
    doubled = PreparedDataset(data.pixels, images, data.pairs)
    assert lineage.seen_before(lineage.record(doubled, True, None), doubled) == 0


def test_people_that_a_model_was_validated_on_cannot_test_it(joint):
    data, record = prepared(joint, "own"), read_card(joint / "models/own/inknet").trained_on
    swapped = data.images.assign(split=data.images.split.replace({"validation": "test", "test": "validation"}))
    assert lineage.seen_before(record, data) == 0
    validation_people = data.images_of("validation").person.nunique()
    assert lineage.seen_before(record, PreparedDataset(data.pixels, swapped, data.pairs)) == validation_people


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        ({"models": ["msn"], "msn.start_from": PARENT}, "which is another network: inknet"),
        ({"inknet.start_from": "models:/base@nobody"}, "models:/base@nobody"),
    ],
)
def test_a_parent_that_cannot_be_used_is_named(copy, changes, cause):
    set_params(copy, changes | {"datasets.own.train.also_on": []})
    assert cause in shell(copy, "inkproof", "train", "own", changes.get("models", ["inknet"])[0], status=2)


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        ({"train.also_on": ["c"]}, "'c' in `also_on`, which is not under `datasets`"),
        ({"train.also_on": ["b"], "datasets.b.preprocess.standard.height": 64}, "the same settings"),
        ({"msn.start_from": "models:/inkproof-b@champion"}, "msn on b starts from models:/inkproof-b@champion"),
        ({"msn.start_from": "runs:/1/model"}, "msn.start_from: Value error, write models:/NAME/VERSION"),
        ({"msn.start_from": "models/a/msn"}, "which `dvc repro` may replace"),
    ],
)
def test_bad_settings_are_named(workspace, inkproof, changes, cause):
    set_params(workspace, {"datasets": {"a": {}, "b": {}}} | changes)
    assert cause in inkproof("plan", status=2)


def test_each_dataset_is_drawn_equally_often_and_namesakes_are_strangers():
    def part(writers, shade):
        images = pd.DataFrame({"writer": np.arange(writers).repeat(2), "label": "genuine"}).eval("person = writer")
        return ImageSet(np.full((len(images), 1, 1), shade, np.uint8), images)

    settings, rng = TrainConfig(writers_per_batch=2, forged_per_writer=0), np.random.default_rng(0)
    batches = Batches([part(100, 0), part(1000, 1)], settings, torch.device("cpu"))
    assert np.mean([batches.draw(rng).images.numpy() for _ in range(300)]) == pytest.approx(0.5, abs=0.06)
    namesakes = Batches([part(1, 0), part(1, 1)], settings, torch.device("cpu")).draw(rng)
    assert namesakes.kinds.bincount().tolist() == [4, 0, 8]
