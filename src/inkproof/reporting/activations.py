"""Pictures of what the network looks at."""

from base64 import b64decode
from collections.abc import Iterator
from contextlib import ExitStack
from typing import Any, NamedTuple

import cv2
import numpy as np
import pandas as pd
from PIL import Image

from inkproof.bundle.card import Card
from inkproof.bundle.probe import probe_files
from inkproof.config import GENUINE
from inkproof.data.prepared import PreparedDataset
from inkproof.imaging.decode import Pixels
from inkproof.imaging.preprocess import preprocess
from inkproof.models.base import SignatureModel
from inkproof.models.inference import score_pairs
from inkproof.reporting.pictures import Picture, of_image
from inkproof.verifier.occlusion import coloured, occlusion_maps

ERRORS_OF_A_KIND = 2
MAP_SIZE = (220, 110)


class Error(NamedTuple):
    """A wrongly judged pair, with its pictures."""

    kind: str
    score: float
    line: int  # of scores.csv
    pictures: list[Picture]


def synthetic_ink(card: Card) -> Pixels:
    """Return a preprocessed synthetic signature, for a page that may show no real one."""
    return preprocess(b64decode(probe_files()[0]), card.preprocessing.profile)


def activation_maps(network: SignatureModel, ink: Pixels) -> dict[str, list[Picture]]:
    """Draw the output of each module that has a `named_maps` method, averaged over its channels."""
    maps = {"input": [of_image("input", Image.fromarray(255 - ink).resize(MAP_SIZE))]}

    def keep(module: Any, inputs: Any, output: Any) -> None:
        for name, stream in module.named_maps(output).items():
            row = maps.setdefault(name, [])
            row.append(of_image(f"module {len(row) + 1}", _heat_colours(stream[0].mean(0).cpu().numpy())))

    with ExitStack() as hooks:
        for module in network.modules():
            if hasattr(module, "named_maps"):
                hooks.enter_context(module.register_forward_hook(keep))
        score_pairs(network, ink[None], np.zeros((1, 2), np.int64))
    return maps


def worst_errors(
    network: SignatureModel, data: PreparedDataset, scored: pd.DataFrame, threshold: float, with_signatures: bool
) -> Iterator[Error]:
    """Yield the worst errors of each kind, each from another writer. Without signatures only their heat maps show."""
    rows = pd.Series(data.images.index, data.images.path)
    for kind, pairs in scored.groupby("kind"):
        wrong = pairs[(pairs.score >= threshold) != (kind == GENUINE)]
        worst = wrong.sort_values("score", ascending=kind == GENUINE, kind="stable").drop_duplicates("writer")
        for index, pair in zip(worst.index[:ERRORS_OF_A_KIND], worst.to_dict("records"), strict=False):
            inks = {side: np.array(data.pixels[rows[pair[side]]]) for side in ("reference", "query")}
            heats = occlusion_maps(network, *inks.values())
            pictures = [
                of_image(f"{side}: {pair[side]}", coloured(ink, heat))
                if with_signatures
                else of_image(side, coloured(np.zeros_like(ink), heat))
                for (side, ink), heat in zip(inks.items(), heats, strict=True)
            ]
            yield Error(str(kind), pair["score"], index + 2, pictures)


def _heat_colours(values: np.ndarray) -> Image.Image:
    levels = ((values - values.min()) * (255 / (np.ptp(values) or 1))).astype(np.uint8)
    colours = cv2.applyColorMap(cv2.resize(levels, MAP_SIZE, interpolation=cv2.INTER_NEAREST), cv2.COLORMAP_INFERNO)
    return Image.fromarray(colours[..., ::-1])
