"""Record and check which people a model and its ancestors have met.

A person is recognised by any one of their images.
"""

import pandas as pd

from inkproof.bundle.card import Card, TrainedOn
from inkproof.config import FORGED
from inkproof.data.manifest import data_hash
from inkproof.data.prepared import HASH_LENGTH, ImageSet, PreparedDataset
from inkproof.data.splits import TEST, VALIDATION


def record(data: PreparedDataset, with_forgeries: bool, parent: TrainedOn | None) -> TrainedOn:
    """Return the record of a training on this data, merged with its parent's."""
    train_sets = data.train_sets
    learnt = {each for part in train_sets for each in part.hashes}
    validated = ImageSet(data.pixels, data.images_of(VALIDATION)).hashes
    forgeries = with_forgeries and any((part.images.label == FORGED).any() for part in train_sets)
    before = parent or TrainedOn(data_hash="", synthetic=False, skilled_forgeries=False, images=[])
    return TrainedOn(
        data_hash=data_hash(data.images),
        synthetic=data.is_synthetic,
        skilled_forgeries=forgeries or before.skilled_forgeries,
        images=sorted(learnt.union(before.images)),
        validated_on=sorted(validated.union(before.validated_on)),
    )


def seen_before(ancestor: TrainedOn, data: PreparedDataset) -> int:
    """Count the held-out people of `data` whom a model was trained on, and its test people whom it was validated on."""
    # Where duplicates are kept, the split itself has some images on two sides.
    learnt = set(ancestor.images) - ImageSet(data.pixels, data.train_images).hashes
    validated = set(ancestor.validated_on) - ImageSet(data.pixels, data.images_of(VALIDATION)).hashes
    held_out = data.held_out
    tested = held_out.images.split == TEST
    return int(held_out.images.person[held_out.among(learnt) | (held_out.among(validated) & tested)].nunique())


def people_met(card: Card, split: str, manifest: pd.DataFrame, part: ImageSet) -> set[str]:
    """Return the people of a split whom the model has met, judging by their files and by their preprocessed pixels."""
    known = set(card.trained_on.images + (card.trained_on.validated_on if split == TEST else []))
    by_file = manifest.person[manifest.sha256.str[:HASH_LENGTH].isin(known)]
    return {*by_file, *part.images.person[part.among(known).to_numpy()]}
