"""YAML files, as plain values."""

from pathlib import Path
from typing import Any

from ruamel.yaml import YAML
from ruamel.yaml.error import YAMLError

from inkproof.errors import InputError
from inkproof.files import replacing


def read_yaml(path: Path) -> Any:
    """Read a YAML file, or raise `InputError` if it is not valid."""
    try:
        return YAML(typ="safe").load(path)
    except YAMLError as error:
        raise InputError(f"{path} is not valid YAML: {error}") from error


def write_yaml(path: Path, value: Any) -> None:
    """Write a whole YAML file, or none."""
    with replacing(path) as partial:
        YAML().dump(value, partial)
