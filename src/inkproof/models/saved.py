"""A model folder: weights as safetensors, beside their card."""

import copy
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import torch
from safetensors.torch import load_file, save

from inkproof.errors import InputError, UnusableImage
from inkproof.files import file_digest, replacing, write_json
from inkproof.imaging.preprocess import preprocess
from inkproof.models.architectures import build
from inkproof.models.base import SignatureModel
from inkproof.models.card import CARD, FORMAT_VERSION, WEIGHTS, Card, Probe, read_card
from inkproof.models.inference import score_pairs
from inkproof.models.probe import TOLERANCE, probe_files, probe_input
from inkproof.models.scores import logit

SIDES = ("reference", "query")


@dataclass(frozen=True)
class SavedModel:
    """Registered versions of format 1 call `load` and `score_files` by name."""

    card: Card
    network: SignatureModel

    @classmethod
    def load(cls, folder: Path, device: torch.device) -> SavedModel:
        card = read_card(folder)
        if file_digest(folder / WEIGHTS) != card.weights_sha256:
            raise InputError(f"{folder / WEIGHTS} is damaged: it is not the file that {CARD} describes")
        network = build(card.design, device)
        network.load_state_dict(load_file(folder / WEIGHTS))
        model = cls(card, network)
        if change := model.probe_change():
            raise InputError(
                f"{folder} {change}, so its thresholds do not hold: "
                "install the library versions that it was trained with"
            )
        return model

    def probe_change(self) -> str | None:
        """How the probe's score differs from the one in the card, if it does."""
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

    def score_files(self, pairs: Sequence[tuple[bytes | Path, bytes | Path]]) -> list[float | UnusableImage]:
        """Score (reference, query) image files. A pair with an unusable image gets the cause instead."""
        images, rows, faults = [], {}, {}
        for file in dict.fromkeys(file for pair in pairs for file in pair):
            data = file.read_bytes() if isinstance(file, Path) else file
            try:
                images.append(preprocess(data, self.card.preprocessing.profile, self.card.preprocessing.version))
                rows[file] = len(images) - 1
            except UnusableImage as error:
                faults[file] = str(error)

        usable = [(rows[reference], rows[query]) for reference, query in pairs if reference in rows and query in rows]
        scores = iter(score_pairs(self.network, np.stack(images), np.array(usable)).tolist() if usable else ())
        results: list[float | UnusableImage] = []
        for pair in pairs:
            causes = [f"{side}: {faults[file]}" for side, file in zip(SIDES, pair, strict=True) if file in faults]
            results.append(UnusableImage("; ".join(causes)) if causes else next(scores))
        return results

    def _probe_score(self, reference: str, query: str) -> float:
        images = np.stack([probe_input(file, self.card.preprocessing) for file in (reference, query)])
        return float(score_pairs(self.network, images, np.array([[0, 1]]))[0])
