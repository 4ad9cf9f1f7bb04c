"""The papers' protocol, folds, several references, other datasets, and the shortcut check."""

import json
import shutil
from collections import Counter
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from mlflow import MlflowClient

from inkproof import Verifier
from inkproof.calibration.fitting import fused_trials
from inkproof.calibration.trials import score_writers
from inkproof.config import Profile, Promote, Split, Synthetic
from inkproof.data.prepared import PreparedDataset
from inkproof.data.splits import split_people
from inkproof.data.synthetic.writers import generate
from inkproof.evaluation.gates import shortcut
from inkproof.evaluation.protocol import encode_split
from inkproof.evaluation.shortcuts import cue_figures, stranger_eer
from inkproof.files import read_json, write_json
from inkproof.imaging.decode import decode
from inkproof.imaging.preprocess import preprocess
from inkproof.metrics import equal_error_rate
from tests.helpers import altered_model, encoded, set_params, shell, split_figures, write_files


@pytest.fixture(scope="module")
def data(studio):
    return PreparedDataset.load(studio / "data/processed/demo/standard", studio / "data/pairs/demo")


@pytest.fixture(scope="module")
def metrics(studio):
    return read_json(studio / "reports/demo/blur/metrics.json")


def test_the_papers_protocol_is_lax_says_so_and_registers_nothing(workspace, scans, inkproof, tmp_path):
    source = shutil.copytree(scans, tmp_path / "scans")
    shutil.copy(source / "writer-00000/genuine/00.jpg", source / "writer-00000/genuine/copy.jpg")
    inkproof("import", "own", source)
    set_params(workspace, {"protocol": "paper", "models": ["idn"], "idn.variant": "double_stream"})
    inkproof("plan")
    assert "registers nothing" in shell(workspace, "dvc", "repro")

    images, card = pd.read_csv("data/pairs/own/images.csv"), read_json(Path("models/own/idn/model.json"))
    assert len(images) == 73 and images.sha256.str[:16].isin(card["trained_on"]["images"]).equals(
        images.split != "test"
    )
    assert (card["preprocessing"]["profile"]["method"], card["choices"]) == ("paper", {"variant": "double_stream"})
    assert read_json(Path("reports/own/idn/training.json"))["best_step"] == 6
    figures = read_json(Path("reports/own/idn/metrics.json"))["test"]["skilled"]
    assert figures["far"] == pytest.approx(figures["frr"], abs=2 / figures["genuine_pairs"])
    assert "only for comparison" in Path("reports/own/idn/report.html").read_text()
    assert not MlflowClient(*[f"sqlite:///{workspace}/mlflow.db"] * 2).search_registered_models()
    first, second = sorted(scans.glob("writer-00001/genuine/*"))[:2]
    assert Verifier.load("models/own/idn").verify(first, second).decision == "review"

    set_params(workspace, {"protocol": "strict"})
    assert "train it again" in inkproof("evaluate", "own", "idn", status=2)


def test_the_papers_preprocessing_keeps_canvas_and_tone_and_drops_specks():
    page = np.full((155, 220), 230, np.uint8)
    page[20:24, 30:90], page[100:104, 30:90], page[140:142, 200:202] = 40, 90, 40
    expected = np.where(page < 230, 255 - page, 0)
    expected[140:] = 0
    np.testing.assert_array_equal(preprocess(encoded(page), Profile(method="paper")), expected)


def test_each_person_is_tested_in_exactly_one_fold():
    people = pd.DataFrame({"person": np.repeat(range(55), 2).astype(str), "label": "genuine", "arrival": 0})
    people["writer"] = people.person
    folds = [split_people(people, people, "CEDAR", Split(folds=5, fold=number + 1)) for number in range(5)]
    assert all(Counter(fold.values()) == {"train": 35, "validation": 9, "test": 11} for fold in folds)
    assert len({person for fold in folds for person, split in fold.items() if split == "test"}) == 55


def test_a_fold_beyond_the_folds_is_refused(workspace, inkproof):
    set_params(workspace, {"split.fold": 2})
    assert "fold 2" in inkproof("plan", status=2)


def test_several_references_are_scored_as_the_verifier_scores_them(verifier, data, studio, metrics):
    everyone = list(score_writers(encode_split(verifier.model.network, data, "test"), data.images_of("test")))
    trials, files = fused_trials(everyone, 3, verifier.model.card.calibration), data.images.path
    references = [studio / "data/raw/demo" / files[row] for row in everyone[0].queries["genuine"][:3]]
    query = studio / "data/raw/demo" / files[everyone[0].queries["skilled"][0]]
    assert trials.score[trials.kind == "skilled"].iloc[0] == pytest.approx(
        verifier.verify(query, references).score, abs=1e-4
    )
    eer = equal_error_rate(*(trials.score[trials.kind == kind].to_numpy() for kind in ("genuine", "skilled")))
    assert metrics["test"]["references_3"]["skilled"]["eer"] == pytest.approx(eer, abs=0.005)
    assert "references_5" in metrics["test"] and "references_10" not in metrics["test"]  # writers have six


def test_a_model_is_measured_on_another_dataset_through_its_own_preprocessing(
    workspace, studio, inkproof, model_folder, metrics
):
    """The same people under another name and profile, then under a split that tests its training people."""
    inkproof("import", "other", studio / "data/raw/demo")
    set_params(workspace, {"preprocess.standard.height": 40, "split.validation": 0.3})
    assert "dvc repro pairs@other" in inkproof("cross", "other", "--model", model_folder, status=2)
    inkproof("preprocess", "other", "standard"), inkproof("pairs", "other")
    found = json.loads(inkproof("cross", "other", "--model", model_folder, "--json"))
    assert found["threshold"] == metrics["threshold"]
    assert found["test"]["skilled"]["eer"] == pytest.approx(metrics["test"]["skilled"]["eer"], abs=0.01)

    set_params(workspace, {"split.seed": 1, "split.test": 0.4})
    inkproof("pairs", "other")
    tested = set(pd.read_csv("data/pairs/other/images.csv").query("split == 'test'").person)
    new = tested - set(pd.read_csv(studio / "data/pairs/demo/images.csv").query("split != 'test'").person)
    assert new != tested and inkproof("cross", "other", "--model", model_folder).startswith(f"{len(new)} test people")


def test_the_shortcut_check_is_quiet_on_demo(metrics):
    for split in ("validation", "test"):
        assert len(metrics[split]["cues"]) == 5 and not any(cue["leaks"] for cue in metrics[split]["cues"].values())
        assert metrics[split]["stranger_eer"] > 0.4


def test_it_finds_a_planted_cue_and_that_alone(data):
    tinted = data.statistics.assign(paper=data.statistics.paper + 100 * (data.images.label == "forged"))
    figures = cue_figures(replace(data, statistics=tinted), "validation", 100)
    assert [cue for cue in figures if figures[cue].leaks] == ["paper_tint"]
    assert cue_figures(replace(data, images=data.images[data.images.label == "genuine"]), "validation", 100) == {}


def test_a_model_that_ignores_the_reference_is_found_out(data):
    class QueryAlone:
        def score(self, pairs):
            references, queries = (data.images.loc[rows] for rows in pairs.T)
            assert (references.person.to_numpy() != queries.person.to_numpy()).all() and (
                references.label == "genuine"
            ).all()
            return (queries.label == "genuine").to_numpy(float)

    assert stranger_eer(QueryAlone(), data, "validation") == 0


@pytest.mark.parametrize(
    ("skilled", "random", "stranger", "cause"),
    [
        (0.29, 0.37, 0.4, None),
        (0.31, 0.05, 0.4, "skilled EER"),
        (0.094, 0.395, 0.4, "random EER"),
        (None, 0.4, None, "random EER"),
        (0.013, 0.12, 0.073, "how they were scanned"),
    ],
)
def test_the_limits_of_the_shortcut_check(skilled, random, stranger, cause):
    found = shortcut(split_figures(skilled, random, stranger), Promote())
    assert cause in found if cause else found is None


def test_a_model_that_reads_the_label_from_the_ink_is_not_promoted_nor_one_on_anothers_figures(
    workspace, inkproof, tmp_path
):
    generate(scans := tmp_path / "even", Synthetic(writers=30, genuine=4, forged=4))
    for path in scans.rglob("*.jpg"):
        page = decode(path.read_bytes())
        toned = np.where(page < np.median(page) - 50, 190 if "forged" in path.parts else 0, 255).astype(np.uint8)
        write_files(tmp_path / "scans", {path.relative_to(scans).with_suffix(".png"): encoded(toned)})
    inkproof("import", "own", tmp_path / "scans")
    gates = {"max_skilled_eer": 1, "max_random_eer": 1}
    set_params(workspace, {"preprocess.standard.even_tone": False, "train.steps": 60, "promote": gates})
    inkproof("preprocess", "own", "standard"), inkproof("pairs", "own")
    shell(workspace, "inkproof", "train", "own", "msn")
    assert "the model itself" in shell(workspace, "inkproof", "evaluate", "own", "msn")
    assert "not promoted: it tells forgeries without the reference" in shell(workspace, "inkproof", "register", "own")

    altered_model(Path("models/own/msn"), Path("models/own/msn"), 0.1)
    assert "is not the evaluation of" in inkproof("register", "own", status=2)


def test_of_two_models_the_better_is_registered_unless_it_takes_a_shortcut(studio, tmp_path):
    folder = shutil.copytree(studio, tmp_path / "copy", ignore=shutil.ignore_patterns("cache", "mlflow.db*", "mlruns"))
    set_params(folder, {"models": ["blur", "idn"], "train.steps": 1, "promote.min_stranger_eer": 0.2})
    for stage in ("train", "evaluate"):
        shell(folder, "inkproof", stage, "demo", "idn")
    registry = MlflowClient(*[f"sqlite:///{folder}/mlflow.db"] * 2)
    for idn_stranger_eer, expected in ((0.1, "blur"), (0.5, "idn")):
        metrics = read_json(path := folder / "reports/demo/idn/metrics.json")
        metrics["validation"] |= {"mean_eer": 0.01, "stranger_eer": idn_stranger_eer}
        write_json(path, metrics)
        shell(folder, "inkproof", "register", "demo")
        assert registry.get_model_version_by_alias("inkproof-demo", "challenger").tags["architecture"] == expected
