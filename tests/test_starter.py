"""Verdicts before any training: the starter, its portable thresholds, `calibrate` and `backtest`."""

import json
import shutil
from dataclasses import replace

import pytest
import torch
from safetensors.torch import load_file, save_file

from inkproof import Verifier
from inkproof.bundle.card import Preprocessing
from inkproof.bundle.saved import SavedModel
from inkproof.bundle.starter import STATISTICS
from inkproof.calibration.portable import portable_for, tables
from inkproof.cli import main
from inkproof.config import Profile, Synthetic
from inkproof.data.synthetic.writers import generate
from inkproof.models.pretrained import BACKBONE, download
from tests.helpers import ROOT, set_params, shell

pytestmark = pytest.mark.usefixtures("hub")
SAMPLES = ROOT / "docs/samples"


@pytest.fixture(scope="module")
def starter():
    return Verifier.load()


@pytest.fixture(scope="module")
def labelled(tmp_path_factory):
    """Two folders of eight writers each."""
    folder = tmp_path_factory.mktemp("labelled")
    generate(folder / "all", Synthetic(writers=16, genuine=6, forged=3, seed=5))
    for number, writer in enumerate(sorted((folder / "all").glob("writer-*"))):
        shutil.copytree(writer, folder / "ab"[number % 2] / writer.name)
    return folder


@pytest.fixture(scope="module")
def calibrated(labelled):
    assert main(["calibrate", str(labelled / "a"), "--out", str(labelled / "model")]) == 0
    return labelled / "model"


def genuine(labelled, number):
    return sorted(labelled.glob(f"all/writer-{number:05}/genuine/*"))


def test_the_readmes_first_verdict(inkproof):
    printed = inkproof("verify", "--reference", SAMPLES / "specimens.png", SAMPLES / "cheque.png")
    assert printed.startswith("genuine: the score reaches the portable threshold")
    assert printed.splitlines()[0] in (ROOT / "README.md").read_text()


def test_portable_thresholds_decide_and_claim_no_rate(starter, labelled):
    verdicts = [starter.verify(genuine(labelled, other)[5], genuine(labelled, 0)[:5]) for other in range(1, 5)]
    assert {(each.decision, each.calibration, each.rates, each.probability) for each in verdicts} == {
        ("forged", "portable", None, None)
    }
    assert not any("%" in each.reason for each in verdicts)


def test_references_of_five_people_let_no_sixth_pass(starter, labelled):
    references = [genuine(labelled, number)[0] for number in range(5)]
    verdicts = [starter.verify(genuine(labelled, number)[0], references) for number in range(5, 10)]
    assert {each.code for each in verdicts} == {"references_disagree"}


def test_a_shift_of_every_score_changes_no_portable_verdict(starter, labelled, tmp_path):
    starter.model.save(tmp_path)
    shifted = Verifier.load(tmp_path)
    shifted.model.network.even_odds.data += 0.1
    for count in (1, 4):
        for number in (0, 1, 2):
            query, references = genuine(labelled, number)[5], genuine(labelled, 0)[:count]
            assert shifted.verify(query, references).code == starter.verify(query, references).code


def test_only_models_like_the_measured_ones_get_portable_thresholds(starter):
    def with_card(**changes):
        return portable_for(replace(starter.model, card=starter.model.card.model_copy(update=changes)))

    assert with_card().pass_shares == tables().starter.pass_shares
    assert with_card(weights_sha256="trained").pass_shares == tables().trained.pass_shares
    assert with_card(trained_on=starter.model.card.trained_on.model_copy(update={"synthetic": True})) is None
    assert with_card(preprocessing=Preprocessing(profile=Profile(height=48, width=112))) is None
    other = Verifier.load().model
    other.network.backbone.conv1.weight.data *= 1.01
    assert portable_for(other) is None


def test_the_package_holds_none_of_the_backbones_weights():
    shipped, theirs = load_file(STATISTICS), load_file(download(BACKBONE))
    backbone = {name.removeprefix("backbone."): each for name, each in shipped.items() if name.startswith("backbone.")}
    assert backbone and all("running_" in name or "num_batches" in name for name in backbone)
    assert not any(torch.equal(each, theirs[name]) for name, each in backbone.items() if each.ndim)


def test_without_the_hub_it_says_how_to_supply_the_backbone_and_checks_it(tmp_path):
    command = ["inkproof", "enrol", SAMPLES / "specimens.png", "--out", "signer"]
    offline = {"HF_HUB_OFFLINE": "1", "HF_HUB_CACHE": str(tmp_path)}
    assert "set the environment variable INKPROOF_BACKBONE" in shell(tmp_path, *command, status=2, **offline)
    save_file(
        {name: each.flip(0) if each.ndim else each for name, each in load_file(download(BACKBONE)).items()},
        tmp_path / "other",
    )
    assert f"must be {BACKBONE}" in shell(tmp_path, *command, status=2, INKPROOF_BACKBONE="other", **offline)
    assert "5 distinct" in shell(tmp_path, *command, INKPROOF_BACKBONE=str(download(BACKBONE)), **offline)


def test_a_calibrated_model_uses_its_own_thresholds_and_keeps_its_weights(starter, calibrated, labelled):
    verifier = Verifier.load(calibrated)
    assert verifier.model.card.weights_sha256 == starter.model.card.weights_sha256
    *references, query = genuine(labelled, 0)
    verdict = verifier.verify(query, references)
    # Its 24 forgeries are too few to measure a rate on.
    assert verdict.calibration == "own" and verdict.rates == {"far": None, "frr": 3 / 48}
    assert "writer-" not in (calibrated / "model.json").read_text()


def test_calibrate_overwrites_nothing_and_says_how_much_it_needs(calibrated, labelled, inkproof, tmp_path):
    assert "exists" in inkproof("calibrate", labelled / "b", "--out", calibrated, status=2)
    for writer in sorted((labelled / "a").iterdir())[:3]:
        shutil.copytree(writer, tmp_path / "few" / writer.name)
    printed = inkproof("calibrate", tmp_path / "few", "--out", tmp_path / "model", status=2)
    assert "needs 6 people" in printed and "3 people with 18" in printed and not (tmp_path / "model").exists()


def test_a_backtest_counts_the_verifiers_verdicts_on_people_it_has_not_met(calibrated, labelled, capsys):
    assert main(["backtest", "--model", str(calibrated), str(labelled / "all"), "--references=5", "--json"]) == 0
    [result] = json.loads(capsys.readouterr().out)["results"]
    assert (result["references"], result["people"]) == (5, 8)
    with Verifier.load(calibrated).caching() as verifier:
        verdicts = [
            verifier.verify(own[at], own[:at] + own[at + 1 :])
            for own in (genuine(labelled, number) for number in range(1, 16, 2))
            for at in range(6)
        ]
    own = result["queries"]["genuine"]
    passed = sum(each.score >= each.thresholds["genuine"] and not each.disagreeing for each in verdicts)
    assert own["trials"] == 48 and own["passed"]["count"] == passed > 10
    assert own["passed"]["low"] < own["passed"]["share"] < own["passed"]["high"]
    strangers = result["queries"]["random"]["passed"]
    assert strangers["count"] == 0 < strangers["high"]


def test_a_backtest_refuses_what_would_not_be_honest(calibrated, labelled, inkproof):
    assert "calibrated on all of its people" in inkproof("backtest", "--model", calibrated, labelled / "a", status=2)
    assert "with 10 different genuine" in inkproof("backtest", labelled / "a", "--references", 9, status=2)


def test_a_workspace_starts_from_a_folder_and_may_only_calibrate(workspace, calibrated, labelled, inkproof):
    inkproof("import", "own", labelled / "b")
    settings = {"profile": "wide", "start_from": str(calibrated)}
    set_params(workspace, {"models": ["inknet"], "inknet": settings, "train.steps": 0})
    shell(workspace, "inkproof", "plan")
    shell(workspace, "dvc", "repro")
    parent, child = (
        SavedModel.load(each, torch.device("cpu")) for each in (calibrated, workspace / "models/own/inknet")
    )
    assert child.card.weights_sha256 == parent.card.weights_sha256 and child.card.calibration != parent.card.calibration
    assert "champion" in shell(workspace, "inkproof", "models")
