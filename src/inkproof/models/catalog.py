"""The architectures by name. Each registers itself, with its settings, in its own file."""

import pkgutil
from collections.abc import Callable
from functools import cache
from importlib import import_module, metadata
from pathlib import Path
from typing import Any, NamedTuple

import torch

from inkproof.config import ModelConfig
from inkproof.models.base import SignatureModel

ENTRY_POINTS = "inkproof.architectures"  # through which another package adds its own


class Architecture(NamedTuple):
    """A kind of network: the class of its settings, and what builds a network from them."""

    config_class: type[ModelConfig]
    build: Callable[[Any], SignatureModel]


_registered: dict[str, Architecture] = {}


def register[Builder: Callable[..., SignatureModel]](
    name: str, config_class: type[ModelConfig]
) -> Callable[[Builder], Builder]:
    """Decorate a network's class, or a function that builds one, so that params.yaml can list it under `models`."""

    def add(builder: Builder) -> Builder:
        if any(each.config_class is config_class for other, each in _registered.items() if other != name):
            raise ValueError(f"{name} needs a settings class of its own: subclass {config_class.__name__}")
        _registered[name] = Architecture(config_class, builder)
        return builder

    return add


@cache
def architectures() -> dict[str, Architecture]:
    """Import every file of `models/architectures` and every plug-in, and return what they registered."""
    for module in pkgutil.iter_modules([str(Path(__file__).with_name("architectures"))]):
        import_module(f"inkproof.models.architectures.{module.name}")
    for plug_in in metadata.entry_points(group=ENTRY_POINTS):
        plug_in.load()
    return _registered


def check_architecture(name: str) -> str:
    """Return the name, or raise `ValueError` if no architecture has it."""
    if name not in architectures():
        raise ValueError(f"there is no architecture {name!r}, only {', '.join(architectures())}")
    return name


def build(config: ModelConfig, device: torch.device) -> SignatureModel:
    """Build an untrained network of the architecture that these settings belong to."""
    [builder] = (each.build for each in _registered.values() if each.config_class is type(config))
    model = builder(config)
    model.to(device, memory_format=torch.channels_last)  # type: ignore[call-overload]
    return model
