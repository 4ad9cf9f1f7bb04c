"""The architectures, by the names that params.yaml uses."""

import torch

from inkproof.models.base import SignatureModel
from inkproof.models.msn import MSN

ARCHITECTURES: dict[str, type[SignatureModel]] = {"msn": MSN}


def build(architecture: str, device: torch.device) -> SignatureModel:
    model = ARCHITECTURES[architecture]()
    model.to(device, memory_format=torch.channels_last)  # type: ignore[call-overload]
    return model
