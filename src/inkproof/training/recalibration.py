"""Give a model new thresholds from a user's scans, with no training."""

from dataclasses import replace

from inkproof.bundle.card import Thresholds
from inkproof.bundle.saved import SavedModel
from inkproof.calibration.fitting import calibrate
from inkproof.calibration.portable import portable_for
from inkproof.config import GENUINE
from inkproof.data.pairs import make_pairs
from inkproof.data.prepared import ImageSet, PreparedDataset
from inkproof.data.splits import VALIDATION
from inkproof.errors import InputError
from inkproof.evaluation.protocol import choose_threshold, encode_split, score_split

MIN_PEOPLE, MIN_EACH, MIN_GENUINE = 6, 3, 40
PAIRS_PER_WRITER = 60  # of each kind, for the equal-error threshold, which no verdict uses


def recalibrated(model: SavedModel, scans: ImageSet) -> SavedModel:
    """Return the model with its own thresholds set on these scans, which must be of people it has not learnt."""
    genuine = scans.images[scans.images.label == GENUINE]
    enough = genuine[genuine.groupby("writer").label.transform("size") >= MIN_EACH]
    if enough.person.nunique() < MIN_PEOPLE or len(enough) < MIN_GENUINE:
        raise InputError(
            f"calibrating needs {MIN_PEOPLE} people with {MIN_EACH} or more different genuine signatures each, and "
            f"{MIN_GENUINE} such signatures in all; there are {enough.person.nunique()} people with {len(enough)}"
        )
    images = scans.images[scans.images.writer.isin(enough.writer)].assign(split=VALIDATION)
    data = PreparedDataset(scans.pixels, images, make_pairs(images, PAIRS_PER_WRITER, seed=0).assign(split=VALIDATION))
    return with_thresholds_from(data, model)


def with_thresholds_from(data: PreparedDataset, model: SavedModel) -> SavedModel:
    """Return the model with thresholds from a dataset's validation writers, whom it has then met."""
    encoded, trained_on = encode_split(model.network, data, VALIDATION), model.card.trained_on
    validated_on = sorted(ImageSet(data.pixels, data.images_of(VALIDATION)).hashes.union(trained_on.validated_on))
    changes = {
        "calibration": calibrate(model.network, data, portable_for(model), encoded),
        "thresholds": Thresholds(equal_error=choose_threshold(score_split(encoded, data, VALIDATION))),
        "trained_on": trained_on.model_copy(update={"validated_on": validated_on}),
    }
    return replace(model, card=model.card.model_copy(update=changes))
