"""Whom a model and its ancestors have met. A person is recognised by any one of their images."""

import pandas as pd

from inkproof.data.manifest import FORGED, data_hash
from inkproof.data.prepared import HASH_LENGTH, Part, Prepared
from inkproof.data.splits import TEST, VALIDATION
from inkproof.models.card import Card, TrainedOn


def record(data: Prepared, synthetic: bool, with_forgeries: bool, parent: TrainedOn | None) -> TrainedOn:
    lessons = data.lessons
    learnt = {each for part in lessons for each in part.hashes}
    validated = Part(data.pixels, data.images_of(VALIDATION)).hashes
    forgeries = with_forgeries and any((part.images.label == FORGED).any() for part in lessons)
    before = parent or TrainedOn(data_hash="", synthetic=False, skilled_forgeries=False, images=[])
    return TrainedOn(
        data_hash=data_hash(data.images),
        synthetic=synthetic,
        skilled_forgeries=forgeries or before.skilled_forgeries,
        images=sorted(learnt.union(before.images)),
        validated_on=sorted(validated.union(before.validated_on)),
    )


def seen_before(ancestor: TrainedOn, data: Prepared) -> int:
    """How many of the people that `data` holds out it has learnt, or of its test people it was validated on."""
    # Where duplicates are kept, the split itself has some images on two sides.
    learnt = _short(ancestor.images) - Part(data.pixels, data.to_learn).hashes
    validated = _short(ancestor.validated_on) - Part(data.pixels, data.images_of(VALIDATION)).hashes
    held_out = data.held_out
    tested = held_out.images.split == TEST
    return int(held_out.images.person[held_out.among(learnt) | (held_out.among(validated) & tested)].nunique())


def people_met(card: Card, split: str, manifest: pd.DataFrame, part: Part) -> set[str]:
    """Those of a split who are not new to the model: by any of their files, or by what it makes of one, `part`."""
    known = _short(card.trained_on.images + (card.trained_on.validated_on if split == TEST else []))
    by_file = manifest.person[manifest.sha256.str[:HASH_LENGTH].isin(known)]
    return {*by_file, *part.images.person[part.among(known).to_numpy()]}


def new_to(hashes: list[str], scans: Part) -> Part:
    """The scans without any person who has an image among the hashes."""
    return scans.without_people_in(_short(hashes))


def _short(hashes: list[str]) -> set[str]:
    return {each[:HASH_LENGTH] for each in hashes}
