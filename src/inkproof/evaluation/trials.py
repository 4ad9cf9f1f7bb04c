"""Verifications as users make them, several references against one query, staged on a split's writers."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from tqdm import tqdm

from inkproof.data import manifest
from inkproof.data.pairs import GENUINE_PAIR, KINDS, RANDOM, SKILLED, Rows
from inkproof.evaluation.decision import IMITATED, OUTCOMES, PLAIN_MEAN, Rules
from inkproof.evaluation.familiarity import Styles, reference_sets
from inkproof.evaluation.panels import Panels
from inkproof.files import digest
from inkproof.models.card import Calibration
from inkproof.models.inference import Encoded, compare_all, styles_of
from inkproof.models.scores import Scores

MAX_WRITERS, MAX_OF_A_KIND = 1000, 32
REPORTED_REFERENCES = (1, 3, 5, 10)


@dataclass(frozen=True)
class Sitting:
    """One writer's genuine images, scored as references against each kind of query."""

    person: str
    queries: dict[str, Rows]
    scores: dict[str, Scores]  # (genuine images, queries)
    styles: Styles  # of the genuine images

    def panels(self, references: int) -> Panels:
        """As many sets as there are genuine images, each of which serves equally often."""
        return Panels.of(reference_sets(len(self.styles), references), self.scores[GENUINE_PAIR], self.styles)

    def valid(self, panels: Panels, kind: str) -> NDArray[np.bool_]:
        """(sets, queries): a reference, or an imitation of it, is no query for its own set."""
        return ~panels.members if kind in (GENUINE_PAIR, IMITATED) else np.ones(self.scores[kind].shape, bool)


def sittings(encoded: Encoded, images: pd.DataFrame, max_writers: int | None = MAX_WRITERS) -> Iterator[Sitting]:
    """`images` are one split's."""
    everyone = images[images.label == manifest.GENUINE]
    pool, people = everyone.index.to_numpy(), everyone.person.to_numpy()
    counts = everyone.writer.value_counts()
    writers = sorted(counts.index[counts >= 2], key=digest)[:max_writers]
    groups = images[images.writer.isin(writers)].groupby("writer")
    for writer, own in tqdm(groups, "verify", unit="writer", leave=False, disable=None, delay=2):
        rng, person = np.random.default_rng(int(digest(writer), 16)), own.person.iloc[0]
        rows, is_genuine = own.index.to_numpy(), own.label.to_numpy() == manifest.GENUINE
        kinds = {GENUINE_PAIR: rows[is_genuine], SKILLED: rows[~is_genuine], RANDOM: pool[people != person]}
        queries = {kind: rng.permutation(rows)[:MAX_OF_A_KIND] for kind, rows in kinds.items() if len(rows)}
        references = encoded[queries[GENUINE_PAIR]]
        scores = {kind: compare_all(encoded.model, references, encoded[rows]) for kind, rows in queries.items()}
        yield Sitting(
            person, queries, scores, styles_of(encoded.model, encoded.images[queries[GENUINE_PAIR]], references)
        )


def with_more_than(references: int, everyone: list[Sitting]) -> list[Sitting]:
    """Those who have a genuine image left over to ask about."""
    return [sitting for sitting in everyone if len(sitting.queries[GENUINE_PAIR]) > references]


def fused_trials(everyone: list[Sitting], references: int, calibration: Calibration | None) -> pd.DataFrame:
    """A row for each verification against so many references, with its `person`, `kind` and `score`."""
    fusion = level.fusion if calibration and (level := calibration.level_for(references)) else PLAIN_MEAN
    parts = [
        pd.DataFrame(
            {"score": panels.fuse(scores, fusion)[sitting.valid(panels, kind)], "kind": kind, "person": sitting.person}
        )
        for sitting in with_more_than(references, everyone)
        for panels in [sitting.panels(references)]
        for kind, scores in sitting.scores.items()
    ]
    return pd.concat(parts) if parts else pd.DataFrame()


def verdict_counts(everyone: list[Sitting], references: int, rules: Rules) -> pd.DataFrame:
    """A row for each writer and kind of query, with its `person`, `kind`, distinct `images` and outcomes' counts."""
    rows = []
    for sitting in with_more_than(references, everyone):
        panels = sitting.panels(references)
        for kind, scores in sitting.scores.items():
            outcomes = rules.outcomes(panels, scores)[sitting.valid(panels, kind)]
            rows.append([sitting.person, kind, scores.shape[1], *((outcomes == each).sum() for each in OUTCOMES)])
    return pd.DataFrame(rows, columns=["person", "kind", "images", *OUTCOMES])


def verdict_figures(everyone: list[Sitting], rules: Rules) -> dict[str, Any]:
    """What the verdicts do, by number of references: the share of each kind of query with each outcome."""
    result: dict[str, Any] = {}
    for references in REPORTED_REFERENCES:
        if len(totals := verdict_counts(everyone, references, rules).groupby("kind")[list(OUTCOMES)].sum()):
            result[f"references_{references}"] = {
                kind: (totals.loc[kind] / trials).to_dict() | {"trials": trials}
                for kind in KINDS
                if (trials := int(totals[totals.index == kind].to_numpy().sum()))
            }
    return result
