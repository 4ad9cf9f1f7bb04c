"""The one road from a file's bytes to a model's input, for training and serving alike."""

from inkproof.config import Profile
from inkproof.imaging.decode import Pixels, decode
from inkproof.imaging.ink import extract_ink, resize


def preprocess(data: bytes, profile: Profile) -> Pixels:
    """The paper's inverse image: bright ink on black, cropped and stretched to the profile's size."""
    ink = extract_ink(decode(data), profile.min_component, profile.even_tone)
    return resize(ink, profile.height, profile.width)
