"""A dataset as training and evaluation see it: one mapped array, the images' splits, and the pairs."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

import pandas as pd

from inkproof.config import Protocol
from inkproof.data.arrays import map_images, writing_images
from inkproof.data.splits import TEST, TRAIN
from inkproof.data.tables import read_table, write_table
from inkproof.files import bytes_digest, replacing
from inkproof.imaging.decode import Pixels

IMAGES = "images.npy"
AUDITED = "audit.csv"
PLAIN_FACTS = "statistics.csv"
SPLIT_IMAGES = "images.csv"
PAIRS = "pairs.csv"
HASH_LENGTH = 16  # of the hashes by which a model remembers images


def pixel_hash(image: Pixels) -> str:
    return bytes_digest(image.tobytes())[:HASH_LENGTH]


@dataclass(frozen=True)
class Part:
    """Some of a dataset's images."""

    pixels: Pixels
    images: pd.DataFrame  # indexed by their rows of `pixels`

    @classmethod
    def load(cls, folder: Path) -> Part:
        return cls(map_images(folder / IMAGES), read_table(folder / SPLIT_IMAGES))

    def save(self, folder: Path) -> None:
        shape = (len(self.images), *self.pixels.shape[1:])
        with replacing(folder / IMAGES) as partial, writing_images(partial, shape) as file:
            file.writelines(self.pixels[row].tobytes() for row in self.images.index)
        write_table(folder / SPLIT_IMAGES, self.images)

    @cached_property
    def _hashes(self) -> pd.DataFrame:
        """Of each file, and of its preprocessed pixels, which another file format or margin leaves the same."""
        pixels = [pixel_hash(self.pixels[row]) for row in self.images.index]
        return pd.DataFrame({"file": self.images.sha256.str[:HASH_LENGTH], "pixels": pixels})

    @property
    def hashes(self) -> set[str]:
        return set(self._hashes.to_numpy().flat)

    def among(self, hashes: set[str]) -> pd.Series:
        return self._hashes.isin(hashes).any(axis=1)

    def without_people_in(self, hashes: set[str]) -> Part:
        """The images of everyone who has no image among these hashes."""
        people = self.images.person
        return Part(self.pixels, self.images[~people.isin(people[self.among(hashes)])])


@dataclass(frozen=True)
class Prepared:
    pixels: Pixels  # a row for each row of the raw manifest
    images: pd.DataFrame  # the usable ones with their `split`, indexed by that row
    pairs: pd.DataFrame  # split, kind, and the rows of reference and query
    statistics: pd.DataFrame = field(default_factory=pd.DataFrame)  # plain facts of each row, for the shortcut check
    protocol: Protocol = "strict"
    borrowed: Sequence[Part] = ()  # other datasets' training writers

    @classmethod
    def load(cls, processed: Path, paired: Path, protocol: Protocol = "strict") -> Prepared:
        pixels = map_images(processed / IMAGES)
        return cls(pixels, *read_pairing(paired), pd.read_csv(processed / PLAIN_FACTS), protocol)

    @property
    def to_learn(self) -> pd.DataFrame:
        """The papers have no validation writers: they train on those too."""
        return self.images_of(TRAIN) if self.protocol == "strict" else self.images[self.images.split != TEST]

    @property
    def lessons(self) -> list[Part]:
        return [Part(self.pixels, self.to_learn), *self.borrowed]

    @property
    def held_out(self) -> Part:
        return Part(self.pixels, self.images.drop(self.to_learn.index))

    def borrow(self, other: Prepared) -> Part:
        """Its training writers, without anyone who has an image here."""
        return Part(other.pixels, other.images_of(TRAIN)).without_people_in(Part(self.pixels, self.images).hashes)

    def images_of(self, split: str) -> pd.DataFrame:
        return self.images[self.images.split == split]

    def pairs_of(self, split: str) -> pd.DataFrame:
        return self.pairs[self.pairs.split == split]


def read_pairing(paired: Path) -> tuple[pd.DataFrame, pd.DataFrame]:
    images = read_table(paired / SPLIT_IMAGES, integers=("row",)).set_index("row")
    return images, read_table(paired / PAIRS, integers=("reference", "query"))
