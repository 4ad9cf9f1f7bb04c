"""Decide which version is champion, by the pipeline's rules or by hand, and record each decision on the version."""

import getpass
import logging
import os
from collections.abc import Callable
from datetime import UTC, datetime
from pathlib import Path
from typing import NamedTuple

from mlflow.entities.model_registry import ModelVersion

from inkproof.config import Promote
from inkproof.errors import InputError, Outage
from inkproof.files import digest, file_digest
from inkproof.registry import champion
from inkproof.registry.champion import ChampionState
from inkproof.registry.download import load_version
from inkproof.registry.store import client
from inkproof.registry.versions import WEIGHTS_TAG, versions_of

log = logging.getLogger(__name__)

CHALLENGER = "challenger"
PROMOTED, HELD, REFUSED = "promoted", "held", "not promoted"
DECISION_TAG = "inkproof.decision"
_JUDGED_TAG, _RIVAL_TAG, _PREVIOUS_TAG, _ROLLED_BACK_TAG = (
    f"inkproof.{name}" for name in ("judged_by", "judged_against", "previous_champion", "rolled_back")
)


class PromotionInputs(NamedTuple):
    """The dataset on which a challenger meets the champion, and any gate that it has failed."""

    raw: Path
    paired: Path
    failed_gate: str | None
    obtain_raw: Callable[[], None] = lambda: None  # only a comparison reads the images


def consider(version: ModelVersion, settings: Promote, inputs: PromotionInputs) -> None:
    """Make a version the challenger, and promote it if it beats the champion.

    It is judged once for given settings and pairs, so a champion that was chosen by hand stays until it is beaten.
    """
    name, number = version.name, str(version.version)
    client().set_registered_model_alias(name, CHALLENGER, number)
    judged_by = digest(settings.model_dump(), [file_digest(path) for path in sorted(inputs.paired.glob("*.csv"))])
    while True:
        seen, versions = champion.champion_state(name), versions_of(name)
        tags = versions[number].tags
        rival = versions.get(tags.get(_RIVAL_TAG, ""))
        is_judged = tags.get(_JUDGED_TAG) == judged_by and not (rival and _is_rolled_back(rival))
        if number in (seen.champion, *seen.history) or is_judged:
            log.info("%s: version %s is already registered, %s", name, number, tags.get(DECISION_TAG, "as champion"))
            return
        try:
            outcome, reason = _judge(seen, versions, number, settings, inputs)
        except (InputError, Outage) as error:  # perhaps a passing outage, so the next run tries again
            outcome, reason, judged_by = HELD, f"it or the champion cannot be scored: {error}", "nothing"
        record = _record(outcome, reason) | {_RIVAL_TAG: str(seen.champion)}
        if outcome != PROMOTED:
            for key, value in (record | {_JUDGED_TAG: judged_by}).items():
                client().set_model_version_tag(name, number, key, value)
        elif not champion.move(seen, number, {number: record | {_PREVIOUS_TAG: str(seen.champion)}}):
            continue  # another promoter came first, and theirs is now the one to beat
        log.info("%s: version %s %s", name, number, record[DECISION_TAG])
        return


def _judge(
    seen: ChampionState, versions: dict[str, ModelVersion], number: str, settings: Promote, inputs: PromotionInputs
) -> tuple[str, str]:
    from inkproof.evaluation.model_comparison import MIN_PEOPLE, compare_models

    for other, version in versions.items():
        if _is_rolled_back(version) and version.tags.get(WEIGHTS_TAG) == versions[number].tags[WEIGHTS_TAG]:
            return REFUSED, f"it has the weights of version {other}, which was rolled back"
    if inputs.failed_gate:
        return REFUSED, inputs.failed_gate

    challenger, reason = load_version(seen.name, number), "it clears the gates, and there is no champion to beat"
    if seen.champion:
        inputs.obtain_raw()
        result = compare_models(challenger, load_version(seen.name, seen.champion), inputs.raw, inputs.paired)
        if result is None:
            few = f"fewer than {MIN_PEOPLE} validation people are new to both it and version {seen.champion}"
            return HELD, f"{few}, so a person must decide with `inkproof promote`"
        reason = (
            f"mean EER {result.challenger:.2%} against version {seen.champion}'s {result.champion:.2%} on "
            f"{result.people} validation people; the gain's 95 % interval starts at {result.least_gain:.2%}"
        )
        if not result.least_gain > 0:
            return REFUSED, f"it is not clearly better: {reason}"
    return (PROMOTED, reason) if settings.automatic else (HELD, f"{reason}; it waits for `inkproof promote`")


def promote(name: str, number: str | None, force: bool, reason: str = "") -> None:
    """Make a version champion by hand. Without `force`, it must be held against the present champion."""
    seen, versions = champion.champion_state(name), versions_of(name)
    number = number or str(client().get_registered_model(name).aliases.get(CHALLENGER))
    if number not in versions:
        raise InputError(f"{name} has no version {number}")
    if number == seen.champion:
        log.info("%s: version %s is already the champion", name, number)
        return
    decision = versions[number].tags.get(DECISION_TAG, "not judged")
    is_held = decision.startswith(HELD) and versions[number].tags.get(_RIVAL_TAG) == str(seen.champion)
    if not (is_held or force):
        raise InputError(
            f"{name}: version {number} is not held against today's champion ({decision}); --force overrides"
        )
    record = _record(PROMOTED, ("by hand" if is_held else "by hand, with --force") + _signed(reason))
    _move_by_hand(seen, number, {number: record | {_PREVIOUS_TAG: str(seen.champion), _ROLLED_BACK_TAG: "false"}})


def rollback(name: str, reason: str = "") -> None:
    """Restore the champion before the present one."""
    seen, versions = champion.champion_state(name), versions_of(name)
    if seen.champion is None:
        raise InputError(f"{name} has no champion")
    # Champions that were set in MLflow itself are not in the history.
    promoted = [number for number, each in versions.items() if each.tags.get(DECISION_TAG, "").startswith(PROMOTED)]
    former = [*promoted, *seen.history, versions[seen.champion].tags.get(_PREVIOUS_TAG)]
    eligible = [n for n in former if n in versions and n != seen.champion and not _is_rolled_back(versions[n])]
    if not eligible:
        raise InputError(f"{name}: there is no champion before version {seen.champion} to return to")
    previous = eligible[-1]
    tags = {
        seen.champion: _record("rolled back", f"to version {previous}{_signed(reason)}") | {_ROLLED_BACK_TAG: "true"},
        previous: _record("restored", f"by the rollback of version {seen.champion}{_signed(reason)}"),
    }
    _move_by_hand(seen, previous, tags)


def _move_by_hand(seen: ChampionState, number: str, tags: dict[str, dict[str, str]]) -> None:
    load_version(seen.name, number)  # a version that does not load must not become champion
    if not champion.move(seen, number, tags):
        raise InputError(f"{seen.name}: someone else has just moved the champion; look at `inkproof models` first")
    log.info("%s: the champion is now version %s", seen.name, number)


def _signed(reason: str) -> str:
    """Return who is acting, which is their MLflow account if they have one, and why."""
    who = os.environ.get("MLFLOW_TRACKING_USERNAME") or getpass.getuser()
    return f" ({who}: {' '.join(reason.split())})" if reason else f" ({who})"


def _is_rolled_back(version: ModelVersion) -> bool:
    return bool(version.tags.get(_ROLLED_BACK_TAG) == "true")


def _record(outcome: str, reason: str) -> dict[str, str]:
    """Return the latest decision, and a dated copy that no later one overwrites."""
    text = f"{outcome}: {reason}"[:1000]
    return {DECISION_TAG: text, f"{DECISION_TAG}.{datetime.now(UTC):%Y%m%dT%H%M%S.%fZ}": text}
