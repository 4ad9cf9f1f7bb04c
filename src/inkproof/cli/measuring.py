"""The verbs that look further into an evaluation: cross and report."""

import json
import logging
from argparse import Namespace

from inkproof.allocator import keep_freed_memory
from inkproof.cli.outputs import PAGE, prepare_out
from inkproof.cli.workspace import settings_of
from inkproof.data.splits import TEST
from inkproof.errors import InputError
from inkproof.evaluation.report import rate_rows, table
from inkproof.files import replacing
from inkproof.workspace import paths
from inkproof.workspace.pointers import check_matches_pointer

log = logging.getLogger(__name__)


def cross(arguments: Namespace) -> None:
    from inkproof.evaluation.transfer import transferred
    from inkproof.verifier.verifier import Verifier

    keep_freed_memory()
    dataset, settings = arguments.dataset, settings_of(arguments.dataset)
    if not paths.paired(dataset).exists():
        raise InputError(f"there is no {paths.paired(dataset)}: run `dvc repro pairs@{dataset}`")
    check_matches_pointer(dataset)
    model = Verifier.load(arguments.model).model
    result = transferred(model, paths.raw(dataset), paths.paired(dataset), settings.evaluate.resamples)
    heading = f"{result[TEST]['people']} test people of {dataset}, at the model's threshold, {result['threshold']:.4f}:"
    print(json.dumps(result, indent=2) if arguments.json else "\n".join([heading, *table(rate_rows(result[TEST]))]))


def report(arguments: Namespace) -> None:
    from inkproof.page.render import render
    from inkproof.stages.evaluate import load

    keep_freed_memory()
    dataset, settings = arguments.dataset, settings_of(arguments.dataset)
    if not (reports := paths.Reports(dataset, arguments.architecture)).scores.exists():
        raise InputError(f"there is no {reports.scores}: run `dvc repro`, or `dvc pull`")
    if arguments.out.resolve().is_relative_to(reports.page.parents[2].resolve()):
        raise InputError(
            f"what lies in {reports.page.parents[2]} is shared through DVC and MLflow: choose another --out"
        )
    prepare_out(arguments.out, PAGE, [])
    page = render(dataset, settings, *load(dataset, settings, arguments.architecture), with_signatures=True)
    with replacing(arguments.out, private=True) as partial:
        partial.write_text(page, encoding="utf-8")
    log.info("%s holds people's signatures and names.", arguments.out)
