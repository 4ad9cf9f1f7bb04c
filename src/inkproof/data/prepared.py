"""A dataset as training and evaluation see it: one mapped array, the images' splits, and the pairs."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

import pandas as pd

from inkproof.config import Protocol
from inkproof.data.arrays import map_images, writing_images
from inkproof.data.manifest import SYNTHETIC, read_origin
from inkproof.data.splits import TEST, TRAIN
from inkproof.data.tables import read_table, write_table
from inkproof.files import bytes_digest, replacing
from inkproof.imaging.decode import Pixels

IMAGES = "images.npy"
AUDITED = "audit.csv"
STATISTICS_FILE = "statistics.csv"
SPLIT_IMAGES = "images.csv"
PAIRS = "pairs.csv"
HASH_LENGTH = 16  # of the hashes by which a model remembers images


def pixel_hash(image: Pixels) -> str:
    """Return the short hash by which a model remembers a preprocessed image."""
    return bytes_digest(image.tobytes())[:HASH_LENGTH]


@dataclass(frozen=True)
class ImageSet:
    """A selection of a dataset's preprocessed images, with their rows of the manifest."""

    pixels: Pixels
    images: pd.DataFrame  # indexed by their rows of `pixels`

    @classmethod
    def load(cls, folder: Path) -> ImageSet:
        """Load a set that `save` wrote."""
        return cls(map_images(folder / IMAGES), read_table(folder / SPLIT_IMAGES))

    def save(self, folder: Path) -> None:
        """Write these images alone into a folder."""
        shape = (len(self.images), *self.pixels.shape[1:])
        with replacing(folder / IMAGES) as partial, writing_images(partial, shape) as file:
            file.writelines(self.pixels[row].tobytes() for row in self.images.index)
        write_table(folder / SPLIT_IMAGES, self.images)

    @cached_property
    def _hashes(self) -> pd.DataFrame:
        """The hash of each file, and that of its preprocessed pixels, which another file format leaves the same."""
        pixels = [pixel_hash(self.pixels[row]) for row in self.images.index]
        return pd.DataFrame({"file": self.images.sha256.str[:HASH_LENGTH], "pixels": pixels})

    @property
    def hashes(self) -> set[str]:
        """The hashes of all the files and all their preprocessed pixels."""
        return set(self._hashes.to_numpy().flat)

    def among(self, hashes: set[str]) -> pd.Series:
        """Return for each image whether its file or its pixels have one of these hashes."""
        return self._hashes.isin(hashes).any(axis=1)

    def without_people_in(self, hashes: set[str]) -> ImageSet:
        """Return the images of everyone who has no image among these hashes."""
        people = self.images.person
        return ImageSet(self.pixels, self.images[~people.isin(people[self.among(hashes)])])


@dataclass(frozen=True)
class PreparedDataset:
    """A preprocessed dataset with its splits and pairs."""

    pixels: Pixels  # a row for each row of the raw manifest
    images: pd.DataFrame  # the usable ones with their `split`, indexed by that row
    pairs: pd.DataFrame  # split, kind, and the rows of reference and query
    statistics: pd.DataFrame = field(default_factory=pd.DataFrame)  # plain facts of each row, for the shortcut check
    protocol: Protocol = "strict"
    extra: Sequence[ImageSet] = ()  # other datasets' training writers
    is_synthetic: bool = False

    @classmethod
    def load(cls, processed: Path, paired: Path, protocol: Protocol = "strict") -> PreparedDataset:
        """Load the outputs of the preprocess and pairs stages."""
        pixels, statistics = map_images(processed / IMAGES), pd.read_csv(processed / STATISTICS_FILE)
        return cls(pixels, *read_pairing(paired), statistics, protocol, (), read_origin(processed).layout == SYNTHETIC)

    @property
    def train_images(self) -> pd.DataFrame:
        """The images to train on. The papers have no validation writers, and train on those too."""
        return self.images_of(TRAIN) if self.protocol == "strict" else self.images[self.images.split != TEST]

    @property
    def train_sets(self) -> list[ImageSet]:
        """The training images of this dataset and of each extra one."""
        return [ImageSet(self.pixels, self.train_images), *self.extra]

    @property
    def held_out(self) -> ImageSet:
        """The images that are not trained on."""
        return ImageSet(self.pixels, self.images.drop(self.train_images.index))

    def borrow(self, other: PreparedDataset) -> ImageSet:
        """Return another dataset's training writers, without anyone who has an image in this one."""
        own_hashes = ImageSet(self.pixels, self.images).hashes
        return ImageSet(other.pixels, other.images_of(TRAIN)).without_people_in(own_hashes)

    def images_of(self, split: str) -> pd.DataFrame:
        """Return the images of one split."""
        return self.images[self.images.split == split]

    def pairs_of(self, split: str) -> pd.DataFrame:
        """Return the pairs of one split."""
        return self.pairs[self.pairs.split == split]


def read_pairing(paired: Path) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Read the pairs stage's two tables: the images with their splits, and the pairs."""
    images = read_table(paired / SPLIT_IMAGES, integers=("row",)).set_index("row")
    return images, read_table(paired / PAIRS, integers=("reference", "query"))
