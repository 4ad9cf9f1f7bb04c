"""model.json: all that must be known about a set of weights to verify with them. It names nobody."""

from functools import cached_property
from pathlib import Path
from typing import Any, Final, Literal, Self

import numpy as np
from pydantic import AliasChoices, BaseModel, Field, ValidationError, model_validator

from inkproof.config import DESIGNS, LATEST_PREPROCESSING, Architecture, Design, Profile
from inkproof.errors import InputError
from inkproof.files import file_digest

FORMAT_VERSION: Final = 5
CARD = "model.json"
WEIGHTS = "weights.safetensors"


class Preprocessing(BaseModel, frozen=True):
    version: Literal[1, 2] = LATEST_PREPROCESSING
    profile: Profile


class Thresholds(BaseModel):
    equal_error: float


class Fusion(BaseModel):
    """How the references' agreement among themselves, a mean logit, moves a score."""

    weight: float
    typical: float
    low: float  # agreement counts only within the range that validation writers showed
    high: float
    spread_weight: float = 0  # how much their disagreement from pair to pair widens the band of review


class Bound(BaseModel):
    """For each of the calibration's rates, the score that at most so many of one kind of query go past."""

    thresholds: list[float]
    images: int  # distinct queries behind them


class Level(BaseModel):
    """The calibration for one number of references."""

    references: int
    fusion: Fusion
    outlier: float  # a reference that scores below this against the others disagrees with them
    bounds: dict[str, Bound]
    log_odds: tuple[float, float]  # of being genuine: slope and intercept over the score's logit
    # From the calibration's domain. References beyond the first are on its fringe, and beyond the second unfamiliar.
    typical_distance: float = 0
    max_distance: float = 0


class Domain(BaseModel):
    """The handwriting that a calibration was made on: a Gaussian over styles, by its mean and scaled main axes."""

    mean: list[float]
    axes: list[list[float]]

    @cached_property
    def arrays(self) -> tuple[np.ndarray, np.ndarray]:
        return np.array(self.mean), np.array(self.axes)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Domain) and (self.mean, self.axes) == (other.mean, other.axes)


class Calibration(BaseModel):
    rates: list[float]
    levels: list[Level]
    domain: Domain | None = None  # format 4 has none, so no signer is known to resemble its validation writers

    def level_for(self, references: int) -> Level | None:
        """More references than were calibrated only steady a score, so the thresholds for fewer are safe."""
        return next((level for level in reversed(self.levels) if level.references <= references), None)


class Probe(BaseModel):
    """Two synthetic image files in base64, and the score that they had when the model was saved."""

    reference: str
    query: str
    score: float


class TrainedOn(BaseModel):
    data_hash: str
    synthetic: bool
    skilled_forgeries: bool
    # Hashes, its ancestors' included. They recognise people in a dataset, and are useless without it.
    images: list[str] = Field(validation_alias=AliasChoices("images", "people"))  # formats 1 to 3: one for a person
    validated_on: list[str] = []


class Card(BaseModel):
    format_version: Literal[1, 2, 3, 4, 5] = FORMAT_VERSION
    architecture: Architecture
    choices: dict[str, Any] = {}  # of its design; formats 1 and 2 hold MSN as published
    preprocessing: Preprocessing
    thresholds: Thresholds
    trained_on: TrainedOn
    weights_sha256: str = ""  # known once they are written
    # Format 1 has neither.
    calibration: Calibration | None = None
    probe: Probe | None = None

    @property
    def design(self) -> Design:
        return DESIGNS[self.architecture].model_validate(self.choices)

    @model_validator(mode="after")
    def _design_is_known(self) -> Self:
        _ = self.design
        return self


def read_card(folder: Path) -> Card:
    if not (folder / CARD).is_file():
        raise InputError(f"{folder} is not a model folder: it has no {CARD}")
    try:
        return Card.model_validate_json((folder / CARD).read_bytes())
    except ValidationError as error:
        fault = error.errors()[0]
        cause = f"{'.'.join(map(str, fault['loc']))} {fault['msg']}".strip()
        raise InputError(f"{folder / CARD} is damaged, or from a later inkproof: {cause}") from error


def identity(folder: Path) -> str:
    """Identifies a model by its content: the card holds the hash of the weights."""
    return file_digest(folder / CARD)
