"""Write the model card in Markdown that each registered version carries."""

from inkproof.bundle.card import Card
from inkproof.config import Promote
from inkproof.evaluation.results import Evaluation
from inkproof.models.pretrained import BACKBONE
from inkproof.reporting.markdown import Table, fitness, notices, reference_rows, verdict_rows

_TEMPLATE = """\
# {name}: {card.architecture}

**{fitness[0]}** {fitness[1]}

## Intended use

It compares a scanned signature with references of a person whom it was not trained on, and answers `genuine`, `review`
or `forged`. A person should look at every `review`, and no customer should be refused on its word alone.

## Data and lineage

- The data has the hash `{trained_on.data_hash:.12}`, and is {kind}.
- It or an ancestor has learnt from {forgeries}. Its `model.json` holds hashes of the images that they have met.
- It was calibrated on {evaluation.validation.people} people, and tested on {evaluation.test.people} others.
- {backbone}

## Verdicts on the test writers, at the default rates

{verdicts}

## Equal error rates on the test writers

{eers}

## Limits

{notices}
- The rates hold for people like these, and can be exceeded. Other handwriting gets stricter thresholds, or `review`.
- It cannot recognise a pasted copy of a signature that is not among the references.
- The weights were learnt from biometric data. Share them as carefully as that data.
"""


def model_card(name: str, card: Card, evaluation: Evaluation, limits: Promote) -> str:
    """Return the card of a registered model. It names nobody, and fits MLflow's 5,000 characters."""
    licence = (
        "under the BSD 3-Clause licence, trained on ImageNet" if card.backbone == BACKBONE else "under its own licence"
    )
    return _TEMPLATE.format(
        name=name,
        card=card,
        trained_on=card.trained_on,
        evaluation=evaluation,
        fitness=fitness(evaluation, limits),
        kind="synthetic" if card.trained_on.synthetic else "imported",
        forgeries="genuine signatures and skilled forgeries" if card.trained_on.skilled_forgeries else "no forgery",
        backbone=f"Its backbone is `{card.backbone}`, {licence}."
        if card.backbone
        else "No pretrained backbone is on record.",
        verdicts=_compact(verdict_rows(evaluation.test)),
        eers=_compact(reference_rows(evaluation.test)),
        notices="\n".join(f"- {notice}" for notice in notices(evaluation)),
    )


def _compact(rows: Table) -> str:
    return "\n".join(f"| {' | '.join(row)} |" for row in [rows[0], ["-"] * len(rows[0]), *rows[1:]])
