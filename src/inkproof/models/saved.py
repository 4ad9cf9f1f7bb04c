"""A model folder: weights as safetensors, beside their card."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import torch
from safetensors.torch import load_file, save

from inkproof.config import Architecture, Profile
from inkproof.errors import InputError, UnusableImage
from inkproof.files import file_digest, replacing, write_json
from inkproof.imaging.preprocess import preprocess
from inkproof.models.architectures import build
from inkproof.models.base import SignatureModel
from inkproof.models.card import CARD, WEIGHTS, Card, Preprocessing, Thresholds, TrainedOn, read_card
from inkproof.models.inference import score_pairs

SIDES = ("reference", "query")


def save_model(
    folder: Path,
    network: SignatureModel,
    architecture: Architecture,
    profile: Profile,
    threshold: float,
    trained_on: TrainedOn,
) -> None:
    with replacing(folder / WEIGHTS) as partial:
        partial.write_bytes(save({name: tensor.cpu().contiguous() for name, tensor in network.state_dict().items()}))
    card = Card(
        architecture=architecture,
        preprocessing=Preprocessing(profile=profile),
        thresholds=Thresholds(equal_error=threshold),
        trained_on=trained_on,
        weights_sha256=file_digest(folder / WEIGHTS),
    )
    write_json(folder / CARD, card.model_dump())


@dataclass(frozen=True)
class SavedModel:
    card: Card
    network: SignatureModel

    @classmethod
    def load(cls, folder: Path, device: torch.device) -> "SavedModel":
        card = read_card(folder)
        if file_digest(folder / WEIGHTS) != card.weights_sha256:
            raise InputError(f"{folder / WEIGHTS} is damaged: it is not the file that {CARD} describes")
        network = build(card.architecture, device)
        network.load_state_dict(load_file(folder / WEIGHTS))
        return cls(card, network)

    def score_files(self, pairs: Sequence[tuple[bytes, bytes]]) -> list[float | UnusableImage]:
        """Score (reference, query) image files. A pair with an unusable image gets the cause instead."""
        images, rows, faults = [], {}, {}
        for data in dict.fromkeys(data for pair in pairs for data in pair):
            try:
                images.append(preprocess(data, self.card.preprocessing.profile))
                rows[data] = len(images) - 1
            except UnusableImage as error:
                faults[data] = str(error)

        usable = [(rows[reference], rows[query]) for reference, query in pairs if reference in rows and query in rows]
        scores = iter(score_pairs(self.network, np.stack(images), np.array(usable)).tolist() if usable else ())
        results: list[float | UnusableImage] = []
        for pair in pairs:
            causes = [f"{side}: {faults[data]}" for side, data in zip(SIDES, pair, strict=True) if data in faults]
            results.append(UnusableImage("; ".join(causes)) if causes else next(scores))
        return results
