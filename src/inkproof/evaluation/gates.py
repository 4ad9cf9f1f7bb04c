"""Decide from a model's validation figures whether it may become champion."""

from inkproof.config import Promote
from inkproof.evaluation.results import SplitFigures

# Against a stranger's reference, a genuine query and a random forgery are the same thing: another person's signature.
CHANCE = 0.5


def failed_gate(figures: SplitFigures, limits: Promote) -> str | None:
    """Return why a model with these figures may not become champion, or None if it may."""
    for kind, rates in figures.by_kind.items():
        if rates.eer is not None and not rates.eer <= (gate := getattr(limits, f"max_{kind}_eer")):
            return f"its validation EER is {rates.eer:.2%}, above promote.max_{kind}_eer, {gate:.2%}"
    return shortcut(figures, limits)


def shortcut(figures: SplitFigures, limits: Promote) -> str | None:
    """Return why a model seems not to owe its figures to the reference, or None if it does."""
    stranger = figures.stranger_eer
    if stranger is not None and stranger < limits.min_stranger_eer:
        return (
            f"it tells forgeries without the reference, perhaps by how they were scanned: with a stranger's its EER is "
            f"{stranger:.2%}, below promote.min_stranger_eer, {limits.min_stranger_eer:.2%}"
        )
    for (kind, rates), blind in zip(figures.by_kind.items(), (stranger, CHANCE), strict=True):
        if blind is not None and rates.eer is not None and rates.eer > limits.max_stranger_ratio * blind:
            return (
                f"it hardly uses the reference: its {kind} EER is {rates.eer:.2%}, and {blind:.2%} with a stranger's; "
                f"promote.max_stranger_ratio is {limits.max_stranger_ratio}"
            )
    return None
