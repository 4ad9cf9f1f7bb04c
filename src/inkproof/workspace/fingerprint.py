"""What a stage depends on besides its data: its own resolved settings, and the code that it imports."""

import hashlib
import re
from functools import cache
from pathlib import Path
from typing import Any

from inkproof.config import Settings
from inkproof.files import file_digest
from inkproof.models.card import CARD

_PACKAGE = Path(__file__).parents[1]
# These cannot change what a stage writes. Defaults in `config` count through the resolved settings.
_BYSTANDERS = ("allocator", "config", "errors", "process", "registry", "workspace")
_SECTIONS = {"generate": {"synthetic"}, "preprocess": {"audit"}, "pairs": {"split", "pairs"}, "evaluate": {"evaluate"}}


def fingerprint(stage: str, settings: Settings, variant: str = "") -> dict[str, Any]:
    """`variant` is the profile of a preprocess stage, or the model of a later one."""
    return {"settings": stage_settings(stage, settings, variant), "code": code_hash(stage)}


def stage_settings(stage: str, settings: Settings, variant: str = "") -> dict[str, Any]:
    values = settings.model_dump(include=_SECTIONS.get(stage, set()))
    if stage in ("preprocess", "train"):
        profile = variant if stage == "preprocess" else settings.profile_of(variant)
        values["preprocess"] = settings.preprocess[profile].model_dump()
    if stage == "pairs":
        values["profiles"] = settings.profiles
    if stage == "train":
        values["train"] = settings.recipe_of(variant).model_dump()
        values[variant] = settings.design_of(variant).model_dump(exclude={"profile", "train"})
        if (backbone := Path(values[variant].get("backbone") or "")).is_file():
            values[variant]["backbone_sha256"] = file_digest(backbone)
        if (parent := settings.design_of(variant).parent_folder) and (parent / CARD).is_file():
            values[variant]["parent_sha256"] = file_digest(parent / CARD)
    if stage in ("train", "evaluate"):
        values["protocol"] = settings.protocol
    return values


@cache
def code_hash(stage: str) -> str:
    sources: dict[str, str] = {}
    pending = [f"stages.{stage}"]
    while pending:
        module = pending.pop()
        if module in sources or module.startswith(_BYSTANDERS):
            continue
        stem = _PACKAGE.joinpath(*module.split("."))
        path = stem / "__init__.py" if stem.is_dir() else stem.with_suffix(".py")
        if path.exists():  # if not, it was a function's name
            own = filter(
                Path.exists, map(path.with_suffix, (".py", ".html", ".json"))
            )  # a module's data bears its name
            sources[module] = "".join(file.read_text(encoding="utf-8") for file in own)
            if (weights := path.with_suffix(".safetensors")).exists():  # and so do its weights
                sources[module] += file_digest(weights)
            for parent, names in re.findall(r"^\s*from inkproof\.([\w.]+) import (\([^)]*|.*)", sources[module], re.M):
                pending += [parent, *(f"{parent}.{name}" for name in re.findall(r"\w+", names))]
    return hashlib.sha256("\0".join(sources[module] for module in sorted(sources)).encode()).hexdigest()
