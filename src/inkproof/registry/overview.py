"""What `inkproof models` prints."""

from collections import defaultdict

from inkproof.evaluation.report import table
from inkproof.registry.promotion import DECISION_TAG
from inkproof.registry.store import client
from inkproof.registry.versions import versions_of

_FIGURES = [f"{split}.{kind}.eer" for split in ("validation", "test") for kind in ("skilled", "random")]


def overview(name: str) -> str:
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
