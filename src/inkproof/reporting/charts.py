"""Charts of the test writers' scores. None names a writer."""

from statistics import NormalDist

import numpy as np
import pandas as pd

from inkproof.calibration.decision import OperatingPoint
from inkproof.config import GENUINE
from inkproof.data.pairs import FORGERY_KINDS, KINDS
from inkproof.evaluation.protocol import roc
from inkproof.reporting.pictures import Picture, chart
from inkproof.scores import logit

COLOURS = dict(zip(KINDS, ("#0072b2", "#d55e00", "#009e73"), strict=True))
DET_TICKS = [0.001, 0.01, 0.05, 0.2, 0.5, 0.8]
_normal_deviate = np.vectorize(lambda rate: NormalDist().inv_cdf(min(max(rate, 1e-4), 1 - 1e-4)))


def charts(scored: pd.DataFrame, threshold: float, operating_point: OperatingPoint | None) -> list[Picture]:
    """Draw the curves, the distributions of scores and the calibration."""
    pictures = [*_curves(scored), _distributions(scored, threshold), _writers(scored, threshold)]
    return [*pictures, _calibration(scored, operating_point)] if operating_point else pictures


def _curves(scored: pd.DataFrame) -> list[Picture]:
    curves = {kind: curve for kind, curve in roc(scored).items() if len(curve)}
    with chart(first := Picture("ROC"), "forgeries accepted", "genuine pairs accepted") as axes:
        for kind, curve in curves.items():
            axes.plot(curve.far, curve.true_accept_rate, color=COLOURS[kind], label=kind)
    with chart(second := Picture("DET"), "forgeries accepted, %", "genuine pairs rejected, %") as axes:
        for kind, curve in curves.items():
            axes.plot(*_normal_deviate([curve.far, 1 - curve.true_accept_rate]), color=COLOURS[kind], label=kind)
        ticks, labels = _normal_deviate(DET_TICKS), [f"{100 * rate:g}" for rate in DET_TICKS]
        axes.set(xticks=ticks, yticks=ticks, xticklabels=labels, yticklabels=labels)
        axes.set(xlim=ticks[[0, -1]], ylim=ticks[[0, -1]])
    return [first, second]


def _distributions(scored: pd.DataFrame, threshold: float) -> Picture:
    with chart(picture := Picture("Score distributions"), "logit of the score", "density") as axes:
        edges = np.histogram_bin_edges(logit(scored.score), 50)
        for kind, scores in scored.groupby("kind").score:
            axes.stairs(
                np.histogram(logit(scores), edges, density=True)[0], edges, color=COLOURS[str(kind)], label=kind
            )
        axes.axvline(float(logit(threshold)), color="black", linestyle=":", label="threshold")
    return picture


def _writers(scored: pd.DataFrame, threshold: float) -> Picture:
    means = scored.pivot_table("score", "writer", "kind").sort_values(GENUINE)
    with chart(picture := Picture("Each writer's mean score"), "writers, by their genuine mean", "mean score") as axes:
        for kind in means:
            axes.plot(means[kind].to_numpy(), ".", color=COLOURS[str(kind)], label=kind, rasterized=len(means) > 500)
        axes.axhline(threshold, color="black", linestyle=":", label="threshold")
    return picture


def _calibration(scored: pd.DataFrame, operating_point: OperatingPoint) -> Picture:
    """Plot the stated probability against the truth, with genuine queries as common as all forgeries together."""
    is_genuine, stated = scored.kind.to_numpy() == GENUINE, operating_point.probability(scored.score.to_numpy())
    kinds = sum((scored.kind == kind).any() for kind in FORGERY_KINDS)
    weights = np.where(is_genuine, kinds, 1) / scored.groupby("kind").score.transform("size").to_numpy()
    total, genuine, claimed = (
        np.histogram(stated, 10, (0, 1), weights=weights * each)[0] for each in (1, is_genuine, stated)
    )
    with chart(picture := Picture("Calibration"), "stated probability, one reference", "share that is genuine") as axes:
        axes.plot([0, 1], [0, 1], color="black", linestyle=":", label="ideal")
        axes.plot(
            claimed[total > 0] / total[total > 0], genuine[total > 0] / total[total > 0], "o-", label="test writers"
        )
    return picture
