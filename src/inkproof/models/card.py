"""model.json: all that must be known about a set of weights to verify with them. It names nobody."""

from pathlib import Path
from typing import Literal

from pydantic import BaseModel, ValidationError

from inkproof.config import Architecture, Profile
from inkproof.errors import InputError
from inkproof.files import file_digest

CARD = "model.json"
WEIGHTS = "weights.safetensors"


class Preprocessing(BaseModel):
    version: Literal[1] = 1  # raise it when the same file and profile would give other pixels
    profile: Profile


class Thresholds(BaseModel):
    equal_error: float


class TrainedOn(BaseModel):
    data_hash: str
    synthetic: bool
    skilled_forgeries: bool
    # For each person trained on, one image file's hash: it recognises them in a dataset, and is useless without it.
    people: list[str]


class Card(BaseModel):
    format_version: Literal[1] = 1
    architecture: Architecture
    preprocessing: Preprocessing
    thresholds: Thresholds
    trained_on: TrainedOn
    weights_sha256: str


def read_card(folder: Path) -> Card:
    try:
        return Card.model_validate_json((folder / CARD).read_bytes())
    except ValidationError as error:
        fault = error.errors()[0]
        cause = f"{'.'.join(map(str, fault['loc']))} {fault['msg']}".strip()
        raise InputError(f"{folder / CARD} is damaged, or from a later inkproof: {cause}") from error


def identity(folder: Path) -> str:
    """Identifies a model by its content: the card holds the hash of the weights."""
    return file_digest(folder / CARD)
