"""Thresholds, fusion and the three outcomes."""

import json
from dataclasses import replace

import cv2
import numpy as np
import pytest

from inkproof.bundle.card import Bound, Domain, Fusion, Level
from inkproof.calibration.decision import RATES, DecisionRules, OperatingPoint
from inkproof.calibration.familiarity import distance_limits, distances, fit_domain
from inkproof.calibration.fitting import calibrate
from inkproof.calibration.reference_sets import ReferenceSets
from inkproof.calibration.trials import score_writers
from inkproof.data.prepared import PreparedDataset
from inkproof.evaluation.backtest import verdict_figures
from inkproof.evaluation.protocol import encode_split
from inkproof.metrics import upper_bounds
from inkproof.scores import sigmoid


def reference_set(logits):
    """One set of references, from their table of logits."""
    return ReferenceSets.of(
        np.ones((1, len(logits)), bool), sigmoid(np.array(logits, float)), np.zeros((len(logits), 1))
    )


@pytest.fixture(scope="module")
def data(studio):
    return PreparedDataset.load(studio / "data/processed/demo/standard", studio / "data/pairs/demo")


def operating_point(images=1000, spread_weight=0, **thresholds):
    bounds = {kind: Bound(thresholds=[value] * len(RATES), images=images) for kind, value in thresholds.items()}
    fusion = Fusion(weight=0, typical=0, low=0, high=0, spread_weight=spread_weight)
    level = Level(references=1, fusion=fusion, outlier=0, bounds=bounds, log_odds=(1, 0))
    return OperatingPoint.of(RATES, level, 0.01, 0.01)


@pytest.mark.parametrize(
    ("thresholds", "expected"),
    [
        ({"genuine": 0.3, "skilled": 0.7, "random": 0.5}, ["forged", "review", "review", "genuine"]),
        ({"genuine": 0.3, "skilled": 0.5, "random": 0.7}, ["forged", "review", "review", "genuine"]),
        ({"genuine": 0.7, "skilled": 0.5, "random": 0.3}, ["forged", "forged", "forged", "genuine"]),
    ],
)
def test_the_strictest_threshold_decides(thresholds, expected):
    assert operating_point(**thresholds).outcomes(reference_set([[0]]), np.array([[0.2, 0.4, 0.6, 0.7]])).tolist() == [
        expected
    ]


def test_a_rate_is_claimed_only_if_there_were_images_enough():
    few, many = (operating_point(images, genuine=0.3, skilled=0.5, random=0.5) for images in (60, 300))
    assert (few.far, few.frr) == (0.05, 0.05) and "FAR below 5 % or FRR below 5 %" in few.caveats[0]
    assert (many.far, many.frr, many.caveats) == (0.01, 0.01, [])


def test_no_false_accept_rate_is_claimed_without_real_forgeries():
    for stand_in in ("imitated", "estimated"):
        unmeasured = operating_point(genuine=0.3, random=0.5, skilled=0.5, **{stand_in: 0.6})
        assert (unmeasured.far, unmeasured.frr) == (None, 0.01) and "not measured" in unmeasured.caveats[0]


def test_references_that_agree_unevenly_widen_the_band_of_review():
    rules = operating_point(spread_weight=1, genuine=sigmoid(-1), skilled=sigmoid(1), random=0)
    even, uneven = reference_set(np.full((3, 3), 4)), reference_set([[0, 7, 4], [7, 0, 1], [4, 1, 0]])
    assert np.ravel(rules.thresholds(even)) == pytest.approx(sigmoid(np.array([1, -1])))
    assert np.ravel(rules.thresholds(uneven)) == pytest.approx(sigmoid(np.array([1, -1]) * (1 + 6**0.5)))


def test_a_signer_on_the_fringe_must_reach_a_portable_threshold_too():
    own = operating_point(genuine=0.1, skilled=0.5, random=0.5)
    own = replace(own, level=own.level.model_copy(update={"typical_distance": 1}), domain=Domain(mean=[0], axes=[[0]]))
    guarded, scores = (
        replace(own, on_fringe=operating_point(genuine=0.1, skilled=0.7, random=0.5)),
        np.array([[0.05, 0.6, 0.8]]),
    )
    typical, unusual = (replace(reference_set([[0]]), styles=np.array([[style]])) for style in (0.9, 1.1))
    assert guarded.outcomes(typical, scores).tolist() == [["forged", "genuine", "genuine"]]
    assert guarded.outcomes(unusual, scores).tolist() == [["forged", "review", "genuine"]]
    assert own.outcomes(unusual, scores).tolist() == [["forged", "review", "review"]]


def test_new_people_of_the_same_source_are_familiar_and_others_are_not():
    rng, scales = np.random.default_rng(0), np.geomspace(1, 0.02, 64)

    def people(count, shift=0.0):
        return list((rng.normal(0, 1, (count, 1, 64)) + rng.normal(0, 0.5, (count, 8, 64))) * scales + shift)

    known = people(60)
    domain, [(_, limit)] = fit_domain(np.concatenate(known)), distance_limits(known, [5])
    same, other = (distances(domain, np.mean(np.array(people(500, shift))[:, :5], 1)) for shift in (0, 0.2))
    assert 0.9 < np.mean(same <= limit) < 0.995 and np.mean(other <= limit) < 0.02


def test_resampling_writers_keeps_the_rate_on_new_writers_more_often_than_pooling_pairs():
    rng, kept = np.random.default_rng(0), []
    everyone = rng.normal(0, 2**0.5, 200_000)
    for _ in range(60):
        scores = rng.normal(0, 1, (30, 1)) + rng.normal(0, 1, (30, 100))  # a writer's pairs move together
        [bound] = upper_bounds(scores.ravel(), np.arange(30).repeat(100), [0.01])
        assert (scores >= bound).mean() <= 0.01
        kept.append([(everyone >= threshold).mean() <= 0.01 for threshold in (bound, np.quantile(scores, 0.99))])
    resampled, pooled = np.mean(kept, axis=0)
    assert resampled >= pooled + 0.15


def test_tied_scores_cannot_slip_past_a_threshold():
    assert upper_bounds(np.full(50, 0.5), np.arange(50), [0.01, 0.5]) == [np.nextafter(0.5, 1)] * 2


def test_a_steady_signer_is_held_to_more_but_wild_references_buy_no_leniency():
    def fused(agreement):
        fusion = Fusion(weight=0.5, typical=2, low=0, high=5)
        return reference_set(np.full((3, 3), agreement)).fuse(sigmoid(np.array([[1.0], [2], [3]])), fusion).item()

    assert [fused(each) for each in (4, 2, 0, -9)] == pytest.approx(sigmoid(np.array([1.0, 2, 3, 3])))


def test_the_card_keeps_its_promise_on_validation_writers_for_each_number_of_references(studio, verifier):
    figures = json.loads((studio / "reports/demo/blur/metrics.json").read_text())["validation"]["verdicts"]
    assert list(figures) == ["references_1", "references_3", "references_5"]
    for shares in figures.values():
        assert max(shares["skilled"]["genuine"], shares["random"]["genuine"], shares["genuine"]["forged"]) <= 0.01
        assert shares["random"]["forged"] > 0.93
    assert figures["references_1"]["genuine"]["genuine"] == pytest.approx(0.43, abs=0.03)
    levels = verifier.model.card.calibration.levels
    assert [level.references for level in levels] == [1, 2, 3, 4, 5]
    assert len({level.bounds["skilled"].thresholds[20] for level in levels}) == 5
    assert all(level.log_odds[0] > 0 and "imitated" not in level.bounds for level in levels)


def test_the_report_counts_what_the_verifier_decides(studio, verifier, data):
    test = data.images_of("test")
    writer_trials = next(score_writers(encode_split(verifier.model.network, data, "test"), test))
    own, forged = (
        [studio / "data/raw/demo" / path for path in test.path[writer_trials.queries[k]]]
        for k in ("genuine", "skilled")
    )
    decisions = [verifier.verify(query, (own * 2)[at : at + 3]).decision for at in range(len(own)) for query in forged]
    shares = verdict_figures([writer_trials], verifier.rules)["references_3"]["skilled"]
    assert shares.model_dump(exclude={"intervals"}) == {
        name: decisions.count(name) / 30 for name in ("genuine", "review", "forged")
    } | {"trials": 30}


def test_test_writers_do_not_touch_the_calibration(verifier, data):
    blanked = np.array(data.pixels)
    blanked[data.images_of("test").index] = 0
    assert calibrate(verifier.model.network, replace(data, pixels=blanked)) == calibrate(verifier.model.network, data)


@pytest.mark.parametrize("forgeries_kept", [0, 2])
def test_without_forgeries_to_calibrate_on_skilled_forgers_still_do_not_pass(verifier, data, forgeries_kept):
    validation, network = data.images_of("validation"), verifier.model.network
    withheld = validation.index[validation.label == "forged"][forgeries_kept:]
    calibration = calibrate(network, replace(data, images=data.images.drop(withheld)))
    everyone = list(score_writers(encode_split(network, data, "test"), data.images_of("test")))
    rules = DecisionRules(calibration, None)
    assert rules.operating_point(1, is_familiar=True).far is None
    safe = verdict_figures(everyone, rules)["references_1"]["skilled"].genuine
    for level in calibration.levels:
        level.bounds = {kind: level.bounds[kind] for kind in ("genuine", "random")}
    assert safe <= 0.02 and verdict_figures(everyone, rules)["references_1"]["skilled"].genuine > safe + 0.03


def test_a_model_without_portable_thresholds_sends_other_handwriting_to_review(verifier):
    def blocks(seed):
        page, rng = np.full((200, 500), 255, np.uint8), np.random.default_rng(seed)
        for x in range(40, 440, 50):
            corners = np.array([(x, 50), (x + 38, 50), (x + 19, 60), (x + 19, 150), (x, 120), (x + 36, 100)])
            cv2.polylines(page, [corners + rng.integers(-9, 9, corners.shape)], False, 0, 7, cv2.LINE_AA)
        return page

    verdict = replace(verifier, max_far=0.5).verify(blocks(0), [blocks(seed) for seed in (1, 2, 3)])
    assert (verdict.decision, verdict.code, verdict.calibration) == ("review", "unfamiliar", "none")
    assert (verdict.rates, verdict.thresholds) == (None, None) and "inkproof calibrate" in verdict.reason
    assert "trained on synthetic signatures" in verdict.reason
