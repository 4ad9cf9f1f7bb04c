"""Error rates, as pure functions of scores. A pair is accepted when its score is at least the threshold."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray

from inkproof.scores import Scores

# Intervals are computed on this many thresholds, which is exact to about a tenth of a point.
GRID = 1024
RESAMPLES_AT_ONCE = 200


def error_curve(genuine: Scores, forged: Scores) -> tuple[Scores, Scores, Scores]:
    """Return rising thresholds, from accepting everything to accepting nothing, with FAR and FRR at each."""
    thresholds = _with_top(np.unique(np.concatenate([genuine, forged])))
    far = 1 - np.sort(forged).searchsorted(thresholds) / len(forged)
    return thresholds, far, np.sort(genuine).searchsorted(thresholds) / len(genuine)


def equal_error_rate(genuine: Scores, forged: Scores) -> float:
    """Return the error rate at which FAR equals FRR."""
    _, far, frr = error_curve(genuine, forged)
    return float(_crossing(far, frr))


def equal_error_threshold(genuine: Scores, forged: Scores) -> float:
    """Return the lowest threshold whose FAR does not exceed its FRR, moved to the middle of the gap below it."""
    thresholds, far, frr = error_curve(genuine, forged)
    at = int(np.argmax(far <= frr))
    return float(max(thresholds[at - 1 : at + 1].mean(), np.nextafter(thresholds[at - 1], np.inf)))


def rates(genuine: Scores, forged: Scores, threshold: float) -> dict[str, Any]:
    """Return every rate at a threshold, with the counts behind FAR and FRR."""
    _, far, frr = error_curve(genuine, forged)
    accepted, rejected = int((forged >= threshold).sum()), int((genuine < threshold).sum())
    counts = {"false_accepts": accepted, "forged_pairs": len(forged)}
    counts |= {"false_rejects": rejected, "genuine_pairs": len(genuine)}
    values = _rates(far, frr, accepted, len(forged), rejected, len(genuine))
    return {name: float(value) for name, value in values.items()} | counts


def intervals(samples: dict[str, Scores]) -> dict[str, float]:
    """Return the 95 % bounds of each resampled rate."""
    return {
        f"{name}_{side}": float(np.nanquantile(values, quantile))
        for name, values in samples.items()
        for side, quantile in (("low", 0.025), ("high", 0.975))
    }


def resampled_rates(
    scores: Scores, is_genuine: NDArray[np.bool_], people: NDArray[Any], threshold: float, resamples: int
) -> dict[str, Scores]:
    """Return each rate in each resample. The draws depend on the people alone, so two models' results are paired."""
    grid = _with_top(np.union1d(np.quantile(scores, np.linspace(0, 1, GRID), method="lower"), [threshold]))
    at, samples = grid.searchsorted(threshold), []
    for drawn in _resampled_counts(scores, is_genuine.astype(int), people, grid, resamples):
        forged, genuine = np.where(drawn[..., -1:] > 0, drawn, np.nan)  # a draw may miss everyone who has forgeries
        far, frr = 1 - forged / forged[:, -1:], genuine / genuine[:, -1:]
        samples.append(_rates(far, frr, forged[:, -1] - forged[:, at], forged[:, -1], genuine[:, at], genuine[:, -1]))
    return {name: np.concatenate([sample[name] for sample in samples]) for name in samples[0]}


def upper_bounds(scores: Scores, people: NDArray[Any], shares: list[float], resamples: int = 1000) -> list[float]:
    """Return, for each share, the lowest threshold that at most so many scores reach, in 95 % of resamples."""
    tail = np.quantile(scores, 1 - np.geomspace(1, 1 / len(scores), GRID // 2), method="lower")
    grid = np.union1d(_with_top(np.union1d(tail, [scores.max()])), np.nextafter(tail, np.inf))
    drawn = np.concatenate(
        [counts for [counts] in _resampled_counts(scores, np.zeros(1, int), people, grid, resamples)]
    )
    reaching = np.quantile(1 - drawn / drawn[:, -1:], 0.95, axis=0)
    return [float(grid[np.argmax(reaching <= share)]) for share in shares]


def _resampled_counts(
    scores: Scores, classes: NDArray[np.int64], people: NDArray[Any], grid: Scores, resamples: int
) -> Iterator[Scores]:
    """Yield (class, resample, threshold) counts of the scores below each threshold.

    People are drawn, since one person's pairs share images.
    """
    names, person = np.unique(people, return_inverse=True)
    below = np.zeros((classes.max() + 1, len(names), len(grid)))
    np.add.at(below, (classes, person, grid.searchsorted(scores, "right")), 1)
    below, rng, chances = below.cumsum(-1), np.random.default_rng(0), np.full(len(names), 1 / len(names))
    for start in range(0, resamples, RESAMPLES_AT_ONCE):
        yield rng.multinomial(len(names), chances, min(RESAMPLES_AT_ONCE, resamples - start)) @ below


def _rates(far: Scores, frr: Scores, accepted: Any, forged: Any, rejected: Any, genuine: Any) -> dict[str, Any]:
    """Return every rate, for one error curve and its counts or for a stack of them."""
    return {
        "eer": _crossing(far, frr),
        "far": accepted / forged,
        "frr": rejected / genuine,
        "aer": (accepted / forged + rejected / genuine) / 2,
        "acc": 1 - (accepted + rejected) / (forged + genuine),
        "auc": np.trapezoid(1 - frr, -far),
    }


def _crossing(far: Scores, frr: Scores) -> Scores:
    """Return where FAR meets FRR, on the straight line between the two thresholds around that point."""
    after = np.argmax(far <= frr, axis=-1, keepdims=True)
    far_0, far_1, frr_0, frr_1 = (np.take_along_axis(rate, at, -1) for rate in (far, frr) for at in (after - 1, after))
    return np.squeeze(frr_0 + (frr_1 - frr_0) * (far_0 - frr_0) / (far_0 - frr_0 + frr_1 - far_1), -1)


def _with_top(thresholds: Scores) -> Scores:
    return np.append(thresholds, np.nextafter(thresholds[-1], np.inf))
