"""Lay out the registry's versions and decisions for `inkproof models`."""

from collections import defaultdict
from datetime import datetime

from inkproof.registry.promotion import DECISION_TAG
from inkproof.registry.store import client
from inkproof.registry.versions import versions_of
from inkproof.reporting.markdown import table

_FIGURES = [f"{split}.{kind}.eer" for split in ("validation", "test") for kind in ("skilled", "random")]


def overview(name: str) -> str:
    """Tabulate a registered model's versions with their figures, aliases and latest decisions."""
    aliases = defaultdict(list)
    for alias, number in sorted(client().get_registered_model(name).aliases.items()):
        aliases[str(number)].append(alias)
    rows = [
        ["version", "aliases", "model", *(key.replace(".", " ").replace("eer", "EER") for key in _FIGURES), "decision"]
    ]
    for number, version in versions_of(name).items():
        tags = defaultdict(str, version.tags)
        model = tags["architecture"] + (" (synthetic)" if tags["synthetic"] == "True" else "")
        figures = [f"{float(tags[key]):.2%}" if tags[key][:1].isdigit() else tags[key] for key in _FIGURES]
        rows.append([number, " ".join(aliases[number]), model, *figures, tags[DECISION_TAG]])
    return "\n".join([name, *table(rows)])


def history(name: str) -> str:
    """Tabulate every decision on a registered model's versions, the oldest first."""
    decisions = sorted(
        (datetime.fromisoformat(key.removeprefix(f"{DECISION_TAG}.")), number, text)
        for number, version in versions_of(name).items()
        for key, text in version.tags.items()
        if key.startswith(f"{DECISION_TAG}.")
    )
    rows = [[f"{time:%Y-%m-%d %H:%M:%S}", number, text] for time, number, text in decisions]
    return "\n".join([name, *table([["time, UTC", "version", "decision"], *rows])])
