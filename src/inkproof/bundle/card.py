"""The model card, `model.json`: all that must be known about a set of weights to verify with them. It names nobody."""

from functools import cached_property
from pathlib import Path
from typing import Annotated, Any, Final, Literal, Self

import numpy as np
from pydantic import AfterValidator, BaseModel, ValidationError, model_validator

from inkproof.config import ModelConfig, Profile
from inkproof.errors import InputError
from inkproof.files import file_digest
from inkproof.models.catalog import architectures, check_architecture

FORMAT_VERSION: Final = 5
CARD = "model.json"
WEIGHTS = "weights.safetensors"


class Preprocessing(BaseModel, frozen=True):
    """The version and the settings of the preprocessing that a model was trained with."""

    version: Literal[2] = 2  # raise it when the same strokes and profile would give other pixels
    profile: Profile


class Thresholds(BaseModel):
    """The threshold at which the report measures single pairs. Verdicts use the calibration instead."""

    equal_error: float


class Fusion(BaseModel):
    """The rule that adjusts a score by how well the references agree with each other, measured as their mean logit."""

    weight: float
    typical: float
    low: float  # agreement counts only within the range that validation writers showed
    high: float
    spread_weight: float = 0  # how much their disagreement from pair to pair widens the band of review


class Bound(BaseModel):
    """The thresholds for one kind of query. For each of the calibration's rates, at most that share goes past."""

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
    # Of the genuine validation signatures, for a service's metrics: the share that passed, and their median score.
    genuine_passed: float | None = None
    genuine_median: float | None = None


class Domain(BaseModel):
    """The handwriting that a calibration was made on: a Gaussian over styles, by its mean and scaled main axes."""

    mean: list[float]
    axes: list[list[float]]

    @cached_property
    def arrays(self) -> tuple[np.ndarray, np.ndarray]:
        """The mean and the axes as arrays."""
        return np.array(self.mean), np.array(self.axes)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Domain) and (self.mean, self.axes) == (other.mean, other.axes)


class Calibration(BaseModel):
    """A model's thresholds for each error rate and each number of references."""

    rates: list[float]
    levels: list[Level]
    domain: Domain | None = None  # format 4 has none, so no signer is known to resemble its validation writers

    def level_for(self, references: int) -> Level | None:
        """Return the level for this many references, or else for the most that were calibrated, which is safe."""
        return next((level for level in reversed(self.levels) if level.references <= references), None)


class Probe(BaseModel):
    """A pair of synthetic image files in base64, and the score that they had when the model was saved."""

    reference: str
    query: str
    score: float


class TrainedOn(BaseModel):
    """The record of what a model and its ancestors were trained and validated on."""

    data_hash: str
    synthetic: bool
    skilled_forgeries: bool
    # Hashes, its ancestors' included. They recognise people in a dataset, and are useless without it.
    images: list[str]
    validated_on: list[str] = []


class Card(BaseModel):
    """The content of `model.json`."""

    format_version: Literal[4, 5] = FORMAT_VERSION
    architecture: Annotated[str, AfterValidator(check_architecture)]
    choices: dict[str, Any] = {}  # the architecture's hyperparameters
    backbone: str | None = None  # the hub name or hash of its pretrained weights; format 4 does not say
    preprocessing: Preprocessing
    thresholds: Thresholds
    trained_on: TrainedOn
    weights_sha256: str = ""  # known once they are written
    calibration: Calibration | None = None  # a model of the papers' protocol has none
    probe: Probe | None = None

    @property
    def config(self) -> ModelConfig:
        """The settings from which the network is built."""
        return architectures()[self.architecture].config_class.model_validate(self.choices)

    @model_validator(mode="after")
    def _design_is_known(self) -> Self:
        _ = self.config
        return self


def read_card(folder: Path) -> Card:
    """Read a model folder's card, or raise `InputError`."""
    if not (folder / CARD).is_file():
        raise InputError(f"{folder} is not a model folder: it has no {CARD}")
    try:
        return Card.model_validate_json((folder / CARD).read_bytes())
    except ValidationError as error:
        fault = error.errors()[0]
        if (fault["loc"], fault["input"]) in [(("format_version",), number) for number in (1, 2, 3)]:
            raise InputError(
                f"{folder} is from before inkproof 0.5.0, and is no longer read: train it again"
            ) from error
        cause = f"{'.'.join(map(str, fault['loc']))} {fault['msg']}".strip()
        raise InputError(f"{folder / CARD} is damaged, or from a later inkproof: {cause}") from error


def identity(folder: Path) -> str:
    """Return the hash that identifies a model. It covers the weights too, since the card holds their hash."""
    return file_digest(folder / CARD)
