"""Random warps. Each writer is distorted as a whole, which makes a new writer, and each image a little more."""

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional as F

from inkproof.models.inference import as_input

# The largest change to each entry of the affine map; the image spans -1 to 1.
PER_WRITER = np.array([[0.045, 0.15, 0], [0.15, 0.045, 0]])
PER_IMAGE = np.array([[0.09, 0.075, 0.06], [0.12, 0.12, 0.09]])
BEND, BEND_KNOTS = 0.04, (3, 5)


def augment(images: Tensor, strength: float, scale: float, rng: np.random.Generator) -> Tensor:
    """(writers, images of each, height, width) bytes -> model input, `scale` times as large."""
    writers, each, height, width = images.shape
    ink = as_input(images.flatten(0, 1))
    if scale < 1:
        # Few distinct sizes, since kernels are tuned for each.
        height, width = (min(side, max(32, 8 * round(side * scale / 8))) for side in (height, width))
        ink = F.interpolate(ink, (height, width), mode="bilinear", antialias=True)

    def noise(*shape: int) -> np.ndarray:
        return rng.uniform(-strength, strength, shape)

    affine = np.eye(2, 3) + noise(writers, 1, 2, 3) * PER_WRITER + noise(writers, each, 2, 3) * PER_IMAGE
    grid = F.affine_grid(torch.from_numpy(affine).flatten(0, 1).to(ink), [len(ink), 1, height, width], False)
    knots = torch.from_numpy(noise(len(ink), 2, *BEND_KNOTS) * BEND).to(ink)
    bend = F.interpolate(knots, (height, width), mode="bicubic", align_corners=True).permute(0, 2, 3, 1)
    return F.grid_sample(ink, grid + bend, align_corners=False).to(memory_format=torch.channels_last)
