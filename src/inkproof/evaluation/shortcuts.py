"""Measure how well the label can be told without the reference. An EER of 0.5 means not at all."""

import numpy as np
import pandas as pd
import torch

from inkproof import metrics
from inkproof.config import GENUINE
from inkproof.data.pairs import SKILLED
from inkproof.data.prepared import PreparedDataset
from inkproof.data.splits import TRAIN
from inkproof.evaluation.results import LEAK_BELOW, Cue
from inkproof.models.inference import EncodedImages
from inkproof.scores import Scores

CUES = {
    "paper_tint": ["paper"],
    "ink_tone": ["ink_mean", "ink_spread"],
    "canvas_size": ["width", "height"],
    "processed_tone": ["kept_mean", "kept_spread", "kept_peak"],
    "processed_ink_amount": ["kept_share"],
}
NEIGHBOURS, MAX_IMAGES, MAX_PAIRS = 25, 5000, 10_000


def cue_figures(data: PreparedDataset, split: str, resamples: int) -> dict[str, Cue]:
    """Measure each cue on a split, after learning it on the training writers. Both need forgeries."""
    known, asked = (_at_most(data.images_of(each), MAX_IMAGES) for each in (TRAIN, split))
    if min(known.label.nunique(), asked.label.nunique()) < 2:
        return {}
    is_genuine, people, result = (asked.label == GENUINE).to_numpy(), pd.factorize(asked.person, sort=True)[0], {}
    for cue, columns in CUES.items():
        values = (data.statistics.loc[images.index, columns].to_numpy() for images in (known, asked))
        scores = _share_of_neighbours((known.label == GENUINE).to_numpy(), *values)
        eer = metrics.equal_error_rate(scores[is_genuine], scores[~is_genuine])
        bounds = metrics.intervals(metrics.resampled_rates(scores, is_genuine, people, 0.5, resamples))
        low, high = bounds["eer_low"], bounds["eer_high"]
        result[cue] = Cue(eer=eer, eer_low=low, eer_high=high, leaks=eer < LEAK_BELOW and high < 0.5)
    return result


def stranger_eer(encoded: EncodedImages, data: PreparedDataset, split: str) -> float | None:
    """Return the EER on skilled forgeries when each pair's reference is replaced by another person's signature."""
    pairs, images = data.pairs_of(split), data.images_of(split)
    pairs = _at_most(pairs[pairs.kind.isin([GENUINE, SKILLED])], MAX_PAIRS)
    if pairs.kind.nunique() < 2:
        return None
    genuine = images[images.label == GENUINE].sort_values("person", kind="stable")
    own = images.person.loc[pairs.reference].to_numpy()
    start, end = (genuine.person.to_numpy().searchsorted(own, side) for side in ("left", "right"))
    drawn = (end + np.random.default_rng(0).integers(len(genuine) - (end - start))) % len(genuine)
    scores = encoded.score(np.column_stack([genuine.index[drawn], pairs["query"]]))
    return metrics.equal_error_rate(scores[pairs.kind == GENUINE], scores[pairs.kind == SKILLED])


def _at_most(table: pd.DataFrame, rows: int) -> pd.DataFrame:
    return table.sample(rows, random_state=0).sort_index() if len(table) > rows else table


def _share_of_neighbours(labels: np.ndarray, known: np.ndarray, asked: np.ndarray) -> Scores:
    """Return the share of genuine images among each image's nearest known ones, with all that tie."""
    scale = np.maximum(known.std(0), 1e-9)
    exactly = "donot_use_mm_for_euclid_dist"
    distances = torch.cdist(torch.from_numpy(asked / scale), torch.from_numpy(known / scale), compute_mode=exactly)
    near = (distances <= distances.kthvalue(min(NEIGHBOURS, len(known) // 2), keepdim=True).values).numpy()
    return np.asarray((near & labels).sum(1) / near.sum(1))
