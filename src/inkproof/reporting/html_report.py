"""Render an evaluated model's report as one HTML page."""

from pathlib import Path

import jinja2

from inkproof.bundle.saved import SavedModel
from inkproof.calibration.decision import DecisionRules
from inkproof.config import GENUINE
from inkproof.data.prepared import PreparedDataset
from inkproof.data.splits import TEST
from inkproof.data.tables import read_table
from inkproof.evaluation.results import Evaluation
from inkproof.files import read_json
from inkproof.reporting.activations import activation_maps, synthetic_ink, worst_errors
from inkproof.reporting.charts import charts
from inkproof.reporting.markdown import fitness, notices, sections
from inkproof.settings import Settings
from inkproof.workspace import paths


def render(
    dataset: str,
    settings: Settings,
    model: SavedModel,
    data: PreparedDataset,
    evaluation: Evaluation,
    with_signatures: bool,
) -> str:
    """Return the report as one HTML page. Without signatures it may be shared, and names nobody."""
    card, threshold = model.card, evaluation.threshold
    scored = read_table(paths.Reports(dataset, card.architecture).scores).astype({"score": float})
    scored = scored[scored.split == TEST]
    operating_point = DecisionRules(card.calibration, None).operating_point(1, is_familiar=True)
    tested = data.images_of(TEST)
    example = data.pixels[tested.index[tested.label == GENUINE][0]] if with_signatures else synthetic_ink(card)
    audit = read_json(paths.audit(dataset, settings.profile_of(card.architecture)))
    template = Path(__file__).with_suffix(".html").read_text(encoding="utf-8")
    return (
        jinja2.Environment(autoescape=True, undefined=jinja2.StrictUndefined)
        .from_string(template)
        .render(
            title=f"{card.architecture} on {dataset}",
            choices=card.choices,
            with_signatures=with_signatures,
            fitness=fitness(evaluation, settings.promote),
            notices=notices(evaluation),
            charts=charts(scored, threshold, operating_point),
            sections=sections(evaluation),
            audit={name.replace("_", " "): count for name, count in audit.items() if "share" not in name},
            maps=activation_maps(model.network, example),
            errors=list(worst_errors(model.network, data, scored, threshold, with_signatures)),
        )
    )
