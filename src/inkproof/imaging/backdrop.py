"""What lies behind and around a signature: a cheque's security pattern, squared paper, the grain of a desk.

Left in, these would make any two images of the same paper score as alike.
"""

import cv2
import numpy as np

from inkproof.errors import UnusableImage
from inkproof.imaging.decode import Pixels
from inkproof.imaging.paper import MIN_CONTRAST
from inkproof.imaging.strokes import grown

CELLS = (6, 12)
DARKEST_PATTERN, PATTERN_SPREAD = 100, 1.15
MAX_EXITS = 40  # how often marks may leave the image; a tightly cut Chinese signature does so up to 30 times


def without_pattern(dark: Pixels) -> Pixels:
    """A pale tone that shows in every part of the image is the paper's."""
    if min(dark.shape) < max(CELLS):
        return dark
    rows, columns = (np.arange(cells) * side // cells for cells, side in zip(CELLS, dark.shape, strict=True))
    bands = np.stack([band.max(0) for band in np.split(dark, rows[1:])])
    faintest, usual = np.quantile(np.maximum.reduceat(bands, columns, 1), [0.03, 0.3])
    if faintest < 0.6 * MIN_CONTRAST or usual > DARKEST_PATTERN:
        return dark
    return np.asarray(dark * (grown(dark, 3) > PATTERN_SPREAD * usual))


def erase_surroundings(dark: Pixels, mask: Pixels) -> bool:
    """If marks keep running off the image, erase all that hang together with them. Changes `dark` in place."""
    rim = np.concatenate([mask[0], mask[:, -1], mask[-1, ::-1], mask[::-1, 0]])
    if np.count_nonzero(np.diff(np.flatnonzero(rim)) > 4) <= MAX_EXITS:
        return False
    reach = min(mask.shape) // 20 | 1
    _, groups = cv2.connectedComponents(grown(mask, reach))
    outer = np.isin(groups, np.concatenate([groups[0], groups[-1], groups[:, 0], groups[:, -1]])) & (groups > 0)
    if not mask[~outer].any():
        raise UnusableImage("a pattern or texture fills the image, and no signature can be told from it")
    dark[outer] = 0
    return True
