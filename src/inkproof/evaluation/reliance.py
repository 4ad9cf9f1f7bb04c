"""Whether a model owes its figures to the reference, from one split's entry of metrics.json."""

from typing import Any

from inkproof.config import Promote
from inkproof.data.pairs import RANDOM, SKILLED

# Against a stranger's reference, a genuine query and a random forgery are the same thing: another person's signature.
CHANCE = 0.5


def failed_gate(figures: dict[str, Any], limits: Promote) -> str | None:
    """Return why a model with these figures may not become champion, or None if it may."""
    for kind in (SKILLED, RANDOM):
        if (eer := figures[kind]["eer"]) is not None and not eer <= (gate := getattr(limits, f"max_{kind}_eer")):
            return f"its validation EER is {eer:.2%}, above promote.max_{kind}_eer, {gate:.2%}"
    return shortcut(figures, limits)


def shortcut(figures: dict[str, Any], limits: Promote) -> str | None:
    """Return why a model seems not to owe its figures to the reference, if it does."""
    stranger = figures["stranger_eer"]
    if stranger is not None and stranger < limits.min_stranger_eer:
        return (
            f"it tells forgeries without the reference, perhaps by how they were scanned: with a stranger's its EER is "
            f"{stranger:.2%}, below promote.min_stranger_eer, {limits.min_stranger_eer:.2%}"
        )
    for kind, blind in ((SKILLED, stranger), (RANDOM, CHANCE)):
        if blind is not None and (eer := figures[kind]["eer"]) > limits.max_stranger_ratio * blind:
            return (
                f"it hardly uses the reference: its {kind} EER is {eer:.2%}, and {blind:.2%} with a stranger's; "
                f"promote.max_stranger_ratio is {limits.max_stranger_ratio}"
            )
    return None
