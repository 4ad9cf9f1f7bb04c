"""Divide people, never images, between training, validation and test."""

import hashlib
from collections import Counter

import numpy as np
import pandas as pd

from inkproof.config import GENUINE, Split
from inkproof.data.importers.public_datasets import PUBLIC_DATASETS
from inkproof.errors import InputError

TRAIN, VALIDATION, TEST = SPLITS = ("train", "validation", "test")
MIN_PEOPLE = 2  # a random forgery takes a second person


def split_people(manifest: pd.DataFrame, usable: pd.DataFrame, layout: str, settings: Split) -> dict[str, str]:
    """Assign each person to a split. `usable` holds the manifest's rows that passed the audit."""
    draws = {person: _draw(settings.seed, person) for person in manifest.person.unique()}

    published = PUBLIC_DATASETS.get(layout)
    ranked = sorted(draws, key=draws.__getitem__)
    if settings.folds:
        splits = _fold(ranked, settings.folds, settings.fold, settings.validation)
    elif published and published.people and sum(published.people) == len(draws):
        splits = dict(zip(ranked, np.repeat(SPLITS, published.people).tolist(), strict=True))
    else:
        splits = {}
        for number, arrivals in manifest.groupby("arrival"):  # each import is judged by what was known then
            pairable = _pairable(usable[usable.arrival <= number])
            newcomers = sorted(set(arrivals.person) - splits.keys(), key=draws.__getitem__)
            splits |= {person: _split_at(draws[person], settings) for person in newcomers}
            _fill_thin_splits(splits, [person for person in newcomers if person in pairable], pairable)

    sizes = Counter(splits[person] for person in _pairable(usable))
    if min(sizes[split] for split in SPLITS) < MIN_PEOPLE:
        raise InputError(
            f"training, validation and test each need {MIN_PEOPLE} people with two or more different genuine "
            f"signatures, {MIN_PEOPLE * len(SPLITS)} in all; they have {', '.join(str(sizes[s]) for s in SPLITS)}"
        )
    return splits


def _fold(ranked: list[str], folds: int, fold: int, validation_share: float) -> dict[str, str]:
    """Split people for one fold of a cross-validation.

    Each person is tested in exactly one fold. Those who follow them in the ranking validate.
    """
    start, end = (len(ranked) * number // folds for number in (fold - 1, fold))
    others = ranked[end:] + ranked[:start]
    validating = others[: round(validation_share * len(others))]
    return dict.fromkeys(ranked, TEST) | dict.fromkeys(others, TRAIN) | dict.fromkeys(validating, VALIDATION)


def _pairable(images: pd.DataFrame) -> set[str]:
    genuine = images[images.label == GENUINE]
    return set(genuine.person[genuine.writer.duplicated()])


def _draw(seed: int, person: str) -> float:
    """Return a number in [0, 1] that depends on nobody else, so that adding people moves no one."""
    return int.from_bytes(hashlib.sha256(f"{seed}:{person}".encode()).digest()[:8]) / 2**64


def _split_at(draw: float, settings: Split) -> str:
    if draw >= 1 - settings.test:
        return TEST
    return VALIDATION if draw >= 1 - settings.test - settings.validation else TRAIN


def _fill_thin_splits(splits: dict[str, str], movable: list[str], pairable: set[str]) -> None:
    """Move newcomers into any split that chance has left nearly empty."""
    sizes = Counter(split for person, split in splits.items() if person in pairable)
    for person in movable:
        thinnest = min(SPLITS, key=sizes.__getitem__)
        if sizes[thinnest] < MIN_PEOPLE < sizes[splits[person]]:
            sizes[splits[person]] -= 1
            sizes[thinnest] += 1
            splits[person] = thinnest
