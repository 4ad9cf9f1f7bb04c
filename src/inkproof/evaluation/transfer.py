"""Measure models on the writers of any dataset, each through its own preprocessing."""

from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd

from inkproof.bundle.card import Preprocessing
from inkproof.bundle.lineage import people_met
from inkproof.bundle.saved import SavedModel
from inkproof.config import GENUINE
from inkproof.cores import on_all_cores
from inkproof.data.arrays import joined
from inkproof.data.manifest import read_manifest
from inkproof.data.pairs import Rows
from inkproof.data.prepared import ImageSet, read_pairing
from inkproof.data.splits import TEST
from inkproof.errors import InputError
from inkproof.evaluation.protocol import figures
from inkproof.evaluation.results import Figures
from inkproof.imaging.preprocess import preprocess_or_blank
from inkproof.models.inference import score_pairs
from inkproof.scores import Scores


def scored_afresh(models: list[SavedModel], raw: Path, paired: Path, split: str) -> tuple[pd.DataFrame, list[Scores]]:
    """Return the split's pairs among people whom none of them has met, with their `person`, and each model's scores."""
    images, pairs = read_pairing(paired)
    images, manifest = images[images.split == split], read_manifest(raw)
    by_way = {way: read_split(raw, images, way) for way in {model.card.preprocessing for model in models}}
    parts = [by_way[model.card.preprocessing] for model in models]
    met = [people_met(model.card, split, manifest, part) for model, part in zip(models, parts, strict=True)]
    strangers = images.person[~images.person.isin(set().union(*met))]
    pairs = pairs[pairs.reference.isin(strangers.index) & pairs["query"].isin(strangers.index)]
    rows = np.column_stack([images.index.get_indexer(pd.Index(pairs[side])) for side in ("reference", "query")])
    scores = [_scores(model, part, rows) for model, part in zip(models, parts, strict=True)]
    return pairs.assign(person=pairs.reference.map(strangers)), scores


def read_split(raw: Path, images: pd.DataFrame, way: Preprocessing) -> ImageSet:
    """Preprocess some raw images as a model does. They are numbered anew, without those that cannot be read."""
    read, files = partial(preprocess_or_blank, way.profile), [raw / path for path in images.path]
    pixels = joined((image[None] for image in on_all_cores(read, files, "preprocess")), len(files))
    return ImageSet(pixels, images.reset_index(drop=True)[pixels.max((1, 2)) > 0])


def _scores(model: SavedModel, part: ImageSet, pairs: Rows) -> Scores:
    """Score pairs. A pair with an image that the model cannot read scores 0."""
    scores, readable = np.zeros(len(pairs)), np.isin(pairs, part.images.index).all(1)
    if readable.any():
        scores[readable] = score_pairs(model.network, part.pixels, pairs[readable])
    return scores


def transferred(model: SavedModel, raw: Path, paired: Path, resamples: int) -> Figures:
    """Measure a model on a dataset's test writers, at its own threshold."""
    pairs, [scores] = scored_afresh([model], raw, paired, TEST)
    if pairs.kind.nunique() < 2 or not (pairs.kind == GENUINE).any():
        raise InputError(f"the model was trained or validated on the test writers of {raw}")
    return figures(pairs.assign(score=scores), model.card.thresholds.equal_error, resamples)
