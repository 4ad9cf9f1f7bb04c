"""Measure a model from an earlier run on today's validation writers."""

from pathlib import Path

from inkproof.data.prepared import read_pairing
from inkproof.data.splits import VALIDATION
from inkproof.evaluation.protocol import equal_error_rates, selection_error
from inkproof.models.runtime import best_device
from inkproof.models.saved import SavedModel


def validation_error(model_folder: Path, raw: Path, paired: Path) -> float:
    images, pairs = read_pairing(paired)
    pairs = pairs[pairs.split == VALIDATION]
    files = {row: (raw / path).read_bytes() for row, path in images.path[images.split == VALIDATION].items()}
    model = SavedModel.load(model_folder, best_device())
    results = model.score_files([(files[r], files[q]) for r, q in zip(pairs.reference, pairs["query"], strict=True)])
    # What a model cannot read, it rejects.
    scores = [result if isinstance(result, float) else 0.0 for result in results]
    return selection_error(equal_error_rates(pairs.assign(score=scores)))
