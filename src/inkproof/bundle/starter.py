"""The starter: an untrained inknet, made of the public backbone and a few statistics that ship in the package."""

from pathlib import Path

import torch
from safetensors.torch import load_file

from inkproof.bundle.card import Card
from inkproof.bundle.saved import SavedModel
from inkproof.errors import InputError
from inkproof.models.architectures.inknet import InkNet, InknetConfig
from inkproof.models.catalog import build
from inkproof.models.pretrained import BACKBONE, COPY

STARTER_CARD, STATISTICS = (Path(__file__).with_suffix(suffix) for suffix in (".json", ".safetensors"))


def load_starter(device: torch.device) -> SavedModel:
    """Build the starter. The first call on a machine downloads the backbone."""
    network = with_backbone(device)
    network.load_state_dict(network.state_dict() | load_file(STATISTICS))
    model = SavedModel(Card.model_validate_json(STARTER_CARD.read_bytes()), network)
    if change := model.probe_change():
        raise InputError(f"the starter {change}: its backbone, which {COPY} may name, must be {BACKBONE}")
    return model


def with_backbone(device: torch.device) -> InkNet:
    """Build an inknet with the default backbone's weights."""
    network = build(InknetConfig(), device)
    assert isinstance(network, InkNet)
    network.load_pretrained(BACKBONE)
    return network
