"""Stage verifications as users make them, with several references against one query, on a split's writers."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from tqdm import tqdm

from inkproof.calibration.decision import IMITATED, OUTCOMES, DecisionRules
from inkproof.calibration.familiarity import Styles, membership_table
from inkproof.calibration.reference_sets import ReferenceSets
from inkproof.config import GENUINE
from inkproof.data.pairs import RANDOM, SKILLED, Rows
from inkproof.files import digest
from inkproof.models.inference import EncodedImages, compare_all, styles_of
from inkproof.scores import Scores

MAX_WRITERS, MAX_OF_A_KIND = 1000, 32
REPORTED_REFERENCES = (1, 3, 5, 10)


@dataclass(frozen=True)
class WriterTrials:
    """One writer's genuine images, scored as references against each kind of query."""

    person: str
    queries: dict[str, Rows]
    scores: dict[str, Scores]  # (genuine images, queries)
    styles: Styles  # of the genuine images

    def reference_sets(self, references: int) -> ReferenceSets:
        """Return as many sets of this size as there are genuine images. Each image serves equally often."""
        return ReferenceSets.of(membership_table(len(self.styles), references), self.scores[GENUINE], self.styles)

    def valid(self, reference_sets: ReferenceSets, kind: str) -> NDArray[np.bool_]:
        """Return a (sets, queries) mask that leaves out a set's own references, and imitations of them."""
        return ~reference_sets.members if kind in (GENUINE, IMITATED) else np.ones(self.scores[kind].shape, bool)


def score_writers(
    encoded: EncodedImages, images: pd.DataFrame, max_writers: int | None = MAX_WRITERS
) -> Iterator[WriterTrials]:
    """Score each writer's genuine images against their own, their forgeries and other people's, within one split."""
    everyone = images[images.label == GENUINE]
    pool, people = everyone.index.to_numpy(), everyone.person.to_numpy()
    counts = everyone.writer.value_counts()
    writers = sorted(counts.index[counts >= 2], key=digest)[:max_writers]
    groups = images[images.writer.isin(writers)].groupby("writer")
    for writer, own in tqdm(groups, "verify", unit="writer", leave=False, disable=None, delay=2):
        rng, person = np.random.default_rng(int(digest(writer), 16)), own.person.iloc[0]
        rows, is_genuine = own.index.to_numpy(), own.label.to_numpy() == GENUINE
        kinds = {GENUINE: rows[is_genuine], SKILLED: rows[~is_genuine], RANDOM: pool[people != person]}
        queries = {kind: rng.permutation(rows)[:MAX_OF_A_KIND] for kind, rows in kinds.items() if len(rows)}
        references = encoded[queries[GENUINE]]
        scores = {kind: compare_all(encoded.model, references, encoded[rows]) for kind, rows in queries.items()}
        yield WriterTrials(
            person, queries, scores, styles_of(encoded.model, encoded.images[queries[GENUINE]], references)
        )


def with_more_than(references: int, everyone: list[WriterTrials]) -> list[WriterTrials]:
    """Return the writers who have a genuine image left to serve as a query beside so many references."""
    return [writer_trials for writer_trials in everyone if len(writer_trials.queries[GENUINE]) > references]


def verdict_counts(everyone: list[WriterTrials], references: int, rules: DecisionRules) -> pd.DataFrame:
    """Return a row for each writer and kind of query, with its `person`, `kind`, distinct `images` and outcomes'
    counts.
    """
    rows = []
    for writer_trials in with_more_than(references, everyone):
        reference_sets = writer_trials.reference_sets(references)
        for kind, scores in writer_trials.scores.items():
            outcomes = rules.outcomes(reference_sets, scores)[writer_trials.valid(reference_sets, kind)]
            rows.append([writer_trials.person, kind, scores.shape[1], *((outcomes == each).sum() for each in OUTCOMES)])
    return pd.DataFrame(rows, columns=["person", "kind", "images", *OUTCOMES])
