"""What a model's verdicts would have been on labelled scans of people whom it has not met."""

from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd

from inkproof.data.pairs import KINDS
from inkproof.data.prepared import Part
from inkproof.errors import InputError
from inkproof.evaluation.decision import OUTCOMES, Rules, supported_rate
from inkproof.evaluation.report import Table
from inkproof.evaluation.trials import Sitting, sittings, verdict_counts, with_more_than
from inkproof.models.base import SignatureModel
from inkproof.models.inference import Encoded

RESAMPLES = 2000
QUERIES = dict(zip(KINDS, ("genuine", "skilled forgeries", "other people's"), strict=True))


@dataclass(frozen=True)
class Rate:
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
        """From one kind's rows of `verdict_counts`."""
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


@dataclass(frozen=True)
class Backtest:
    """The verdicts with one number of references."""

    references: int
    people: int
    familiar: float  # the share of reference sets to which the model's own thresholds applied
    queries: dict[str, Outcomes]  # by kind

    @classmethod
    def of(cls, everyone: list[Sitting], references: int, rules: Rules) -> Self:
        counts = verdict_counts(everyone, references, rules)
        familiar = [rules.is_familiar(each.panels(references)) for each in with_more_than(references, everyone)]
        queries = {kind: Outcomes.of(own) for kind in KINDS if len(own := counts[counts.kind == kind])}
        return cls(references, counts.person.nunique(), float(np.concatenate(familiar).mean()), queries)

    def table(self) -> Table:
        rows = [
            [QUERIES[kind], *map(str, (each.trials, each.passed, each.reviewed, each.rejected))]
            for kind, each in self.queries.items()
        ]
        return [["queries", "trials", "passed", "reviewed", "rejected"], *rows]


def backtest(network: SignatureModel, rules: Rules, scans: Part, reference_counts: list[int]) -> list[Backtest]:
    """Verify each writer's images against sets of their genuine ones, for each size of set that someone allows."""
    encoded = Encoded.of(network, scans.pixels, scans.images.index.to_numpy())
    everyone = list(sittings(encoded, scans.images, max_writers=None))
    if not (counts := [count for count in reference_counts if with_more_than(count, everyone)]):
        needed = min(reference_counts)
        raise InputError(
            f"a backtest with {needed} references needs a writer with {needed + 1} different genuine signatures"
        )
    return [Backtest.of(everyone, count, rules) for count in counts]
