"""A model folder: weights as safetensors, beside their card."""

import copy
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import torch
from safetensors.torch import load_file, save

from inkproof.bundle.card import CARD, FORMAT_VERSION, WEIGHTS, Card, Probe, read_card
from inkproof.bundle.probe import TOLERANCE, probe_files, probe_input
from inkproof.errors import InputError
from inkproof.files import file_digest, replacing, write_json
from inkproof.models.base import SignatureModel
from inkproof.models.catalog import build
from inkproof.models.inference import score_pairs
from inkproof.scores import logit


@dataclass(frozen=True, eq=False)
class SavedModel:
    """A network together with its card."""

    card: Card
    network: SignatureModel

    @classmethod
    def load(cls, folder: Path, device: torch.device) -> SavedModel:
        """Load a model folder, checking the weights' hash and the probe's score."""
        card = read_card(folder)
        if file_digest(folder / WEIGHTS) != card.weights_sha256:
            raise InputError(f"{folder / WEIGHTS} is damaged: it is not the file that {CARD} describes")
        network = build(card.config, device)
        network.load_state_dict(load_file(folder / WEIGHTS))
        model = cls(card, network)
        if change := model.probe_change():
            raise InputError(
                f"{folder} {change}, so its thresholds do not hold: "
                "install the library versions that it was trained with"
            )
        return model

    def probe_change(self) -> str | None:
        """Return how the probe's score differs from the one in the card, or None if it does not."""
        if probe := self.card.probe:
            score = self._probe_score(probe.reference, probe.query)
            if not abs(logit(score) - logit(probe.score)) <= TOLERANCE:
                return f"scores its probe {score:.6f} here, and scored it {probe.score:.6f} when it was saved"
        return None

    def save(self, folder: Path) -> None:
        """Write the weights, and the card completed with their hash and the probe."""
        on_cpu = SavedModel(self.card, copy.deepcopy(self.network).cpu())
        with replacing(folder / WEIGHTS) as partial:
            partial.write_bytes(
                save({name: tensor.contiguous() for name, tensor in on_cpu.network.state_dict().items()})
            )
        reference, query = probe_files()
        probe = Probe(reference=reference, query=query, score=on_cpu._probe_score(reference, query))
        card = self.card.model_copy(
            update={"format_version": FORMAT_VERSION, "weights_sha256": file_digest(folder / WEIGHTS), "probe": probe}
        )
        write_json(folder / CARD, card.model_dump())

    def _probe_score(self, reference: str, query: str) -> float:
        images = np.stack([probe_input(file, self.card.preprocessing.profile) for file in (reference, query)])
        return float(score_pairs(self.network, images, np.array([[0, 1]]))[0])
