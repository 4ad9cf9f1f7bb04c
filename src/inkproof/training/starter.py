"""Fit the starter's statistics to synthetic signatures, and write them into the package: `make starter`."""

import shutil
import tempfile
from pathlib import Path

import numpy as np
import torch
from safetensors.torch import save_file

from inkproof.bundle.card import CARD, Card, Preprocessing, Thresholds, TrainedOn
from inkproof.bundle.saved import SavedModel
from inkproof.bundle.starter import STARTER_CARD, STATISTICS, with_backbone
from inkproof.data.synthetic.documents import pen, writing
from inkproof.imaging.decode import Pixels
from inkproof.imaging.ink import normalised, resize
from inkproof.models.inference import as_input
from inkproof.models.pretrained import BACKBONE
from inkproof.settings import Settings

SIGNATURES = 256
SIDE, PEN_WIDTH = 300, 4  # pixels, as in a scan at 300 dpi


def synthetic_ink(rng: np.random.Generator) -> Pixels:
    """Draw a random signature's normalised ink."""
    lines = writing.signature(rng)
    zoom = SIDE / np.sqrt(pen.extent(lines).prod())
    coverage = pen.write(rng, lines, zoom, PEN_WIDTH * rng.lognormal(0, 0.3)).coverage
    return normalised(coverage, (coverage > 127).view(np.uint8), even_tone=True)


def main() -> None:
    """Write the starter's statistics and card into the package."""
    profile, rng = Settings().preprocess[Settings().profile_of("inknet")], np.random.default_rng(0)
    images = np.stack([resize(synthetic_ink(rng), profile.height, profile.width) for _ in range(SIGNATURES)])
    network = with_backbone(torch.device("cpu"))
    network.start(as_input(torch.from_numpy(images)))
    theirs = {f"backbone.{name}" for name, _ in network.backbone.named_parameters()}
    save_file(
        {name: each.contiguous() for name, each in network.state_dict().items() if name not in theirs}, STATISTICS
    )
    STATISTICS.chmod(0o644)

    card = Card(
        architecture="inknet",
        backbone=BACKBONE,
        preprocessing=Preprocessing(profile=profile),
        thresholds=Thresholds(equal_error=0.5),
        trained_on=TrainedOn(data_hash="", synthetic=False, skilled_forgeries=False, images=[]),
    )
    with tempfile.TemporaryDirectory() as folder:
        SavedModel(card, network).save(Path(folder))
        shutil.copyfile(Path(folder, CARD), STARTER_CARD)


if __name__ == "__main__":
    main()
