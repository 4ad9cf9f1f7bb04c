"""Turn a file's bytes into a model's input, for training and serving alike."""

from pathlib import Path

import numpy as np

from inkproof.config import Profile
from inkproof.errors import UnusableImage, WrongPlace
from inkproof.imaging import ink, msn_preprocessing
from inkproof.imaging.decode import Pixels, decode
from inkproof.imaging.scan import Box
from inkproof.imaging.signatures import Signature, find_signatures


def preprocess(data: bytes, profile: Profile) -> Pixels:
    """Preprocess a file into bright ink on black, cropped and stretched to the profile's size."""
    return preprocess_decoded(decode(data), profile)


def preprocess_or_blank(profile: Profile, path: Path) -> Pixels:
    """Preprocess a file, or return a blank image if it is unusable."""
    try:
        return preprocess(path.read_bytes(), profile)
    except UnusableImage:
        return np.zeros((profile.height, profile.width), np.uint8)


def preprocess_decoded(grey: Pixels, profile: Profile) -> Pixels:
    """Preprocess an image that must hold exactly one signature."""
    signature, *others = signatures_in(grey, profile)
    if others:
        raise WrongPlace(f"it holds {1 + len(others)} signatures: give the `box` of the one that is meant")
    signature.check_sure()
    return fitted(ink_of(signature, profile), profile)


def finds_signatures(profile: Profile) -> bool:
    """Return whether signatures are looked for. The papers' preprocessing takes the whole image for one."""
    return profile.method != "paper"


def signatures_in(grey: Pixels, profile: Profile) -> list[Signature]:
    """Return an image's signatures as a profile sees them, the most certain first."""
    if finds_signatures(profile):
        return find_signatures(grey, profile.min_component)
    whole = msn_preprocessing.extract_ink(grey, profile.min_component)
    return [Signature(whole, (whole > 0).view(np.uint8), Box.around(grey), confidence=1.0)]


def ink_of(signature: Signature, profile: Profile) -> Pixels:
    """Return a signature's normalised ink, at its own size."""
    if finds_signatures(profile):
        return ink.normalised(signature.dark, signature.mask, profile.even_tone)
    return signature.dark


def fitted(cropped: Pixels, profile: Profile) -> Pixels:
    """Stretch ink to a profile's size."""
    return ink.resize(cropped, profile.height, profile.width)
