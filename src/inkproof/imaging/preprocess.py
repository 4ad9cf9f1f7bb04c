"""The one road from a file's bytes to a model's input, for training and serving alike."""

from pathlib import Path

import numpy as np

from inkproof.config import LATEST_PREPROCESSING, Profile
from inkproof.errors import UnusableImage
from inkproof.imaging import ink, published, version1
from inkproof.imaging.decode import Pixels, decode

VERSIONS = {1: version1.extract_ink, 2: ink.extract_ink}


def preprocess(data: bytes, profile: Profile, version: int = LATEST_PREPROCESSING) -> Pixels:
    """The paper's inverse image: bright ink on black, cropped and stretched to the profile's size."""
    return preprocess_decoded(decode(data), profile, version)


def preprocess_or_blank(profile: Profile, version: int, path: Path) -> Pixels:
    """What is usable always holds some ink."""
    try:
        return preprocess(path.read_bytes(), profile, version)
    except UnusableImage:
        return np.zeros((profile.height, profile.width), np.uint8)


def preprocess_decoded(grey: Pixels, profile: Profile, version: int = LATEST_PREPROCESSING) -> Pixels:
    return fitted(ink_of(grey, profile, version), profile)


def ink_of(grey: Pixels, profile: Profile, version: int) -> Pixels:
    if profile.method == "paper":
        return published.extract_ink(grey, profile.min_component)
    return VERSIONS[version](grey, profile.min_component, profile.even_tone)


def fitted(cropped: Pixels, profile: Profile) -> Pixels:
    return ink.resize(cropped, profile.height, profile.width)
