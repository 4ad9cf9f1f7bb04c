"""Thresholds for signers unlike a model's validation writers. `make starter` sets them, on public datasets."""

import math
from functools import cache
from pathlib import Path

from pydantic import BaseModel

from inkproof.bundle.card import Calibration, Level
from inkproof.bundle.saved import SavedModel
from inkproof.calibration.decision import DecisionRules
from inkproof.config import Profile
from inkproof.models.base import SignatureModel
from inkproof.scores import logit, sigmoid

TABLES = Path(__file__).with_suffix(".json")


class Portable(Calibration):
    """A calibration that holds on several datasets at once."""

    # By number of references and rate: the share of genuine signatures that may pass, where no forgery is at hand.
    pass_shares: dict[int, list[float]]


class Tables(BaseModel):
    """The content of portable.json."""

    profile: Profile  # of the models that they were measured on
    stem_norm: float  # of the backbone's first layer, which no training changes
    starter_sha256: str
    # Both are for scores without a model's own offset.
    starter: Portable
    trained: Portable


@cache
def tables() -> Tables:
    """Read the portable thresholds that ship in the package."""
    return Tables.model_validate_json(TABLES.read_bytes())


def rules_of(model: SavedModel) -> DecisionRules:
    """Return a model's decision rules at the default rates."""
    return DecisionRules(model.card.calibration, portable_for(model))


def portable_for(model: SavedModel) -> Portable | None:
    """Return the portable thresholds of a model, if it is like those that they were measured on.

    That is an inknet with the default backbone and input, which has not learnt from synthetic signatures.
    """
    card, network, known = model.card, model.network, tables()
    profile = card.preprocessing.profile.model_copy(update={"min_component": known.profile.min_component})
    is_alike = math.isclose(network.portable_key() or 0, known.stem_norm, rel_tol=1e-4)
    if not is_alike or profile != known.profile or card.trained_on.synthetic:
        return None
    return shifted(known.starter if card.weights_sha256 == known.starter_sha256 else known.trained, network)


def shifted(portable: Portable, network: SignatureModel) -> Portable:
    """Return the thresholds on the scale of this network's scores."""
    logits = -network.logit_offset()
    return portable.model_copy(update={"levels": [_shifted(each, logits) for each in portable.levels]})


def _shifted(level: Level, logits: float) -> Level:
    """Return the level for a model whose pair logits are all higher by so much."""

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
