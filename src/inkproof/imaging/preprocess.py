"""The one road from a file's bytes to a model's input, for training and serving alike."""

from pathlib import Path

import numpy as np

from inkproof.config import LATEST_PREPROCESSING, Profile
from inkproof.errors import UnusableImage, WrongPlace
from inkproof.imaging import ink, published, version1
from inkproof.imaging.decode import Pixels, decode
from inkproof.imaging.scan import Box
from inkproof.imaging.signatures import Signature, find_signatures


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
    """Preprocess an image that must hold exactly one signature."""
    signature, *others = signatures_in(grey, profile, version)
    if others:
        raise WrongPlace(f"it holds {1 + len(others)} signatures: give the `box` of the one that is meant")
    signature.check_sure()
    return fitted(ink_of(signature, profile, version), profile)


def finds_signatures(profile: Profile, version: int) -> bool:
    """Whether signatures are looked for. The papers' preprocessing and version 1 take the whole image for one."""
    return profile.method != "paper" and version != 1


def signatures_in(grey: Pixels, profile: Profile, version: int) -> list[Signature]:
    if finds_signatures(profile, version):
        return find_signatures(grey, profile.min_component)
    if profile.method == "paper":
        whole = published.extract_ink(grey, profile.min_component)
    else:
        whole = version1.extract_ink(grey, profile.min_component, profile.even_tone)
    return [Signature(whole, (whole > 0).view(np.uint8), Box.around(grey), confidence=1.0)]


def ink_of(signature: Signature, profile: Profile, version: int) -> Pixels:
    if finds_signatures(profile, version):
        return ink.normalised(signature.dark, signature.mask, profile.even_tone)
    return signature.dark


def fitted(cropped: Pixels, profile: Profile) -> Pixels:
    return ink.resize(cropped, profile.height, profile.width)
