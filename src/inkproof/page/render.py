"""An evaluated model's artifacts -> the page."""

from importlib.resources import files

import jinja2

from inkproof.config import Settings
from inkproof.data.manifest import GENUINE
from inkproof.data.prepared import Prepared
from inkproof.data.splits import TEST
from inkproof.data.tables import read_table
from inkproof.evaluation.decision import Rules
from inkproof.evaluation.report import notices, sections
from inkproof.files import read_json
from inkproof.models.saved import SavedModel
from inkproof.page.charts import charts
from inkproof.page.insight import activation_maps, synthetic_ink, worst_errors
from inkproof.workspace import paths


def render(dataset: str, settings: Settings, model: SavedModel, data: Prepared, with_signatures: bool) -> str:
    card, reports = model.card, paths.Reports(dataset, model.card.architecture)
    metrics, scored = read_json(reports.metrics), read_table(reports.scores).astype({"score": float})
    scored, threshold = scored[scored.split == TEST], metrics["threshold"]
    policy = Rules(card.calibration, None).policy(1, is_familiar=True)
    tested = data.images_of(TEST)
    example = data.pixels[tested.index[tested.label == GENUINE][0]] if with_signatures else synthetic_ink(card)
    audit = read_json(paths.audit(dataset, settings.profile_of(card.architecture)))
    template = (files("inkproof.page") / "render.html").read_text(encoding="utf-8")
    return (
        jinja2.Environment(autoescape=True, undefined=jinja2.StrictUndefined)
        .from_string(template)
        .render(
            title=f"{card.architecture} on {dataset}",
            choices=card.choices,
            with_signatures=with_signatures,
            notices=notices(metrics),
            charts=charts(scored, threshold, policy),
            sections=sections(metrics),
            audit={name.replace("_", " "): count for name, count in audit.items() if "share" not in name},
            maps=activation_maps(model.network, example),
            errors=list(worst_errors(model.network, data, scored, threshold, with_signatures)),
        )
    )
