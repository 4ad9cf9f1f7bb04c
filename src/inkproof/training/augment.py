"""Random warps and pens. Each writer is changed as a whole, which makes a new writer, and each image a little more."""

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional as F

from inkproof.config import TrainConfig
from inkproof.models.inference import as_input
from inkproof.models.runtime import to_device

# The largest change to each entry of the affine map; the image spans -1 to 1.
PER_WRITER = np.array([[0.045, 0.15, 0], [0.15, 0.045, 0]])
PER_IMAGE = np.array([[0.09, 0.075, 0.06], [0.12, 0.12, 0.09]])
BEND, WRITERS_BEND, BEND_KNOTS = 0.04, 0.12, (3, 5)


def augment(images: Tensor, settings: TrainConfig, scale: float, rng: np.random.Generator) -> Tensor:
    """Warp (writers, images of each, height, width) bytes at random, into a model's input `scale` times as large."""
    writers, each, height, width = images.shape
    ink = as_input(images.flatten(0, 1))
    if scale < 1:
        # Few distinct sizes, since kernels and freed memory are reused only within one.
        height, width = (min(side, max(32, 8 * round(side * scale / 8))) for side in (height, width))
        ink = F.interpolate(ink, (height, width), mode="bilinear", antialias=True)

    def noise(*shape: int, strength: float = settings.augmentation) -> np.ndarray:
        return rng.uniform(-strength, strength, shape)

    affine = np.eye(2, 3) + noise(writers, 1, 2, 3) * PER_WRITER + noise(writers, each, 2, 3) * PER_IMAGE
    knots = noise(writers, each, 2, *BEND_KNOTS) * BEND
    if settings.new_writers:
        affine *= rng.choice([-1, 1], (writers, 1, 2, 1))
        knots += noise(writers, 1, 2, *BEND_KNOTS, strength=WRITERS_BEND)
    if spread := settings.pen_variation:
        change = noise(writers, 1, strength=spread) + noise(writers, each, strength=spread)
        ink = with_other_pens(ink, to_device(change.clip(-1, 1), ink.device).to(ink).view(-1, 1, 1, 1))

    affines, bends = (to_device(array, ink.device).flatten(0, 1).to(ink) for array in (affine, knots))
    grid = F.affine_grid(affines, [len(ink), 1, height, width], False)
    bend = F.interpolate(bends, (height, width), mode="bicubic", align_corners=True).permute(0, 2, 3, 1)
    return F.grid_sample(ink, grid + bend, align_corners=False).to(memory_format=torch.channels_last)


def with_other_pens(ink: Tensor, change: Tensor) -> Tensor:
    """Redraw ink with another pen. A change of 1 broadens the strokes by about a pixel, and one of -1 thins them."""
    padded = F.pad(ink, (1, 1, 1, 1))
    # Shifted views: on a CPU, pooling a single channel is not vectorised.
    height, width = ink.shape[2:]
    around = torch.stack([padded[..., y : y + height, x : x + width] for y in range(3) for x in range(3)])
    return torch.where(change > 0, ink.lerp(around.amax(0), 0.6 * change), ink.lerp(ink * around.mean(0), -change))
