"""The settings of params.yaml: their types, limits and defaults, and how a dataset overrides them."""

import re
from pathlib import Path
from typing import Annotated, Any, Final, Literal, Self

from pydantic import (
    BaseModel,
    ConfigDict,
    Field,
    NonNegativeInt,
    PositiveInt,
    ValidationError,
    ValidationInfo,
    field_serializer,
    field_validator,
    model_validator,
)

from inkproof.errors import InputError
from inkproof.yaml_files import read_yaml

# A name becomes a folder, a DVC stage, a shell word and a registered model.
NAME = r"[a-z][a-z0-9]*([-_][a-z0-9]+)*"

REGISTERED_PREFIX = "inkproof-"  # before a dataset's name
LATEST_PREPROCESSING: Final = 2  # raise it when the same file and profile would give other pixels
MAX_INKNET_PIXELS = 256 * 512  # a batch's tables of matches grow with the square of this, and take 2 GB here

Architecture = Literal["msn", "idn", "inknet"]
AttentionKind = Literal["mutual", "idn", "none"]
Protocol = Literal["strict", "paper"]
Share = Annotated[float, Field(ge=0, le=1)]
Amount = Annotated[float, Field(ge=0, allow_inf_nan=False)]
Side = Annotated[int, Field(ge=32, le=1024)]


def _merged(base: Any, overrides: Any) -> Any:
    if isinstance(base, dict) and isinstance(overrides, dict):
        return base | {key: _merged(base.get(key), value) for key, value in overrides.items()}
    return overrides


class Section(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, validate_default=True)


class Synthetic(Section):
    writers: PositiveInt = 100
    genuine: PositiveInt = 8
    forged: NonNegativeInt = 6
    seed: NonNegativeInt = 0


class Audit(Section):
    duplicates: Literal["drop", "keep"] = "drop"
    max_unusable: Share = 0.05


class Profile(Section):
    height: Side = 155
    width: Side = 220
    min_component: NonNegativeInt = 10
    even_tone: bool = True
    method: Literal["inkproof", "paper"] = "inkproof"


class Split(Section):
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
    max_per_writer: PositiveInt = 500


class Train(Section):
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


class Design(Section):
    """An architecture's section. A paper's model is by default as published."""

    profile: str = "standard"
    start_from: str | None = None
    train: Train = Train()  # what is set here overrides `train` for this model

    def choices(self) -> dict[str, Any]:
        """Those that shape the network."""
        return self.model_dump(exclude={*Design.model_fields, "backbone"})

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

    @field_serializer("train")
    def _only_overrides(self, train: Train) -> dict[str, Any]:
        return train.model_dump(exclude_unset=True)


class Msn(Design):
    pairs: Literal[2, 3, 4] = 4
    attention: AttentionKind = "mutual"
    direction: Literal["original_to_inverse", "inverse_to_original"] = "original_to_inverse"
    guiding: Literal["original", "inverse", "both", "none"] = "original"


class Idn(Design):
    variant: Literal["full", "double_stream", "single_stream"] = "full"


BACKBONE = "timm/resnet18.tv_in1k@bbd144b3e5565108aad885f145491d11bc6ce807"
INKNET_RECIPE = {
    "writers_per_batch": 4,
    "genuine_per_writer": 4,
    "strangers_per_reference": 2,
    "learning_rate": 0.0005,
    "muon_learning_rate": 0.0007,
    "weight_decay": 0.0,
    "ranking_weight": 1.0,
    "augmentation": 1.5,
    "new_writers": True,
    "pen_variation": 0.65,
    "start_scale": 1.0,
}
PROFILES = {"standard": {}, "wide": {"height": 96, "width": 224}}


class Inknet(Design):
    profile: str = "wide"
    backbone: Annotated[str, Field(min_length=1)] | None = BACKBONE
    pen_cues: bool = False
    train: Train = Train.model_validate(INKNET_RECIPE)

    @field_validator("train", mode="before")
    @classmethod
    def _over_its_own_recipe(cls, overrides: Any) -> Any:
        return _merged(INKNET_RECIPE, overrides)


DESIGNS: dict[str, type[Design]] = {"msn": Msn, "idn": Idn, "inknet": Inknet}


class Evaluate(Section):
    resamples: Annotated[int, Field(ge=100, le=100_000)] = 2000


class Promote(Section):
    automatic: bool = True
    max_skilled_eer: Share = 0.2
    max_random_eer: Share = 0.15
    max_stranger_ratio: Amount = 0.75
    min_stranger_eer: Share = 0.15


class Settings(Section):
    """Everything that applies to one dataset."""

    models: Annotated[list[Architecture], Field(min_length=1)] = ["msn", "inknet"]
    protocol: Protocol = "strict"
    synthetic: Synthetic | None = None
    audit: Audit = Audit()
    preprocess: dict[Annotated[str, Field(pattern=r"^[a-z][a-z0-9_]*$")], Profile] = {}
    split: Split = Split()
    pairs: Pairs = Pairs()
    msn: Msn = Msn()
    idn: Idn = Idn()
    inknet: Inknet = Inknet()
    train: Train = Train()
    evaluate: Evaluate = Evaluate()
    promote: Promote = Promote()

    def design_of(self, model: str) -> Design:
        design: Design = getattr(self, model)
        return design

    def profile_of(self, model: str) -> str:
        return self.design_of(model).profile

    def recipe_of(self, model: str) -> Train:
        changes = self.design_of(model).train.model_dump(exclude_unset=True)
        if self.protocol == "paper":  # whose only negatives are skilled forgeries
            changes["random_share"] = 0.0
        return self.train.model_copy(update=changes)

    def lenders_of(self, dataset: str, model: str) -> list[str]:
        """Without the dataset itself, so that one list can serve all that it names."""
        return sorted(set(self.recipe_of(model).also_on) - {dataset})

    @property
    def profiles(self) -> list[str]:
        """The preprocessing profiles that some model uses."""
        return sorted({self.profile_of(model) for model in self.models})

    @field_validator("audit")
    @classmethod
    def _papers_keep_duplicates(cls, audit: Audit, known: ValidationInfo) -> Audit:
        return audit.model_copy(update={"duplicates": "keep"}) if known.data.get("protocol") == "paper" else audit

    @field_validator("preprocess", mode="before")
    @classmethod
    def _over_the_built_in_profiles(cls, profiles: Any) -> Any:
        return _merged(PROFILES, profiles)

    @field_validator("preprocess")
    @classmethod
    def _papers_preprocess_their_way(cls, profiles: dict[str, Profile], known: ValidationInfo) -> dict[str, Profile]:
        change = {"method": "paper"} if known.data.get("protocol") == "paper" else {}
        return {name: profile.model_copy(update=change) for name, profile in profiles.items()}

    @model_validator(mode="after")
    def _profiles_exist(self) -> Self:
        if missing := set(self.profiles) - set(self.preprocess):
            raise ValueError(f"the profile {min(missing)!r} is not defined under preprocess")
        if "inknet" in self.models:
            profile = self.preprocess[self.inknet.profile]
            if profile.height * profile.width > MAX_INKNET_PIXELS:
                raise ValueError(f"inknet takes at most {MAX_INKNET_PIXELS} pixels: shrink {self.inknet.profile!r}")
        return self


def check_dataset_name(name: object) -> None:
    if not (isinstance(name, str) and re.fullmatch(NAME, name) and len(name) <= 50):
        raise InputError(
            f"{name!r} cannot name a dataset: use up to 50 lower-case letters, digits, - and _, starting with a letter"
        )


def load_params(path: Path) -> dict[str, Settings]:
    """Validate the whole file and return each dataset's resolved settings."""
    try:
        return resolve(read_yaml(path), path)
    except FileNotFoundError as error:
        raise InputError(f"there is no {path} here: go to a workspace, or make one with `inkproof init`") from error


def resolve(content: Any, path: Path) -> dict[str, Settings]:
    if not isinstance(content, dict) or not isinstance(datasets := content.get("datasets") or {}, dict):
        raise InputError(f"{path} must be a mapping, and so must its `datasets`: write `NAME: {{}}` for each")
    shared = {key: value for key, value in content.items() if key != "datasets"}
    if "synthetic" in shared:
        raise InputError(f"{path}: `synthetic` belongs under one dataset; at the top it would replace all raw data")

    validated(Settings, shared, path)
    resolved = {}
    for name, overrides in datasets.items():
        check_dataset_name(name)
        own = overrides or {}
        validated(Settings, _merged(shared, own), path, "datasets", name)
        # A dataset's `train` outranks the shared ones of the models. Its faults have been named above, once.
        nearer = {model: {"train": own.get("train", {})} for model in DESIGNS}
        resolved[name] = Settings.model_validate(_merged(_merged(shared, nearer), own))
    for name in resolved:
        _check_lenders(name, resolved, path)
        _check_parents(name, resolved[name], path)
    return resolved


def _check_parents(dataset: str, settings: Settings, path: Path) -> None:
    for model in settings.models:
        if (uri := settings.design_of(model).start_from or "").startswith(f"models:/{REGISTERED_PREFIX}{dataset}@"):
            raise InputError(
                f"{path}: {model} on {dataset} starts from {uri}, which its own training would move, so that it "
                "would train again and again: name a version"
            )
        if (folder := settings.design_of(model).parent_folder) and folder.resolve().is_relative_to(
            path.resolve().parent / "models"
        ):
            raise InputError(
                f"{path}: {model} on {dataset} starts from {folder}, which `dvc repro` may replace at any time: "
                "copy it elsewhere, or name its registered version"
            )


def _check_lenders(dataset: str, params: dict[str, Settings], path: Path) -> None:
    settings = params[dataset]
    for model in settings.models:
        profile = settings.profile_of(model)
        for lender in settings.lenders_of(dataset, model):
            fault = f"{path}: {model} on {dataset} has {lender!r} in `also_on`"
            if (other := params.get(lender)) is None:
                raise InputError(f"{fault}, which is not under `datasets`")
            if profile not in other.profiles or other.preprocess[profile] != settings.preprocess[profile]:
                raise InputError(f"{fault}, so both must use the profile {profile!r}, with the same settings")


def validated[SectionT: Section](kind: type[SectionT], values: Any, path: Path, *prefix: str) -> SectionT:
    try:
        return kind.model_validate(values)
    except ValidationError as error:
        faults = [
            (".".join(map(str, [*prefix, *fault["loc"]])) or "the file")
            + (": unknown key" if fault["type"] == "extra_forbidden" else f": {fault['msg']}")
            for fault in error.errors()
        ]
        raise InputError(f"{path}: {'; '.join(faults)}") from error
