"""Find where the signatures are in an image."""

from dataclasses import dataclass

from inkproof.errors import Unsigned, UnusableImage
from inkproof.imaging.signatures import find_signatures
from inkproof.verifier.references import Named


@dataclass(frozen=True)
class Location:
    """The place of a signature in an image."""

    box: list[int]  # left, top, width and height, in pixels of the upright image
    confidence: float  # from 0 to 1


def locate(image: Named) -> list[Location]:
    """List an image's signatures, the most certain first. An unsigned image has none."""
    try:
        grey, searched = image.scan.read()
        return [Location(each.outline(searched), round(each.confidence, 3)) for each in find_signatures(grey)]
    except Unsigned:
        return []
    except UnusableImage as error:
        raise error.about(image.name) from error
