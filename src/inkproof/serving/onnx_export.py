"""A model as one ONNX graph, from two preprocessed images to their score."""

import copy
import logging
import warnings
from pathlib import Path

import torch
from torch import Tensor, nn

from inkproof.files import replacing
from inkproof.models.base import SignatureModel
from inkproof.models.inference import as_input
from inkproof.verifier.verifier import Verifier


class PairScorer(nn.Module):
    """A network as one function from two preprocessed images to their score."""

    def __init__(self, network: SignatureModel) -> None:
        super().__init__()
        self.network = network

    def forward(self, reference: Tensor, query: Tensor) -> Tensor:
        """Score pairs of (height, width) bytes."""
        features = (self.network.encode(as_input(images)) for images in (reference, query))
        return self.network.score(self.network.compare(*features))


def export_onnx(verifier: Verifier, path: Path) -> None:
    """Write a model as an ONNX file."""
    card, pairs = verifier.model.card, torch.export.Dim("pairs")
    shape = (2, card.preprocessing.profile.height, card.preprocessing.profile.width)
    logging.getLogger("torch.onnx").setLevel(logging.ERROR)  # it lists the torchvision operators that it skips
    with torch.no_grad(), warnings.catch_warnings(action="ignore"):
        program = torch.onnx.export(
            PairScorer(copy.deepcopy(verifier.model.network)).cpu().eval(),
            (torch.zeros(shape, dtype=torch.uint8), torch.zeros(shape, dtype=torch.uint8)),
            input_names=["reference", "query"],
            output_names=["score"],
            dynamic_shapes=({0: pairs}, {0: pairs}),
            verbose=False,
        )
    assert program is not None
    for node in program.model.graph:
        node.metadata_props.clear()  # stack traces, with local paths
    program.model.metadata_props["inkproof.model"] = verifier.identity
    with replacing(path) as partial:
        partial.write_bytes(program.model_proto.SerializeToString())
