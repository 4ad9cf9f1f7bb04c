"""Whom a model and its ancestors have met. A person is recognised by any one of their images."""

import pandas as pd

from inkproof.data.manifest import FORGED, data_hash
from inkproof.data.prepared import HASH_LENGTH, Part, Prepared
from inkproof.data.splits import TEST, VALIDATION
from inkproof.models.card import Card, TrainedOn


def record(data: Prepared, synthetic: bool, with_forgeries: bool, parent: Card | None) -> TrainedOn:
    lessons = data.lessons
    learnt = {each for part in lessons for each in part.hashes}
    validated = Part(data.pixels, data.images_of(VALIDATION)).hashes
    forgeries = with_forgeries and any((part.images.label == FORGED).any() for part in lessons)
    before = (
        parent.trained_on if parent else TrainedOn(data_hash="", synthetic=False, skilled_forgeries=False, images=[])
    )
    return TrainedOn(
        data_hash=data_hash(data.images),
        synthetic=synthetic,
        skilled_forgeries=forgeries or before.skilled_forgeries,
        images=sorted(learnt.union(before.images)),
        validated_on=sorted(validated.union(before.validated_on)),
        ancestors=[*before.ancestors, parent.weights_sha256] if parent else [],
    )


def seen_before(ancestor: TrainedOn, data: Prepared) -> int:
    """How many of the people that `data` holds out it has learnt, or of its test people it was validated on."""
    learnt, validated = ({each[:HASH_LENGTH] for each in known} for known in (ancestor.images, ancestor.validated_on))
    held_out = data.held_out
    tested = held_out.images.split == TEST
    return int(held_out.images.person[held_out.among(learnt) | (held_out.among(validated) & tested)].nunique())


def people_among(hashes: list[str], manifest: pd.DataFrame) -> pd.Series:
    """By their files alone."""
    return manifest.person[manifest.sha256.str[:HASH_LENGTH].isin({each[:HASH_LENGTH] for each in hashes})]
