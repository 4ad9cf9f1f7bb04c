"""The sections of params.yaml, with their types, limits and defaults. `inkproof.settings` puts them together."""

import re
from pathlib import Path
from typing import Annotated, Any, ClassVar, Literal, Self

from pydantic import (
    BaseModel,
    ConfigDict,
    Field,
    NonNegativeInt,
    PositiveInt,
    ValidationError,
    field_serializer,
    field_validator,
    model_validator,
)

from inkproof.errors import InputError

# The two labels. A pair of genuine signatures, and the decision that a query is one, use the same word.
GENUINE, FORGED = "genuine", "forged"
# A dataset's name becomes a folder, a DVC stage, a shell word and a registered model.
NAME = r"[a-z][a-z0-9]*([-_][a-z0-9]+)*"
REGISTERED_PREFIX = "inkproof-"  # before a dataset's name

Protocol = Literal["strict", "paper"]
Share = Annotated[float, Field(ge=0, le=1)]
Amount = Annotated[float, Field(ge=0, allow_inf_nan=False)]
Side = Annotated[int, Field(ge=32, le=1024)]


def merged(base: Any, overrides: Any) -> Any:
    """Lay nested settings over others, key by key."""
    if isinstance(base, dict) and isinstance(overrides, dict):
        return base | {key: merged(base.get(key), value) for key, value in overrides.items()}
    return overrides


class Section(BaseModel):
    """A group of settings that cannot be changed, and in which an unknown key is an error."""

    model_config = ConfigDict(extra="forbid", frozen=True, validate_default=True)


class Synthetic(Section):
    """The size and seed of a generated dataset."""

    writers: PositiveInt = 100
    genuine: PositiveInt = 8
    forged: NonNegativeInt = 6
    seed: NonNegativeInt = 0


class Audit(Section):
    """The treatment of duplicate and unusable images."""

    duplicates: Literal["drop", "keep"] = "drop"
    max_unusable: Share = 0.05


class Profile(Section):
    """The size and style of a model's input."""

    height: Side = 155
    width: Side = 220
    min_component: NonNegativeInt = 10
    even_tone: bool = True
    method: Literal["inkproof", "paper"] = "inkproof"


class Split(Section):
    """The division of people between training, validation and test."""

    seed: NonNegativeInt = 0
    validation: Annotated[float, Field(gt=0, lt=0.5)] = 0.2
    test: Annotated[float, Field(gt=0, lt=0.5)] = 0.2
    folds: Annotated[int, Field(ge=3)] | None = None
    fold: PositiveInt = 1

    @model_validator(mode="after")
    def _fold_exists(self) -> Self:
        if self.fold > (self.folds or 1):
            raise ValueError(f"fold {self.fold} needs at least as many `folds`")
        return self


class Pairs(Section):
    """The number of pairs that a model is measured on."""

    max_per_writer: PositiveInt = 500


class TrainConfig(Section):
    """The settings of a training. params.yaml explains each."""

    seed: NonNegativeInt = 0
    steps: NonNegativeInt = 800
    also_on: list[str] = []
    writers_per_batch: Annotated[int, Field(ge=2)] = 8
    genuine_per_writer: Annotated[int, Field(ge=2)] = 2
    forged_per_writer: NonNegativeInt = 2
    strangers_per_reference: PositiveInt | None = None
    learning_rate: Amount = 0.002
    muon_learning_rate: Amount = 0.02
    weight_decay: Amount = 0.02
    random_share: Annotated[float, Field(ge=0, lt=1)] = 0.4
    identity_weight: Amount = 1.0
    ranking_weight: Amount = 0.0
    augmentation: Amount = 1.0
    new_writers: bool = False
    pen_variation: Share = 0.0
    start_scale: Annotated[float, Field(gt=0, le=1)] = 0.35
    validations: PositiveInt = 4


class ModelConfig(Section):
    """An architecture's section of params.yaml. Each architecture adds its hyperparameters in a subclass."""

    train_defaults: ClassVar[dict[str, Any]] = {}  # where its training differs from the general `train` section
    max_pixels: ClassVar[int] = 1024 * 1024  # of its input

    profile: str = "standard"
    start_from: str | None = None
    train: TrainConfig = Field(default_factory=dict)  # type: ignore[assignment]  # overrides the general `train`

    def hyperparameters(self) -> dict[str, Any]:
        """Return the settings that shape the network, which a saved model needs."""
        return self.model_dump(exclude={*ModelConfig.model_fields, "backbone"})

    @property
    def pretrained(self) -> str | None:
        """The hub name or path of the backbone's first weights, if the subclass has a `backbone` setting."""
        return getattr(self, "backbone", None)

    @property
    def parent_folder(self) -> Path | None:
        """The folder that `start_from` names, unless it names a registered model."""
        return None if not self.start_from or self.start_from.startswith("models:") else Path(self.start_from)

    @field_validator("start_from")
    @classmethod
    def _names_a_model(cls, uri: str | None) -> str | None:
        if uri is not None and not re.fullmatch(r"models:/[\w.-]+(/\d+|@[\w-]+)|(?!\w\w+:).+", uri):
            raise ValueError("write models:/NAME/VERSION, models:/NAME@ALIAS or the path of a model folder")
        return uri

    @field_validator("train", mode="before")
    @classmethod
    def _over_its_own_defaults(cls, overrides: Any) -> Any:
        return merged(cls.train_defaults, overrides)

    @field_serializer("train")
    def _only_overrides(self, train: TrainConfig) -> dict[str, Any]:
        return train.model_dump(exclude_unset=True)


class Evaluate(Section):
    """The precision of the report's intervals."""

    resamples: Annotated[int, Field(ge=100, le=100_000)] = 2000


class Promote(Section):
    """The gates that a model must pass to become champion."""

    automatic: bool = True
    max_skilled_eer: Share = 0.2
    max_random_eer: Share = 0.15
    max_stranger_ratio: Amount = 0.75
    min_stranger_eer: Share = 0.15


def validated[SectionT: Section](kind: type[SectionT], values: Any, path: Path, *prefix: str) -> SectionT:
    """Validate a file's values as a section, or raise `InputError` with the key of each fault."""
    try:
        return kind.model_validate(values)
    except ValidationError as error:
        faults = [
            (".".join(map(str, [*prefix, *fault["loc"]])) or "the file")
            + (": unknown key" if fault["type"] == "extra_forbidden" else f": {fault['msg']}")
            for fault in error.errors()
        ]
        raise InputError(f"{path}: {'; '.join(faults)}") from error
