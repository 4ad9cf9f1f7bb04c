"""The starter: an untrained inknet, made of the public backbone and a few statistics that ship in the package."""

from pathlib import Path

import torch
from safetensors.torch import load_file

from inkproof.config import BACKBONE, Inknet
from inkproof.errors import InputError
from inkproof.models.architectures import build
from inkproof.models.card import Card
from inkproof.models.inknet import InkNet
from inkproof.models.pretrained import COPY, load_backbone
from inkproof.models.saved import SavedModel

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
    network = build(Inknet(), device)
    assert isinstance(network, InkNet)
    load_backbone(network.backbone, BACKBONE)
    return network
