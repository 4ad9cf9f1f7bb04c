"""Read params.yaml, and resolve the settings that apply to each dataset."""

import re
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Self

from pydantic import AfterValidator, Field, ValidationInfo, create_model, field_validator, model_validator

from inkproof.config import (
    NAME,
    REGISTERED_PREFIX,
    Audit,
    Evaluate,
    ModelConfig,
    Pairs,
    Profile,
    Promote,
    Protocol,
    Section,
    Split,
    Synthetic,
    TrainConfig,
    merged,
    validated,
)
from inkproof.errors import InputError
from inkproof.models.catalog import architectures, check_architecture
from inkproof.yaml_files import read_yaml

PROFILES: dict[str, dict[str, Any]] = {"standard": {}, "wide": {"height": 96, "width": 224}}  # these always exist

if TYPE_CHECKING:
    _ModelSections = Section
else:  # one section for each registered architecture
    _sections = {name: (each.config_class, each.config_class()) for name, each in architectures().items()}
    _ModelSections = create_model("ModelSections", __base__=Section, **_sections)


class Settings(_ModelSections):
    """The settings that apply to one dataset."""

    models: Annotated[list[Annotated[str, AfterValidator(check_architecture)]], Field(min_length=1)] = ["msn", "inknet"]
    protocol: Protocol = "strict"
    synthetic: Synthetic | None = None
    audit: Audit = Audit()
    preprocess: dict[Annotated[str, Field(pattern=r"^[a-z][a-z0-9_]*$")], Profile] = {}
    split: Split = Split()
    pairs: Pairs = Pairs()
    train: TrainConfig = TrainConfig()
    evaluate: Evaluate = Evaluate()
    promote: Promote = Promote()

    def config_of(self, model: str) -> ModelConfig:
        """Return an architecture's own section."""
        config: ModelConfig = getattr(self, model)
        return config

    def profile_of(self, model: str) -> str:
        """Return the name of the preprocessing profile that a model uses."""
        return self.config_of(model).profile

    def train_config_of(self, model: str) -> TrainConfig:
        """Return the general training settings with a model's own laid over them."""
        changes = self.config_of(model).train.model_dump(exclude_unset=True)
        if self.protocol == "paper":  # whose only negatives are skilled forgeries
            changes["random_share"] = 0.0
        return self.train.model_copy(update=changes)

    def extra_datasets_of(self, dataset: str, model: str) -> list[str]:
        """Return the other datasets that a model also trains on. One `also_on` list can serve all that it names."""
        return sorted(set(self.train_config_of(model).also_on) - {dataset})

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
        return merged(PROFILES, profiles)

    @field_validator("preprocess")
    @classmethod
    def _papers_preprocess_their_way(cls, profiles: dict[str, Profile], known: ValidationInfo) -> dict[str, Profile]:
        change = {"method": "paper"} if known.data.get("protocol") == "paper" else {}
        return {name: profile.model_copy(update=change) for name, profile in profiles.items()}

    @model_validator(mode="after")
    def _profiles_exist(self) -> Self:
        if missing := set(self.profiles) - set(self.preprocess):
            raise ValueError(f"the profile {min(missing)!r} is not defined under preprocess")
        for config in map(self.config_of, self.models):
            if (profile := self.preprocess[config.profile]).height * profile.width > config.max_pixels:
                raise ValueError(
                    f"one of the models takes at most {config.max_pixels} pixels: shrink {config.profile!r}"
                )
        return self


def check_dataset_name(name: object) -> None:
    """Raise `InputError` unless a dataset may have this name."""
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
    """Validate the content of params.yaml, and return each dataset's settings."""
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
        validated(Settings, merged(shared, own), path, "datasets", name)
        # A dataset's `train` outranks the shared ones of the models. Its faults have been named above, once.
        nearer = {model: {"train": own.get("train", {})} for model in architectures()}
        resolved[name] = Settings.model_validate(merged(merged(shared, nearer), own))
    for name in resolved:
        _check_extra_datasets(name, resolved, path)
        _check_start_from(name, resolved[name], path)
    return resolved


def _check_start_from(dataset: str, settings: Settings, path: Path) -> None:
    for model in settings.models:
        if (uri := settings.config_of(model).start_from or "").startswith(f"models:/{REGISTERED_PREFIX}{dataset}@"):
            raise InputError(
                f"{path}: {model} on {dataset} starts from {uri}, which its own training would move, so that it "
                "would train again and again: name a version"
            )
        if (folder := settings.config_of(model).parent_folder) and folder.resolve().is_relative_to(
            path.resolve().parent / "models"
        ):
            raise InputError(
                f"{path}: {model} on {dataset} starts from {folder}, which `dvc repro` may replace at any time: "
                "copy it elsewhere, or name its registered version"
            )


def _check_extra_datasets(dataset: str, params: dict[str, Settings], path: Path) -> None:
    settings = params[dataset]
    for model in settings.models:
        profile = settings.profile_of(model)
        for source in settings.extra_datasets_of(dataset, model):
            fault = f"{path}: {model} on {dataset} has {source!r} in `also_on`"
            if (other := params.get(source)) is None:
                raise InputError(f"{fault}, which is not under `datasets`")
            if profile not in other.profiles or other.preprocess[profile] != settings.preprocess[profile]:
                raise InputError(f"{fault}, so both must use the profile {profile!r}, with the same settings")
