"""The commands that measure a model or set its thresholds: calibrate, backtest, cross and report."""

import json
import logging
import shutil
from dataclasses import asdict
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Option, Typer

from inkproof.cli.options import RATE, AsJson, MaxFar, MaxFrr, Model, Out, Pattern, Source, load_verifier, settings_of
from inkproof.cli.outputs import PAGE, prepare_out
from inkproof.errors import InputError
from inkproof.files import keep_out_of_git, replacing
from inkproof.workspace import paths

if TYPE_CHECKING:
    from inkproof.bundle.card import Card
    from inkproof.data.prepared import ImageSet

log = logging.getLogger(__name__)
app = Typer()


@app.command(rich_help_panel="Measuring", epilog="Example: inkproof calibrate scans --out calibrated")
def calibrate(source: Source, out: Out, model: Model = None, pattern: Pattern = None) -> None:
    """Set a model's thresholds on your own scans."""
    if out.exists() and not (out.is_dir() and not any(out.iterdir())):
        raise InputError(f"{out} exists: choose a new folder, so that the model there stays as it is")
    saved = load_verifier(model).model
    from inkproof.calibration.fitting import MAX_REFERENCES
    from inkproof.calibration.portable import rules_of
    from inkproof.training.recalibration import recalibrated

    scans = _unmet_scans(source, pattern, saved.card, saved.card.trained_on.images, "trained on")
    try:
        saved = recalibrated(saved, scans)
    except InputError as error:
        raise error.about(source) from error
    keep_out_of_git(out)
    try:
        saved.save(out)
    except BaseException:
        shutil.rmtree(out, ignore_errors=True)
        raise
    point = rules_of(saved).operating_point(MAX_REFERENCES, is_familiar=True)
    assert point
    log.info("%s has thresholds for up to %d references. Use it with --model.", out, point.level.references)
    for caveat in point.caveats:
        log.warning("Note that %s.", caveat)


@app.command(rich_help_panel="Measuring", epilog="Example: inkproof backtest --model calibrated other-scans")
def backtest(
    source: Source,
    model: Model = None,
    pattern: Pattern = None,
    references: Annotated[list[int], Option(min=1, metavar="N", help="Repeatable.")] = [1, 3, 5, 10],  # noqa: B006
    max_far: MaxFar = RATE,
    max_frr: MaxFrr = RATE,
    as_json: AsJson = False,
) -> None:
    """Count a model's verdicts on labelled scans."""
    if as_json:  # so that the output is JSON alone
        logging.getLogger("inkproof").handlers = [logging.StreamHandler()]
    verifier = load_verifier(model, max_far, max_frr)
    from inkproof.evaluation.backtest import backtest
    from inkproof.reporting.markdown import table

    card = verifier.model.card
    met = card.trained_on.images + card.trained_on.validated_on
    scans = _unmet_scans(source, pattern, card, met, "trained or calibrated on")
    try:
        results = backtest(verifier.model.network, verifier.rules, scans, sorted(set(references)))
    except InputError as error:
        raise error.about(source) from error
    if as_json:
        print(json.dumps({"model": verifier.identity, "results": list(map(asdict, results))}, indent=2))
        return
    for each in results:
        heading = f"References: {each.references}. People: {each.people}."
        print(f"\n{heading} The model's own thresholds applied to {each.familiar:.0%} of the sets.\n")
        print("\n".join(table(each.table())))
    print("\nBrackets hold 95 % intervals from resampling people, and parentheses the counts.")


@app.command(rich_help_panel="Measuring")
def cross(dataset: str, model: Model = None, as_json: AsJson = False) -> None:
    """Measure any model on a dataset's test writers."""
    resamples = settings_of(dataset).evaluate.resamples
    from inkproof.evaluation.transfer import transferred
    from inkproof.pipeline.pointers import check_matches_pointer
    from inkproof.reporting.markdown import rate_rows, table

    if not paths.paired(dataset).exists():
        raise InputError(f"there is no {paths.paired(dataset)}: run `dvc repro pairs@{dataset}`")
    check_matches_pointer(dataset)
    saved = load_verifier(model).model
    figures = transferred(saved, paths.raw(dataset), paths.paired(dataset), resamples)
    threshold = saved.card.thresholds.equal_error
    if as_json:
        print(json.dumps({"threshold": threshold, "test": figures.model_dump(exclude_unset=True)}, indent=2))
    else:
        print(f"{figures.people} test people of {dataset}, at the model's threshold, {threshold:.4f}:")
        print("\n".join(table(rate_rows(figures))))


@app.command(rich_help_panel="Measuring")
def report(dataset: str, model: str, out: Out) -> None:
    """Write an evaluation's page with people's signatures and names in it."""
    settings, reports = settings_of(dataset), paths.Reports(dataset, model)
    from inkproof.evaluation.results import Evaluation
    from inkproof.pipeline.stages.evaluate import load
    from inkproof.reporting.html_report import render

    if not reports.scores.exists():
        raise InputError(f"there is no {reports.scores}: run `dvc repro`, or `dvc pull`")
    if out.resolve().is_relative_to((shared := reports.page.parents[2]).resolve()):
        raise InputError(f"what lies in {shared} is shared through DVC and MLflow: choose another --out")
    prepare_out(out, PAGE, [])
    page = render(dataset, settings, *load(dataset, settings, model), Evaluation.read(reports.metrics), True)
    with replacing(out, private=True) as file:
        file.write_text(page, encoding="utf-8")
    log.info("%s holds people's signatures and names.", out)


def _unmet_scans(source: Path, pattern: str | None, card: Card, met: list[str], how: str) -> ImageSet:
    """Read the source's scans, without the people who have an image among the hashes that the model has `met`."""
    from inkproof.data.importers.labelled import read_labelled
    from inkproof.imaging.preprocess import preprocess

    scans = read_labelled(source, pattern, partial(preprocess, profile=card.preprocessing.profile))
    new = scans.without_people_in(set(met))
    if new.images.empty:
        raise InputError(f"{source}: the model was {how} all of its people; give scans of others")
    if left_out := scans.images.person.nunique() - new.images.person.nunique():
        log.info("Left out: %d people whom the model was %s.", left_out, how)
    return new
