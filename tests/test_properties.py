"""What must hold for any input, tried on seeded random ones."""

import cv2
import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import confusion_matrix, roc_auc_score, roc_curve

from inkproof import cores, metrics
from inkproof.config import Audit, Profile, Split
from inkproof.data import arrays, audit
from inkproof.data.manifest import Entry
from inkproof.data.pairs import make_pairs
from inkproof.data.splits import split_people
from inkproof.data.synthetic.handwriting import Hand, scan
from inkproof.imaging.preprocess import preprocess
from inkproof.imaging.strokes import components
from inkproof.models import inference
from tests.helpers import encoded


@pytest.fixture(params=range(20))
def rng(request):
    return np.random.default_rng(request.param)


def test_rates_equal_scikit_learns_with_any_sizes_ties_and_overlap(rng):
    decimals = rng.choice([0, 1, 8])
    genuine, forged = (rng.normal(mean, 1, rng.integers(1, 300)).round(decimals) for mean in (rng.uniform(-1, 5), 0))
    scores = np.concatenate([genuine, forged])
    labels, threshold = np.arange(len(scores)) < len(genuine), rng.choice(scores)
    far, true_accepts, _ = roc_curve(labels, scores, drop_intermediate=False)
    (_, accepted), (rejected, _) = confusion_matrix(labels, scores >= threshold)

    rates = metrics.rates(genuine, forged, threshold)
    assert rates["auc"] == pytest.approx(roc_auc_score(labels, scores))
    assert rates["eer"] == pytest.approx(np.interp(0, far - (1 - true_accepts), far))
    assert (rates["false_accepts"], rates["false_rejects"]) == (accepted, rejected)
    assert rates == pytest.approx(metrics.rates(*map(np.exp, (rng.permutation(genuine), forged, threshold))))
    balanced = metrics.rates(genuine, forged, metrics.equal_error_threshold(genuine, forged))
    assert balanced["far"] <= balanced["frr"]


def test_no_person_writer_or_image_is_on_two_sides(rng):
    """People sign under several names, arrive in several imports, and some images are filed twice."""
    writers = rng.integers(40, 120)
    people = rng.integers(writers, size=writers)
    rows = [
        Entry.of(f"{writer}/{n}", str(writer), rng.choice(["genuine", "forged"], p=[0.7, 0.3]), str(people[writer]))
        for writer in range(writers)
        for n in range(rng.integers(1, 10))
    ]
    manifest = pd.DataFrame(rows).assign(arrival=rng.integers(3, size=len(rows)))
    outcomes = pd.DataFrame({"pixels": rng.integers(8 * len(rows), size=len(rows)), "cause": ""})
    usable = manifest[audit.judge(manifest, outcomes, Audit(), "own").cause == ""].assign(pixels=outcomes.pixels)
    settings = Split(seed=rng.integers(99), folds=rng.choice([None, 3]), test=rng.uniform(0.1, 0.4))
    images = usable.assign(split=usable.person.map(split_people(manifest, usable, "own", settings)))

    assert len(usable) < len(manifest) and images.split.nunique(dropna=False) == 3
    for unit in ("person", "writer", "pixels"):
        assert images.groupby(unit).split.nunique().max() == 1
    pairs = make_pairs(images[images.split == "test"], rng.integers(1, 30), settings.seed)
    reference, query = (images.loc[pairs[side]].reset_index() for side in ("reference", "query"))
    assert {*reference.split, *query.split} == {"test"} and (reference.pixels != query.pixels).all()
    assert ((reference.person != query.person) == (pairs.kind == "random")).all()


def test_margins_polarity_shade_and_format_do_not_change_the_input(rng):
    is_ink = np.pad(scan(Hand.invent(rng), rng) < 170, 20)
    expected = preprocess(encoded(np.where(is_ink, 0, 255).astype(np.uint8)), Profile())
    page = np.where(np.pad(is_ink, rng.integers(150, size=(2, 2))), *rng.permutation([0, 255])).astype(np.uint8)
    np.testing.assert_array_equal(preprocess(encoded(page, rng.choice(["PNG", "TIFF", "BMP"])), Profile()), expected)
    # Not exactly: a fine pen is enlarged, and the edges of pure black clip there.
    shaded = np.where(is_ink, rng.integers(110), rng.integers(190, 256)).astype(np.uint8)
    assert np.corrcoef(preprocess(encoded(shaded), Profile()).ravel(), expected.ravel())[0, 1] > 0.98


def test_resolution_and_skew_change_the_input_far_less_than_another_hand(rng):
    page, other = (cv2.copyMakeBorder(scan(Hand.invent(rng), rng), *[40] * 4, cv2.BORDER_REPLICATE) for _ in range(2))
    zoom = rng.uniform(1, 2.5)
    turn = cv2.getRotationMatrix2D((300, 140), rng.uniform(-4, 4), 1) * zoom
    changed = cv2.warpAffine(page, turn, (int(600 * zoom), int(280 * zoom)), borderMode=cv2.BORDER_REPLICATE)
    inputs = [preprocess(encoded(each), Profile(height=32, width=48)).ravel() for each in (page, changed, other)]
    _, same, different = np.corrcoef(inputs)[0]
    assert same > 0.8 and different < 0.5


def test_components_equal_opencvs(rng):
    mask = (rng.random(rng.integers(1, 80, 2)) < rng.choice([0, 0.05, 0.4, 1])).astype(np.uint8)
    _, expected_labels, expected, _ = cv2.connectedComponentsWithStats(mask)
    labels, boxes = components(mask)
    assert np.array_equal(labels, expected_labels) and np.array_equal(boxes[1:], expected[1:])


def test_scores_are_the_same_from_features_on_disk_a_few_at_a_time(msn, data, monkeypatch):
    pairs = np.random.default_rng(0).integers(40, size=(100, 2))
    expected = inference.score_pairs(msn, data.pixels, pairs)
    monkeypatch.setattr(arrays, "BYTES_IN_MEMORY", 0)
    monkeypatch.setattr(inference, "BYTES_AT_ONCE", 15_000)
    features = inference.EncodedImages.of(msn, data.pixels, pairs)
    assert isinstance(features.features, np.memmap)
    np.testing.assert_allclose(features.score(pairs), expected, atol=1e-6)


@pytest.mark.parametrize("count", [0, 1, cores.TASKS_AHEAD + 1, cores.WORTH_PROCESSES + 30])
def test_work_on_all_cores_keeps_its_order(count):
    assert list(cores.on_all_cores(str, range(count), "")) == list(map(str, range(count)))
