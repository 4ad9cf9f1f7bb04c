"""Pictures of what the network looks at."""

from base64 import b64decode
from collections.abc import Iterator
from contextlib import ExitStack
from typing import Any, NamedTuple

import cv2
import numpy as np
import pandas as pd
import torch
from PIL import Image

from inkproof.data.pairs import GENUINE_PAIR
from inkproof.data.prepared import Prepared
from inkproof.evaluation.heat import coloured, heat_maps
from inkproof.imaging.decode import Pixels
from inkproof.imaging.preprocess import preprocess
from inkproof.models.base import SignatureModel
from inkproof.models.card import Card
from inkproof.models.inference import score_pairs
from inkproof.models.probe import probe_files
from inkproof.models.resnet import Stage
from inkproof.models.streams import Attention, ConvModule
from inkproof.page.drawing import Picture, of_image

ERRORS_OF_A_KIND = 2
MAP_SIZE = (220, 110)


class Error(NamedTuple):
    kind: str
    score: float
    line: int  # of scores.csv
    pictures: list[Picture]


def synthetic_ink(card: Card) -> Pixels:
    return preprocess(b64decode(probe_files()[0]), card.preprocessing.profile, card.preprocessing.version)


def activation_maps(network: SignatureModel, ink: Pixels) -> dict[str, list[Picture]]:
    """For each stream and for the attention, each module's output, averaged over its channels."""
    maps = {"input": [of_image("input", Image.fromarray(255 - ink).resize(MAP_SIZE))]}

    def keep(module: torch.nn.Module, inputs: Any, output: Any) -> None:
        if isinstance(module, ConvModule):
            streams, names = output[0], ["stream on white", "stream on black"][-len(output[0]) :]
        else:
            streams, names = [output], ["attention" if isinstance(module, Attention) else "backbone"]
        for name, stream in zip(names, streams, strict=True):
            row = maps.setdefault(name, [])
            row.append(of_image(f"module {len(row) + 1}", _heat_colours(stream[0].mean(0).cpu().numpy())))

    with ExitStack() as hooks:
        for module in network.modules():
            if isinstance(module, Attention | ConvModule | Stage):
                hooks.enter_context(module.register_forward_hook(keep))
        score_pairs(network, ink[None], np.zeros((1, 2), np.int64))
    return maps


def worst_errors(
    network: SignatureModel, data: Prepared, scored: pd.DataFrame, threshold: float, with_signatures: bool
) -> Iterator[Error]:
    """Of each kind, each from another writer. Without signatures only the coarse heat is left."""
    rows = pd.Series(data.images.index, data.images.path)
    for kind, pairs in scored.groupby("kind"):
        wrong = pairs[(pairs.score >= threshold) != (kind == GENUINE_PAIR)]
        worst = wrong.sort_values("score", ascending=kind == GENUINE_PAIR, kind="stable").drop_duplicates("writer")
        for index, pair in zip(worst.index[:ERRORS_OF_A_KIND], worst.to_dict("records"), strict=False):
            inks = {side: np.array(data.pixels[rows[pair[side]]]) for side in ("reference", "query")}
            heats = heat_maps(network, *inks.values())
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
