"""Batches of a few writers, in which every genuine image is a reference for the others."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
import pandas as pd
import torch
from torch import Tensor

from inkproof.config import GENUINE, TrainConfig
from inkproof.data.prepared import ImageSet
from inkproof.models.inference import as_input
from inkproof.models.runtime import to_device

NORM_BATCHES, NORM_BATCH_SIZE = 8, 32


class Batch(NamedTuple):
    """The images of a few writers, and the pairs among them."""

    images: Tensor  # (writers, images of each, height, width) bytes
    identities: Tensor  # a class for each writer's genuine signatures, and another for their forgeries
    references: Tensor  # this and the rest have an entry for each pair
    queries: Tensor
    kinds: Tensor  # positions in KINDS


class Batches:
    """A sampler of batches from one or more datasets. Each is drawn from equally often, whatever its size."""

    def __init__(self, parts: list[ImageSet], settings: TrainConfig, device: torch.device) -> None:
        self.parts, self.settings, self.device = parts, settings, device
        images = pd.concat([part.images for part in parts], keys=range(len(parts)), names=["part", "row"]).reset_index()
        self.places = images[["part", "row"]].to_numpy()
        self.forged = images.label.to_numpy() != GENUINE
        self.people = images.groupby(["part", "person"]).ngroup().to_numpy()
        # Each writer's genuine and forged images, as positions in `images`.
        groups = (np.asarray(own) for own in images.groupby(["part", "writer"]).indices.values())
        writers = [(own[~self.forged[own]], own[self.forged[own]]) for own in groups]
        self.writers = [(genuine, forged) for genuine, forged in writers if len(genuine) >= 2]
        self.identities = 2 * len(self.writers)
        self.writer_chances = _even_among(self.places[[genuine[0] for genuine, _ in self.writers], 0])

    def draw(self, rng: np.random.Generator) -> Batch:
        """Draw a batch at random."""
        count = min(self.settings.writers_per_batch, len(self.writers))
        chosen = rng.choice(len(self.writers), count, replace=False, p=self.writer_chances)
        drawn = np.stack([self._images_of(writer, rng) for writer in chosen.tolist()])
        image, writer = drawn.ravel(), chosen.repeat(drawn.shape[1])
        images = self._read(image)

        forged, person = self.forged[image], self.people[image]
        same_writer, strangers = writer[:, None] == writer, ~forged & (person[:, None] != person)
        if self.settings.random_share == 0 and forged.any():
            strangers[:] = False
        if limit := self.settings.strangers_per_reference:
            strangers &= (rng.random(strangers.shape) + ~strangers).argsort(1).argsort(1) < limit
        references, queries = np.nonzero(np.where(same_writer, image[:, None] != image, strangers) & ~forged[:, None])
        kinds = np.where(same_writer[references, queries], forged[queries], 2)
        arrays = (2 * writer + forged, references, queries, kinds)
        labels = (to_device(array, self.device) for array in arrays)
        return Batch(images.view(*drawn.shape, *images.shape[1:]), *labels)

    def unwarped(self, rng: np.random.Generator) -> Iterator[Tensor]:
        """Yield model inputs as evaluation sees them, from writers and labels at random."""
        usable = np.flatnonzero(~self.forged | (self.settings.forged_per_writer > 0))
        for drawn in rng.choice(usable, (NORM_BATCHES, NORM_BATCH_SIZE), p=_even_among(self.places[usable, 0])):
            yield as_input(self._read(drawn))

    def _read(self, images: np.ndarray) -> Tensor:
        return to_device(np.stack([self.parts[part].pixels[row] for part, row in self.places[images]]), self.device)

    def _images_of(self, writer: int, rng: np.random.Generator) -> np.ndarray:
        """Draw a writer's images. Genuine ones fill any gaps, so that kernels always meet the same shape."""
        genuine, forged = self.writers[writer]
        forged = rng.permutation(forged)[: self.settings.forged_per_writer]
        wanted = self.settings.genuine_per_writer + self.settings.forged_per_writer - len(forged)
        return np.concatenate([np.resize(rng.permutation(genuine), wanted), forged])


def _even_among(parts: np.ndarray) -> np.ndarray | None:
    """Return each item's chance, such that all datasets have the same. None is NumPy's word for equal chances."""
    weights = 1 / np.bincount(parts)[parts]
    return weights / weights.sum() if parts.any() else None
