"""A signer's references, and their file. It keeps the images, so that any later model can encode them afresh."""

import json
from dataclasses import dataclass, field
from os import PathLike
from pathlib import Path
from typing import Self

import numpy as np
import safetensors.numpy
from safetensors import SafetensorError

from inkproof.errors import InputError, Unreadable
from inkproof.files import MAX_FILE_BYTES, bytes_digest, digest, read_limited, replacing
from inkproof.imaging.signatures import networks_digest
from inkproof.scores import Scores
from inkproof.verifier.encodings import Encoding, Measures
from inkproof.verifier.signer import Signer

FORMAT_VERSION = 2
_KEY = "inkproof.enrolment"


@dataclass(eq=False)
class Enrolment:
    """A signer's references, encoded once for many verifications. It is biometric data.

    `Verifier.enrol` makes one, and its `len` is the number of references. It keeps the images too, so that any
    other model can encode them afresh.
    """

    images: list[bytes] = field(repr=False)  # grey PNG files, cut to their boxes
    model: str  # the identity of the only model for which `encodings` hold
    encodings: list[Encoding] = field(repr=False)  # none if they came from other networks than this inkproof's
    name: str = "the enrolment"
    disagreeing: list[str] = field(default_factory=list)  # as found when enrolling; each verdict looks again
    among: Scores | None = field(default=None, repr=False)  # as in Signer
    signers: dict[str, Signer] = field(default_factory=dict, repr=False)  # by model, once this process has used it

    def __post_init__(self) -> None:
        if self.among is not None:
            self.signers[self.model] = Signer(self.image_names, self.encodings, self.among)

    def __len__(self) -> int:
        return len(self.images)

    @property
    def image_names(self) -> list[str]:
        """The names by which messages call its references."""
        return [f"image {number + 1} of {self.name}" for number in range(len(self))]

    def to_bytes(self) -> bytes:
        """Return the content of its file."""
        arrays: dict[str, np.ndarray] = {
            f"image.{n}": np.frombuffer(image, np.uint8) for n, image in enumerate(self.images)
        }
        if self.among is not None:
            features, thumbnails, measures, styles = (np.array(each) for each in zip(*self.encodings, strict=True))
            arrays |= {"features": features, "sketches": thumbnails, "measures": measures, "styles": styles}
            arrays["among"] = self.among
        about = {"format_version": FORMAT_VERSION, "model": self.model, "networks": networks_digest()}
        about["sha256"] = _checksum(arrays)
        return safetensors.numpy.save(arrays, {_KEY: json.dumps(about)})

    def save(self, path: str | PathLike[str]) -> None:
        """Write it to a file that only its owner may read, hidden from any git repository.

        Args:
            path: Where to write. A file that is there is replaced.

        Raises:
            InputError: It is larger than 256 MiB, or git tracks the path.
        """
        if len(data := self.to_bytes()) > MAX_FILE_BYTES:
            raise InputError(
                f"{path} would be larger than {MAX_FILE_BYTES >> 20} MiB: enrol fewer images, or give a box"
            )
        with replacing(Path(path), private=True) as partial:
            partial.write_bytes(data)

    @classmethod
    def load(cls, path: str | PathLike[str]) -> Self:
        """Read an enrolment from a file.

        Args:
            path: A file that `save` or `inkproof enrol` wrote, with this or an earlier release.

        Raises:
            InputError: The file is missing or damaged.
        """
        return cls.from_bytes(read_limited(Path(path)), str(path))

    @classmethod
    def from_bytes(cls, data: bytes, name: str = "the enrolment") -> Self:
        """Read what `to_bytes` returned, or raise `InputError`. Messages call it `name`."""
        try:
            about = json.loads(json.loads(data[8 : 8 + int.from_bytes(data[:8], "little")])["__metadata__"][_KEY])
            if about["format_version"] not in (1, FORMAT_VERSION):
                raise ValueError("it is from a later inkproof")
            arrays = safetensors.numpy.load(data)
            if about["sha256"] != _checksum(arrays):
                raise ValueError("its checksum is wrong")
            images = [arrays[f"image.{n}"].tobytes() for n in range(sum(key.startswith("image.") for key in arrays))]
            # Features from before the present networks may be of a stamp or of print, so they are made afresh.
            if about.get("networks") != networks_digest() or "among" not in arrays:
                return cls(images, str(about["model"]), [], name)
            measures = [Measures(*each) for each in arrays["measures"].tolist()]
            stored = zip(arrays["features"], arrays["sketches"], measures, arrays["styles"], strict=True)
            encodings = [Encoding(*parts) for parts in stored]
            if arrays["among"].shape != (len(images), len(encodings)) or len(images) != len(encodings):
                raise ValueError("its scores are not those of its images")
            return cls(images, str(about["model"]), encodings, name, among=arrays["among"])
        except (ValueError, KeyError, TypeError, SafetensorError) as error:
            raise Unreadable(f"{name}: not a whole enrolment file: {error}") from error


def is_enrolment(data: object) -> bool:
    """Return whether some bytes start as an enrolment's file does."""
    return isinstance(data, bytes) and data[8:9] == b"{" and _KEY.encode() in data[:64]


def holds_an_enrolment(path: Path) -> bool:
    """Return whether a path is an enrolment's file."""
    if not path.is_file():
        return False
    with path.open("rb") as file:
        return is_enrolment(file.read(1024))


def _checksum(arrays: dict[str, np.ndarray]) -> str:
    return digest({name: bytes_digest(array.tobytes()) for name, array in arrays.items()})
