"""A model on the test writers of any dataset, through its own preprocessing and at its own threshold."""

from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from inkproof.data.pairs import GENUINE_PAIR
from inkproof.data.prepared import read_pairing
from inkproof.data.splits import TEST
from inkproof.errors import InputError
from inkproof.evaluation.metrics import Scores
from inkproof.evaluation.protocol import figures
from inkproof.models.lineage import people_met
from inkproof.models.saved import SavedModel


def pairs_new_to(models: list[SavedModel], raw: Path, paired: Path, split: str) -> pd.DataFrame:
    """The split's pairs among people whom none of them has met, with their `person` and their two files."""
    images, pairs = read_pairing(paired)
    met = {person for model in models for person in people_met(model.card, split, raw, images)}
    strangers = images[(images.split == split) & ~images.person.isin(met)]
    pairs = pairs[pairs.reference.isin(strangers.index) & pairs["query"].isin(strangers.index)]
    files = {row: raw / path for row, path in strangers.path.items()}
    return pairs.assign(
        person=pairs.reference.map(strangers.person),
        reference=pairs.reference.map(files),
        query=pairs["query"].map(files),
    )


def scores_of(model: SavedModel, pairs: pd.DataFrame) -> Scores:
    """What a model cannot read, it rejects."""
    results = model.score_files(list(zip(pairs.reference, pairs["query"], strict=True)))
    return np.array([result if isinstance(result, float) else 0.0 for result in results])


def transferred(model: SavedModel, raw: Path, paired: Path, resamples: int) -> dict[str, Any]:
    pairs = pairs_new_to([model], raw, paired, TEST)
    if pairs.kind.nunique() < 2 or not (pairs.kind == GENUINE_PAIR).any():
        raise InputError(f"the model was trained or validated on the test writers of {raw}")
    threshold = model.card.thresholds.equal_error
    return {"threshold": threshold, TEST: figures(pairs.assign(score=scores_of(model, pairs)), threshold, resamples)}
