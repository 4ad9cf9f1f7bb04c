"""A signer's references, and their file. It keeps the images, so that any later model can encode them afresh."""

import io
import json
from dataclasses import dataclass, field
from functools import cached_property
from os import PathLike
from pathlib import Path
from typing import NamedTuple, Self

import numpy as np
import safetensors.numpy
from numpy.typing import NDArray
from PIL import Image
from safetensors import SafetensorError

from inkproof.errors import InputError
from inkproof.evaluation.decision import Panels, Policy
from inkproof.files import MAX_FILE_BYTES, bytes_digest, digest, read_limited, replacing
from inkproof.imaging.copies import is_copy
from inkproof.imaging.decode import Pixels
from inkproof.models.scores import Scores

FORMAT_VERSION = 1
_KEY = "inkproof.enrolment"


class Sample(NamedTuple):
    """What one model makes of one image."""

    features: NDArray[np.float32]
    sketch: Pixels


@dataclass(frozen=True)
class Signer:
    """What one model makes of a set of references."""

    names: list[str]
    samples: list[Sample]
    among: Scores  # each sample's score with each other

    @cached_property
    def panel(self) -> Panels:
        return Panels.of(np.ones((1, len(self.samples)), bool), self.among)

    def original_of(self, query: Sample, thorough: bool) -> str | None:
        """The reference that the query is a copy of."""
        pairs = zip(self.names, self.samples, strict=True)
        return next((name for name, own in pairs if is_copy(own.sketch, query.sketch, thorough)), None)

    def disagreeing(self, policy: Policy | None) -> list[str]:
        return [self.names[at] for at in np.flatnonzero(policy.outliers(self.panel))] if policy else []


@dataclass(eq=False)
class Enrolment:
    images: list[bytes] = field(repr=False)  # grey PNG files, cut to their boxes
    model: str  # the identity of the only model for which `samples` hold
    samples: list[Sample] = field(repr=False)
    name: str = "the enrolment"
    disagreeing: list[str] = field(default_factory=list)  # as found when enrolling; each verdict looks again
    among: Scores | None = field(default=None, repr=False)  # as in Signer; files from before 0.5 lack it
    signers: dict[str, Signer] = field(default_factory=dict, repr=False)  # by model, once this process has used it

    def __post_init__(self) -> None:
        if self.among is not None:
            self.signers[self.model] = Signer(self.image_names, self.samples, self.among)

    def __len__(self) -> int:
        return len(self.images)

    @property
    def image_names(self) -> list[str]:
        return [f"image {number + 1} of {self.name}" for number in range(len(self))]

    def to_bytes(self) -> bytes:
        arrays: dict[str, np.ndarray] = {
            f"image.{n}": np.frombuffer(image, np.uint8) for n, image in enumerate(self.images)
        }
        arrays["features"] = np.stack([sample.features for sample in self.samples])
        arrays["sketches"] = np.stack([sample.sketch for sample in self.samples])
        arrays |= {} if self.among is None else {"among": self.among}
        about = {"format_version": FORMAT_VERSION, "model": self.model, "sha256": _checksum(arrays)}
        return safetensors.numpy.save(arrays, {_KEY: json.dumps(about)})

    def save(self, path: str | PathLike[str]) -> None:
        if len(data := self.to_bytes()) > MAX_FILE_BYTES:
            raise InputError(
                f"{path} would be larger than {MAX_FILE_BYTES >> 20} MiB: enrol fewer images, or give a box"
            )
        with replacing(Path(path), private=True) as partial:
            partial.write_bytes(data)

    @classmethod
    def load(cls, path: str | PathLike[str]) -> Self:
        return cls.from_bytes(read_limited(Path(path)), str(path))

    @classmethod
    def from_bytes(cls, data: bytes, name: str = "the enrolment") -> Self:
        try:
            about = json.loads(json.loads(data[8 : 8 + int.from_bytes(data[:8], "little")])["__metadata__"][_KEY])
            if about["format_version"] != FORMAT_VERSION:
                raise ValueError("it is from a later inkproof")
            arrays = safetensors.numpy.load(data)
            if about["sha256"] != _checksum(arrays):
                raise ValueError("its checksum is wrong")
            samples = [Sample(*pair) for pair in zip(arrays["features"], arrays["sketches"], strict=True)]
            images = [arrays[f"image.{n}"].tobytes() for n in range(len(samples))]
            if "among" in arrays and arrays["among"].shape != (len(samples), len(samples)):
                raise ValueError("its scores are not those of its images")
            return cls(images, str(about["model"]), samples, name, among=arrays.get("among"))
        except (ValueError, KeyError, TypeError, SafetensorError) as error:
            raise InputError(f"{name}: not a whole enrolment file: {error}") from error


def is_enrolment(data: object) -> bool:
    return isinstance(data, bytes) and data[8:9] == b"{" and _KEY.encode() in data[:64]


def holds_an_enrolment(path: Path) -> bool:
    if not path.is_file():
        return False
    with path.open("rb") as file:
        return is_enrolment(file.read(1024))


def as_png(grey: Pixels) -> bytes:
    Image.fromarray(grey).save(file := io.BytesIO(), "PNG", compress_level=3)
    return file.getvalue()


def _checksum(arrays: dict[str, np.ndarray]) -> str:
    return digest({name: bytes_digest(array.tobytes()) for name, array in arrays.items()})
