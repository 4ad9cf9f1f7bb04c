"""Score pairs, encoding each distinct image once."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Self

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor
from tqdm import tqdm

from inkproof.data.arrays import joined
from inkproof.data.pairs import Rows
from inkproof.imaging.decode import Pixels
from inkproof.models.base import SignatureModel
from inkproof.models.runtime import to_device, without_tf32
from inkproof.scores import Scores

# On a CPU, activations should stay in the cache: two full-size images. A GPU wants to be filled.
PIXELS_PER_BATCH = {"cpu": 2 * 155 * 220, "cuda": 256 * 155 * 220}
PAIR_BATCHES = {"cpu": 1, "cuda": 32}
BYTES_AT_ONCE = 256 << 20  # of features


def as_input(images: Tensor) -> Tensor:
    """Convert (images, height, width) bytes into what `encode` takes."""
    return (images[..., None] / 255).permute(0, 3, 1, 2)


def encode(model: SignatureModel, images: Pixels) -> Tensor:
    """Return the features of some preprocessed images."""
    return torch.cat(list(_encoded_batches(model, images, np.arange(len(images)))))


@torch.inference_mode()
def _encoded_batches(model: SignatureModel, images: Pixels, rows: Rows) -> Iterator[Tensor]:
    if model.training:
        model.eval()
    size = max(1, PIXELS_PER_BATCH[model.device.type] // images[0].size)
    for at in tqdm(range(0, len(rows), size), "encode", unit="batch", leave=False, disable=None, delay=2):
        with without_tf32(model.device):
            features = model.encode(as_input(to_device(images[rows[at : at + size]], model.device)))
        yield features


@torch.inference_mode()
def compare(model: SignatureModel, features: Tensor, pairs: Rows) -> Scores:
    """Return the score of each pair: a reference's row of `features`, and a query's."""
    size = model.pairs_at_once(features) * PAIR_BATCHES[features.device.type]
    batches = torch.split(torch.from_numpy(pairs).to(features.device), size)
    with without_tf32(features.device):
        logits = torch.cat([model.compare_rows(features, *batch.T) for batch in batches])
    return model.score(logits.double()).cpu().numpy()


@torch.inference_mode()
def styles_of(model: SignatureModel, images: Pixels, features: Tensor) -> NDArray[np.float32]:
    """Return each image's style vector, from its pixels and features."""
    return model.style(as_input(to_device(images, model.device)), features).cpu().numpy()


def compare_all(model: SignatureModel, references: Tensor, queries: Tensor) -> Scores:
    """Return a (references, queries) table of scores."""
    shape = len(references), len(queries)
    pairs = np.indices(shape).reshape(2, -1).T + np.array([0, len(references)])
    return compare(model, torch.cat([references, queries]), pairs).reshape(shape)


@dataclass(frozen=True)
class EncodedImages:
    """The features of some rows of an array of images. They may be many gigabytes, so few are fetched at once."""

    model: SignatureModel
    images: Pixels
    rows: Rows  # sorted
    features: NDArray[np.float32]

    @classmethod
    def of(cls, model: SignatureModel, images: Pixels, rows: Rows) -> Self:
        """Encode these rows of an array of images."""
        rows = np.unique(rows)
        batches = (batch.cpu().numpy() for batch in _encoded_batches(model, images, rows))
        return cls(model, images, rows, joined(batches, len(rows)))

    def __getitem__(self, rows: Rows) -> Tensor:
        return torch.from_numpy(self.features[self.rows.searchsorted(rows)]).to(self.model.device)

    def score(self, pairs: Rows) -> Scores:
        """Score pairs, each given as the rows of a reference and a query."""
        size, scores = max(1, BYTES_AT_ONCE // (2 * self.features[0].nbytes)), []
        for start in range(0, len(pairs), size):
            rows, among_them = np.unique(pairs[start : start + size], return_inverse=True)
            scores.append(compare(self.model, self[rows], among_them))
        return np.concatenate(scores)


def score_pairs(model: SignatureModel, images: Pixels, pairs: Rows) -> Scores:
    """Score pairs of rows of `images`, encoding each image once."""
    return EncodedImages.of(model, images, pairs).score(pairs)
