"""Cells that follow the papers' protocol but for one thing that its settings do not let anyone change."""

import shutil
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

import cv2
import numpy as np

from benchmarks.cells import Cell, ensure_arrays, ensure_raw
from inkproof.config import Profile, TrainConfig
from inkproof.data.manifest import ORIGIN, read_manifest
from inkproof.data.prepared import IMAGES
from inkproof.imaging import msn_preprocessing
from inkproof.imaging.decode import Pixels, decode
from inkproof.imaging.preprocess import fitted
from inkproof.settings import Settings
from inkproof.workspace import paths


def without_tone(grey: Pixels) -> Pixels:
    """The papers' preprocessing of a scan that was first made black and white."""
    _, bilevel = cv2.threshold(grey, 0, 255, cv2.THRESH_BINARY | cv2.THRESH_OTSU)
    return msn_preprocessing.extract_ink(np.asarray(bilevel), Profile().min_component)


def without_mask(grey: Pixels) -> Pixels:
    """The scan itself, inverted and resized as the papers do."""
    return np.asarray(cv2.resize(255 - grey, (msn_preprocessing.WIDTH, msn_preprocessing.HEIGHT)))


OUR_PROFILES = {"strict": {}, "strict_with_tone": {"even_tone": False}}
FUNCTIONS = {"without_tone": without_tone, "without_mask": without_mask}


@dataclass(frozen=True)
class OtherInput(Cell):
    """A cell whose arrays are not of the papers' preprocessing."""

    input: str = ""  # a key of OUR_PROFILES or of FUNCTIONS
    base: Cell | None = None

    @classmethod
    def of(cls, base: Cell, name: str) -> Self:
        config, profile = base.settings.config_of(base.model), f"{name}_{base.key['input_size']}"
        changes = {
            base.model: config.model_copy(update={"profile": profile}),
            "preprocess": {profile: base.settings.preprocess[config.profile]},
        }
        return cls(base.dataset, base.settings.model_copy(update=changes), input=name, base=base)

    @property
    def key(self) -> dict[str, Any]:
        return _noted(super().key, f"input={self.input}")

    def ensure_arrays(self, archives: Path | None) -> None:
        [(name, profile)] = self.settings.preprocess.items()
        if self.input in OUR_PROFILES:
            ours = profile.model_dump(include={"height", "width"}) | OUR_PROFILES[self.input]
            settings = {"models": ["msn"], "msn": {"profile": name}, "preprocess": {name: ours}}
            ensure_arrays(self.dataset, Settings.model_validate(settings), archives)
        elif self.base and not ((out := paths.processed(self.dataset, name)) / ORIGIN).exists():
            ensure_raw(self.dataset, archives)
            self.base.ensure_arrays(archives)
            raw, tables = paths.raw(self.dataset), paths.processed(self.dataset, self.base.settings.profiles[0])
            scans = (decode((raw / path).read_bytes()) for path in read_manifest(raw).path)
            out.mkdir(exist_ok=True)
            np.save(out / IMAGES, np.stack([fitted(FUNCTIONS[self.input](grey), profile) for grey in scans]))
            # With the base's tables, it has the base's pairs.
            shutil.copytree(tables, out, ignore=shutil.ignore_patterns(IMAGES), dirs_exist_ok=True)


class _WithStrangers(Settings):
    def train_config_of(self, model: str) -> TrainConfig:
        return super().train_config_of(model).model_copy(update={"random_share": TrainConfig().random_share})


@dataclass(frozen=True)
class OtherNegatives(Cell):
    """A cell that also learns against other people's signatures, as under the strict protocol."""

    @classmethod
    def of(cls, base: Cell) -> Self:
        return cls(base.dataset, _WithStrangers.model_validate(base.settings.model_dump()))

    @property
    def key(self) -> dict[str, Any]:
        return _noted(super().key, f"random_share={TrainConfig().random_share}")


def _noted(key: dict[str, Any], departure: str) -> dict[str, Any]:
    return key | {"variant": f"{key['variant']} {departure}"}
