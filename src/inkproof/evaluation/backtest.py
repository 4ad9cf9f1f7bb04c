"""Count what a model's verdicts would have been on labelled scans of people whom it has not met."""

from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd

from inkproof.calibration.decision import OUTCOMES, DecisionRules, supported_rate
from inkproof.calibration.trials import REPORTED_REFERENCES, WriterTrials, score_writers, verdict_counts, with_more_than
from inkproof.data.pairs import KINDS
from inkproof.data.prepared import ImageSet
from inkproof.errors import InputError
from inkproof.evaluation.results import Shares
from inkproof.models.base import SignatureModel
from inkproof.models.inference import EncodedImages

RESAMPLES = 2000
QUERIES = dict(zip(KINDS, ("genuine", "skilled forgeries", "other people's"), strict=True))


@dataclass(frozen=True)
class Rate:
    """A count of trials, with its share and that share's interval."""

    count: int
    share: float
    low: float  # these two bound a 95 % interval, from resampling people
    high: float

    def __str__(self) -> str:
        return f"{100 * self.share:.1f} % [{100 * self.low:.1f}, {100 * self.high:.1f}] ({self.count})"


@dataclass(frozen=True)
class Outcomes:
    """The verdicts on one kind of query."""

    trials: int
    passed: Rate
    reviewed: Rate
    rejected: Rate

    @classmethod
    def of(cls, counts: pd.DataFrame) -> Self:
        """Sum one kind's rows of `verdict_counts`, and resample its people for the intervals."""
        by_person = counts.groupby("person")[list(OUTCOMES)].sum().to_numpy()
        people, totals = len(by_person), by_person.sum(0)
        drawn = np.random.default_rng(0).multinomial(people, np.full(people, 1 / people), RESAMPLES) @ by_person
        low, high = np.quantile(drawn / drawn.sum(1, keepdims=True), [0.025, 0.975], axis=0)
        # Resampling cannot show what never happened, but so few images cannot exclude it either.
        unseen = supported_rate(counts.images.sum())
        bounds = np.minimum(low, 1 - unseen).tolist(), np.maximum(high, unseen).tolist()
        return cls(
            int(totals.sum()), *map(Rate, totals.tolist(), (totals / totals.sum()).tolist(), *bounds, strict=True)
        )

    def as_shares(self) -> Shares:
        """Return the same figures in the form that metrics.json has."""
        rates = dict(zip(OUTCOMES, (self.passed, self.reviewed, self.rejected), strict=True))
        intervals = {decision: (rate.low, rate.high) for decision, rate in rates.items()}
        return Shares(
            **{decision: rate.share for decision, rate in rates.items()}, trials=self.trials, intervals=intervals
        )


@dataclass(frozen=True)
class Backtest:
    """The verdicts with one number of references."""

    references: int
    people: int
    familiar: float  # the share of reference sets to which the model's own thresholds applied
    queries: dict[str, Outcomes]  # by kind

    @classmethod
    def of(cls, everyone: list[WriterTrials], references: int, rules: DecisionRules) -> Self:
        """Count the verdicts that these writers get with so many references."""
        counts = verdict_counts(everyone, references, rules)
        familiar = [rules.is_familiar(each.reference_sets(references)) for each in with_more_than(references, everyone)]
        queries = {kind: Outcomes.of(own) for kind in KINDS if len(own := counts[counts.kind == kind])}
        return cls(references, counts.person.nunique(), float(np.concatenate(familiar).mean()), queries)

    def table(self) -> list[list[str]]:
        """Return the figures as rows of text, under a header."""
        rows = [
            [QUERIES[kind], *map(str, (each.trials, each.passed, each.reviewed, each.rejected))]
            for kind, each in self.queries.items()
        ]
        return [["queries", "trials", "passed", "reviewed", "rejected"], *rows]


def backtest(
    network: SignatureModel, rules: DecisionRules, scans: ImageSet, reference_counts: list[int]
) -> list[Backtest]:
    """Verify each writer's images against sets of their genuine ones, for each size of set that someone allows."""
    encoded = EncodedImages.of(network, scans.pixels, scans.images.index.to_numpy())
    everyone = list(score_writers(encoded, scans.images, max_writers=None))
    if not (counts := [count for count in reference_counts if with_more_than(count, everyone)]):
        needed = min(reference_counts)
        raise InputError(
            f"a backtest with {needed} references needs a writer with {needed + 1} different genuine signatures"
        )
    return [Backtest.of(everyone, count, rules) for count in counts]


def verdict_figures(everyone: list[WriterTrials], rules: DecisionRules) -> dict[str, dict[str, Shares]]:
    """Return the share of each kind of query that gets each decision, for each reported number of references."""
    results = (Backtest.of(everyone, count, rules) for count in REPORTED_REFERENCES if with_more_than(count, everyone))
    return {
        f"references_{each.references}": {kind: own.as_shares() for kind, own in each.queries.items()}
        for each in results
    }
