"""A signature as one model has encoded it, with the plain measures that the checks on a verdict need."""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from inkproof.bundle.saved import SavedModel
from inkproof.imaging.decode import Pixels
from inkproof.imaging.preprocess import fitted, ink_of
from inkproof.imaging.scan import Box
from inkproof.imaging.signatures import Signature
from inkproof.imaging.strokes import pen_width
from inkproof.imaging.thumbnails import direction, elongation, thumbnail
from inkproof.models.inference import encode, styles_of


class Measures(NamedTuple):
    """The plain measures of a signature's capture that the checks on a verdict need."""

    elongation: float  # the logarithm of how much wider than high the ink spreads
    pen: float  # the logarithm of the pen's width, as a share of the signature's mean side
    pixels: float  # the longer side in the scan
    lying: float  # these two are the real and the imaginary part of its `direction` in the scan
    rising: float
    doubt: float  # as in Signature

    @property
    def direction(self) -> complex:
        """The strokes' main axis, as `thumbnails.direction` gives it."""
        return complex(self.lying, self.rising)


class Encoding(NamedTuple):
    """A signature as one model sees it: all that is needed of a reference."""

    features: NDArray[np.float32]
    thumbnail: Pixels
    measures: Measures
    style: NDArray[np.float32]


class Candidate(NamedTuple):
    """A signature that was found in a scan."""

    encoding: Encoding
    signature: Signature
    searched: Box  # the part of the image that it was found in; its own box is relative to this

    @property
    def box(self) -> list[int]:
        """The left, top, width and height, in pixels of the whole image."""
        return self.signature.outline(self.searched)


def encoding_of(signature: Signature, model: SavedModel) -> Encoding:
    """Encode a signature with a model."""
    profile = model.card.preprocessing.profile
    ink = ink_of(signature, profile)
    features = encode(model.network, image := fitted(ink, profile)[None])
    pen = math.log(pen_width((ink > ink.max() // 2).view(np.uint8)) / math.sqrt(ink.size))
    axis = direction(signature.mask)
    measures = Measures(elongation(ink), pen, max(signature.box[2:]), axis.real, axis.imag, signature.doubt)
    return Encoding(features[0].cpu().numpy(), thumbnail(ink), measures, styles_of(model.network, image, features)[0])
