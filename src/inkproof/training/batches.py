"""Batches of a few writers, in which every genuine image is a reference for all the others."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
import pandas as pd
import torch
from torch import Tensor

from inkproof.config import Train
from inkproof.data.manifest import GENUINE
from inkproof.imaging.decode import Pixels
from inkproof.models.inference import as_input

NORM_BATCHES, NORM_BATCH_SIZE = 8, 32


class Batch(NamedTuple):
    images: Tensor  # (writers, images of each, height, width) bytes
    identities: Tensor  # a class for each writer's genuine signatures, and another for their forgeries
    references: Tensor  # this and the rest have an entry for each pair
    queries: Tensor
    kinds: Tensor  # positions in KINDS


class Batches:
    def __init__(self, pixels: Pixels, images: pd.DataFrame, settings: Train, device: torch.device) -> None:
        self.settings, self.device = settings, device
        self.rows = images.index.to_numpy()
        self.forged = images.label.to_numpy() != GENUINE
        self.people, _ = pd.factorize(images.person)
        # Each writer's genuine and forged images, as positions in `images`.
        groups = (np.asarray(own) for own in images.groupby("writer").indices.values())
        writers = [(own[~self.forged[own]], own[self.forged[own]]) for own in groups]
        self.writers = [(genuine, forged) for genuine, forged in writers if len(genuine) >= 2]
        self.identities = 2 * len(self.writers)
        self.pixels = pixels
        self.on_device = torch.from_numpy(pixels[self.rows]).to(device) if device.type == "cuda" else None

    def draw(self, rng: np.random.Generator) -> Batch:
        chosen = rng.choice(len(self.writers), min(self.settings.writers_per_batch, len(self.writers)), replace=False)
        drawn = np.stack([self._images_of(writer, rng) for writer in chosen])
        images = torch.from_numpy(self.pixels[self.rows[drawn]]) if self.on_device is None else self.on_device[drawn]

        image, writer = drawn.ravel(), chosen.repeat(drawn.shape[1])
        forged, person = self.forged[image], self.people[image]
        same_writer = writer[:, None] == writer
        useful = np.where(same_writer, image[:, None] != image, ~forged & (person[:, None] != person))
        references, queries = np.nonzero(useful & ~forged[:, None])
        kinds = np.where(same_writer[references, queries], forged[queries], 2)
        arrays = (2 * writer + forged, references, queries, kinds)
        return Batch(images, *(torch.from_numpy(array).to(self.device, non_blocking=True) for array in arrays))

    def unwarped(self, rng: np.random.Generator) -> Iterator[Tensor]:
        """Model inputs as evaluation sees them, from writers and labels at random."""
        for drawn in rng.choice(self.rows, (NORM_BATCHES, NORM_BATCH_SIZE)):
            yield as_input(torch.from_numpy(self.pixels[drawn]).to(self.device))

    def _images_of(self, writer: int, rng: np.random.Generator) -> np.ndarray:
        """Always as many, so that kernels meet one shape: genuine images, repeated if need be, fill the gaps."""
        genuine, forged = self.writers[writer]
        forged = rng.permutation(forged)[: self.settings.forged_per_writer]
        wanted = self.settings.genuine_per_writer + self.settings.forged_per_writer - len(forged)
        return np.concatenate([np.resize(rng.permutation(genuine), wanted), forged])
