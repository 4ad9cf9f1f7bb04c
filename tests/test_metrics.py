import numpy as np
import pandas as pd
import pytest

from inkproof import metrics
from inkproof.evaluation.protocol import choose_threshold, figures


def test_rates_at_a_threshold():
    rates = metrics.rates(np.array([0.9, 0.5, 0.4, 0.8]), np.array([0.5, 0.1]), 0.5)
    assert [rates[name] for name in ("far", "frr", "aer", "acc")] == pytest.approx([1 / 2, 1 / 4, 3 / 8, 4 / 6])
    assert (rates["false_accepts"], rates["false_rejects"]) == (1, 1)


def test_extremes():
    high, low, flat = np.array([0.8, 0.9]), np.array([0.1, 0.2]), np.ones(3)
    assert [metrics.equal_error_rate(*sides) for sides in ((high, low), (low, high), (flat, flat))] == [0, 1, 0.5]
    assert metrics.equal_error_threshold(high, low) == pytest.approx(0.5)
    assert metrics.equal_error_threshold(flat, flat) > 1  # a model that cannot tell accepts nothing


def test_intervals_resample_people_not_pairs():
    """Two of ten people are always rejected: the FRR of a resample is binomial(10, 0.2) / 10."""
    people, is_genuine = np.repeat(np.arange(10), 200), np.arange(2000) % 2 == 0
    scores = np.where(is_genuine, np.where(people < 2, 0.3, 0.9), 0.1)
    bounds = metrics.intervals(metrics.resampled_rates(scores, is_genuine, people, 0.5, 5000))
    assert (bounds["frr_low"], bounds["frr_high"], bounds["far_high"]) == (0, 0.5, 0)


def test_intervals_of_identical_people_close_on_the_exact_figures():
    rng = np.random.default_rng(0)
    genuine, forged = rng.normal(2, 1, 2000), rng.normal(0, 1, 2000)
    scores, is_genuine = np.tile(np.concatenate([genuine, forged]), 3), np.tile(np.arange(4000) < 2000, 3)
    exact = metrics.rates(genuine, forged, 0.7)
    samples = metrics.resampled_rates(scores, is_genuine, np.repeat([0, 1, 2], 4000), 0.7, 100)
    for name, bound in metrics.intervals(samples).items():
        assert bound == pytest.approx(exact[name.split("_")[0]], abs=1e-3)


def scored(**scores):
    rows = [(kind, score, n % 2) for kind, values in scores.items() for n, score in enumerate(values)]
    return pd.DataFrame(rows, columns=["kind", "score", "person"])


def test_the_harder_kind_of_forgery_sets_the_threshold():
    assert choose_threshold(scored(genuine=[0.8, 0.9], skilled=[0.1, 0.6], random=[0.1, 0.2])) == pytest.approx(0.7)
    assert choose_threshold(scored(genuine=[0.8, 0.9], skilled=[0.1, 0.2], random=[0.1, 0.6])) == pytest.approx(0.7)


def test_forgeries_of_one_person_only():
    result = figures(scored(genuine=[0.8, 0.9], skilled=[0.85], random=[0.1, 0.2]), 0.5, 100)
    assert result.skilled.far_low == 1 and result.random.far_high == 0
