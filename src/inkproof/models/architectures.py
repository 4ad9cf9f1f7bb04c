"""The network for each design of params.yaml."""

from collections.abc import Callable
from typing import Any

import torch

from inkproof.config import Design, Idn, Inknet, Msn
from inkproof.models.base import SignatureModel
from inkproof.models.idn import idn
from inkproof.models.inknet import InkNet
from inkproof.models.msn import MSN

ARCHITECTURES: dict[type[Design], Callable[[Any], SignatureModel]] = {Msn: MSN, Idn: idn, Inknet: InkNet}


def build(design: Design, device: torch.device) -> SignatureModel:
    model = ARCHITECTURES[type(design)](design)
    model.to(device, memory_format=torch.channels_last)  # type: ignore[call-overload]
    return model
