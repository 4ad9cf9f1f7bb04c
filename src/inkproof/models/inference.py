"""Score pairs, encoding each distinct image once."""

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor
from tqdm import tqdm

from inkproof.imaging.decode import Pixels
from inkproof.models.base import SignatureModel

# On a CPU, activations should stay in the cache: two full-size images. A GPU wants to be filled.
PIXELS_PER_BATCH = {"cpu": 2 * 155 * 220, "cuda": 256 * 155 * 220}
PAIRS_PER_BATCH = 2048


def as_input(images: Tensor) -> Tensor:
    """(images, height, width) bytes -> what `encode` takes."""
    return (images[..., None] / 255).permute(0, 3, 1, 2)


@torch.inference_mode()
def score_pairs(model: SignatureModel, images: Pixels, pairs: NDArray[np.int64]) -> NDArray[np.float64]:
    """`pairs` has a row for each pair: the indices into `images` of its reference and its query."""
    model.eval()
    device = next(model.parameters()).device
    rows, positions = np.unique(pairs, return_inverse=True)
    size = max(1, PIXELS_PER_BATCH[device.type] // images[0].size)
    starts = tqdm(range(0, len(rows), size), "encode", unit="batch", leave=False, disable=None, delay=2)
    features = torch.cat(
        [model.encode(as_input(torch.from_numpy(images[rows[at : at + size]]).to(device))) for at in starts]
    )
    scores = [
        model.score(model.compare(features[batch[:, 0]], features[batch[:, 1]]).double())
        for batch in torch.split(torch.from_numpy(positions).to(device), PAIRS_PER_BATCH)
    ]
    return torch.cat(scores).cpu().numpy()
