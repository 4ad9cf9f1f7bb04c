"""Thresholds for signers unlike a model's validation writers. `make starter` sets them, on public datasets."""

import math
from functools import cache
from pathlib import Path

from pydantic import BaseModel

from inkproof.config import Profile
from inkproof.evaluation.decision import Rules
from inkproof.models.card import Calibration, Level
from inkproof.models.inknet import EVEN_ODDS, LOGITS_PER_COSINE, InkNet
from inkproof.models.saved import SavedModel
from inkproof.models.scores import logit, sigmoid

TABLES = Path(__file__).with_suffix(".json")


class Portable(Calibration):
    """A calibration that holds on several datasets at once."""

    # By number of references and rate: the share of genuine signatures that may pass, where no forgery is at hand.
    pass_shares: dict[int, list[float]]


class Tables(BaseModel):
    profile: Profile  # of the models that they were measured on
    stem_norm: float  # of the backbone's first layer, which no training changes
    starter_sha256: str
    # Both are for scores without a model's own offset.
    starter: Portable
    trained: Portable


@cache
def tables() -> Tables:
    return Tables.model_validate_json(TABLES.read_bytes())


def rules_of(model: SavedModel) -> Rules:
    return Rules(model.card.calibration, portable_for(model))


def portable_for(model: SavedModel) -> Portable | None:
    """The portable thresholds of a model, if it is like those that they were measured on.

    That is an inknet with the default backbone and input, which has not learnt from synthetic signatures.
    """
    card, network, known = model.card, model.network, tables()
    profile = card.preprocessing.profile.model_copy(update={"min_component": known.profile.min_component})
    if not isinstance(network, InkNet) or network.pen_weights is not None or card.trained_on.synthetic:
        return None
    if profile != known.profile or not math.isclose(stem_norm(network), known.stem_norm, rel_tol=1e-4):
        return None
    return shifted(known.starter if card.weights_sha256 == known.starter_sha256 else known.trained, network)


def shifted(portable: Portable, network: InkNet) -> Portable:
    """The thresholds on the scale of this network's scores."""
    logits = -offset_of(network)
    return portable.model_copy(update={"levels": [_shifted(each, logits) for each in portable.levels]})


def stem_norm(network: InkNet) -> float:
    return float(network.backbone.conv1.weight.norm())


def offset_of(network: InkNet) -> float:
    """What this network subtracts from every logit, beyond what a new one does."""
    return LOGITS_PER_COSINE * (network.even_odds.item() - EVEN_ODDS)


def _shifted(level: Level, logits: float) -> Level:
    """The level for a model whose pair logits are all higher by so much."""

    def moved(score: float) -> float:
        return float(sigmoid(logit(score) + logits))

    fusion = level.fusion.model_copy(update={"low": level.fusion.low + logits, "high": level.fusion.high + logits})
    changes = {"fusion": fusion, "outlier": moved(level.outlier)}
    if level.references == 1:  # with more, a score is relative to the references' own, and the shift drops out
        changes["bounds"] = {
            kind: bound.model_copy(update={"thresholds": list(map(moved, bound.thresholds))})
            for kind, bound in level.bounds.items()
        }
    return level.model_copy(update=changes)
