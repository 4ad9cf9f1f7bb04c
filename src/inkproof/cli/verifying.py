"""The commands that read signatures: verify, locate, enrol, score, review and export."""

import json
import logging
from dataclasses import asdict
from pathlib import Path
from typing import Annotated, Literal

from typer import Argument, BadParameter, Exit, Option, Typer

from inkproof.cli import outputs
from inkproof.cli.options import (
    RATE,
    AsJson,
    Box,
    MaxFar,
    MaxFrr,
    Model,
    Out,
    Page,
    load_verifier,
    require_module,
    scan_of,
)
from inkproof.errors import InputError, some
from inkproof.files import replacing
from inkproof.governance.marks import marks_of

log = logging.getLogger(__name__)
app = Typer()


def _box_text(box: list[int]) -> str:
    return ",".join(map(str, box))


@app.command(rich_help_panel="Verifying", epilog="Example: inkproof verify --reference specimens.png cheque.png")
def verify(
    query: Annotated[Path, Argument(help="The questioned scan. --box and --page apply to this.")],
    reference: Annotated[list[Path] | None, Option(help="An image, a folder or an enrolment. Repeatable.")] = None,
    signatory: Annotated[list[Path] | None, Option(help="The same, but of another person each time.")] = None,
    require: Annotated[Literal["any", "all"], Option(help="Which of the signatories must have signed.")] = "any",
    model: Model = None,
    max_far: MaxFar = RATE,
    max_frr: MaxFrr = RATE,
    box: Box = None,
    page: Page = None,
    as_json: AsJson = False,
    explain: Annotated[Path | None, Option(metavar="OUT.png", help="Draw what drove the score.")] = None,
) -> None:
    """Judge one signature against references."""
    from PIL.PngImagePlugin import PngInfo

    if bool(reference) == bool(signatory):
        raise BadParameter("give either --reference or --signatory")
    if explain and signatory:
        raise BadParameter("--explain draws one person's references: give them as --reference")
    scan, reference = scan_of(query, box, page), reference or []
    if explain:
        outputs.prepare_out(explain, outputs.PICTURE, [query, *reference])
    with load_verifier(model, max_far, max_frr).caching() as verifier:
        from inkproof.verifier.accounts import Account

        try:
            verdict = verifier.verify(
                scan, Account({str(path): path for path in signatory}, require) if signatory else reference
            )
        except InputError as error:
            if as_json:
                print(json.dumps({"error": str(error), "code": error.code}, indent=2))
            raise
        if explain:
            (mark := PngInfo()).add_text("Software", "inkproof")
            mark.add_text("inkproof.marks", marks_of(query, reference))
            with replacing(explain, private=True) as partial:
                verifier.explain(scan, reference).save(partial, "PNG", pnginfo=mark)
    if as_json:
        print(json.dumps(asdict(verdict), indent=2))
    else:
        print(f"{verdict.decision}: {verdict.reason}\nscore {verdict.score:.4f}, references {verdict.references}")
        if verdict.thresholds:
            print("genuine from {genuine:.4f}, forged below {forged:.4f}".format(**verdict.thresholds))
        if signatory:
            print(f"matched: {', '.join(verdict.matched) or 'nobody'}")
        print(f"signature at {_box_text(verdict.box)}")
    raise Exit(0 if verdict else 1)


@app.command(rich_help_panel="Verifying")
def locate(image: Path, box: Box = None, page: Page = None, as_json: AsJson = False) -> None:
    """Find the signatures on a page."""
    from inkproof.verifier.verifier import Verifier

    found = Verifier.locate(scan_of(image, box, page))
    lines = [f"{_box_text(each.box)}  confidence {each.confidence:.2f}" for each in found]
    print(json.dumps([asdict(each) for each in found]) if as_json else "\n".join(lines) or "no signature was found")


@app.command(rich_help_panel="Verifying", epilog="Example: inkproof enrol --out ana.enrolment specimens.png")
def enrol(
    images: Annotated[list[Path], Argument(help="Images, folders or enrolments.")],
    out: Out,
    model: Model = None,
    box: Box = None,
    page: Page = None,
    replace: Annotated[bool, Option("--replace", help="Discard the enrolment that is there.")] = False,
) -> None:
    """Encode a signer's references once, into a file."""
    verifier = load_verifier(model)
    from inkproof.verifier.enrolment import holds_an_enrolment

    if out.exists() and not holds_an_enrolment(out):
        raise InputError(f"{out} exists, and is not an enrolment: choose another --out")
    if out.exists() and not (replace or any(path.exists() and out.samefile(path) for path in images)):
        raise InputError(f"{out} exists: list it among the images to add to it, or give --replace")
    enrolment = verifier.enrol([scan_of(path, box, page) for path in images])
    enrolment.save(out)
    log.info("%s holds %d distinct references.", out, len(enrolment))
    if odd := enrolment.disagreeing:
        log.warning("They disagree with each other, so every verdict will be review: check %s", some(odd))


@app.command(rich_help_panel="Verifying", epilog="Example: inkproof score today.csv --out scores.csv")
def score(
    pairs: Annotated[Path, Argument(help="A table with the columns reference and query.")],
    out: Out,
    model: Model = None,
    max_far: MaxFar = RATE,
    max_frr: MaxFrr = RATE,
) -> None:
    """Judge each row of a CSV file or a spreadsheet."""
    outputs.prepare_out(out, outputs.SCORES, [pairs])
    verifier = load_verifier(model, max_far, max_frr)
    from inkproof.verifier.batch import score_csv

    counts = score_csv(verifier, pairs, out)
    log.info("%s: %s", out, ", ".join(f"{count} {outcome}" for outcome, count in counts.most_common()))
    if set(counts) == {"error"}:
        raise InputError(f"no row of {pairs} could be judged: {out} gives each one's cause")


@app.command(rich_help_panel="Verifying", epilog="Example: inkproof review scores.csv --out review.html")
def review(
    scores: Annotated[Path, Argument(help="A file that `inkproof score` wrote.")],
    out: Out,
    root: Annotated[Path | None, Option(help="The folder of the scored table, if SCORES lies elsewhere.")] = None,
) -> None:
    """Write a page on which a person decides the doubtful rows."""
    from inkproof.reporting.review import review_page

    outputs.prepare_out(out, outputs.PAGE, [scores])
    page, count = review_page(scores, root or scores.parent)
    with replacing(out, private=True) as partial:
        partial.write_text(page, encoding="utf-8")
    log.info("%s has %d rows to review. It holds people's signatures and names.", out, count)


@app.command(rich_help_panel="Verifying")
def export(out: Out, model: Model = None) -> None:
    """Write a model as ONNX."""
    require_module("onnxscript")
    from inkproof.serving.onnx_export import export_onnx

    outputs.prepare_out(out, outputs.ONNX, [])
    export_onnx(load_verifier(model), out)
