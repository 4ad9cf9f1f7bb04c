"""Stand-ins for skilled forgeries, made from genuine signatures."""

import cv2
import numpy as np

from inkproof.imaging.decode import Pixels

KNOTS = (4, 10)
SLIP = 0.05  # the spread of each knot's displacement, as a share of the height; a third as much of the width


def imitate(images: Pixels, rng: np.random.Generator) -> Pixels:
    """Warp genuine signatures a little.

    They keep the signer's own strokes and pen, so they beat most real forgeries.
    """
    height, width = images.shape[1:]
    grid = np.indices((height, width), np.float32)[::-1].transpose(1, 2, 0)
    slips = rng.normal(0, SLIP, (len(images), *KNOTS, 2)) * (width / 3, height)
    maps = (
        grid + cv2.resize(slip.astype(np.float32), (width, height), interpolation=cv2.INTER_CUBIC) for slip in slips
    )
    return np.stack(
        [cv2.remap(image, where, None, cv2.INTER_LINEAR) for image, where in zip(images, maps, strict=True)]
    )
