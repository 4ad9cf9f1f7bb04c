"""The verbs that read signatures: verify, locate, enrol, score, serve and export."""

import json
import logging
import os
from argparse import Namespace
from dataclasses import asdict
from pathlib import Path

from PIL.PngImagePlugin import PngInfo

from inkproof.allocator import keep_freed_memory
from inkproof.cli import outputs
from inkproof.cli.extras import require
from inkproof.cli.outputs import prepare_out
from inkproof.errors import InputError, some
from inkproof.files import replacing
from inkproof.imaging.scan import Box, Scan
from inkproof.models.card import CARD, WEIGHTS
from inkproof.verifier.batch import score_csv
from inkproof.verifier.enrolment import holds_an_enrolment
from inkproof.verifier.verifier import Verifier

log = logging.getLogger(__name__)

MIN_TOKEN_LENGTH = 24


def verify(arguments: Namespace) -> int:
    query = _scan(arguments.query, arguments)
    if arguments.explain:
        prepare_out(arguments.explain, outputs.PICTURE, [arguments.query, *arguments.reference])
    with load_verifier(arguments).remembering() as verifier:
        try:
            verdict = verifier.verify(query, arguments.reference)
        except InputError as error:
            if arguments.json:
                print(json.dumps({"error": str(error), "code": error.code}, indent=2))
            raise
        if arguments.explain:
            picture = verifier.explain(query, arguments.reference)
            (mark := PngInfo()).add_text("Software", "inkproof")
            with replacing(arguments.explain, private=True) as partial:
                picture.save(partial, "PNG", pnginfo=mark)
    if arguments.json:
        print(json.dumps(asdict(verdict), indent=2))
    else:
        print(f"{verdict.decision}: {verdict.reason}\nscore {verdict.score:.4f}, references {verdict.references}")
        if verdict.thresholds:
            print("genuine from {genuine:.4f}, forged below {forged:.4f}".format(**verdict.thresholds))
        print(f"signature at {_box_text(verdict.box)}")
    return 0 if verdict else 1


def locate(arguments: Namespace) -> int:
    found = Verifier.locate(_scan(arguments.image, arguments))
    if arguments.json:
        print(json.dumps([asdict(each) for each in found]))
    else:
        lines = [f"{_box_text(each.box)}  confidence {each.confidence:.2f}" for each in found]
        print("\n".join(lines) or "no signature was found")
    return 0


def enrol(arguments: Namespace) -> None:
    out: Path = arguments.out
    if out.exists():
        if not holds_an_enrolment(out):
            raise InputError(f"{out} exists, and is not an enrolment: choose another --out")
        if not (arguments.replace or any(path.exists() and out.samefile(path) for path in arguments.images)):
            raise InputError(f"{out} exists: list it among the images to add to it, or give --replace")
    verifier = load_verifier(arguments)
    enrolment = verifier.enrol([_scan(path, arguments) for path in arguments.images])
    enrolment.save(out)
    log.info("%s holds %d distinct references.", out, len(enrolment))
    if enrolment.disagreeing:
        log.warning(
            "They disagree with each other, so every verdict will be review: check %s", some(enrolment.disagreeing)
        )


def score(arguments: Namespace) -> None:
    prepare_out(arguments.out, outputs.SCORES, [arguments.pairs])
    counts = score_csv(load_verifier(arguments), arguments.pairs, arguments.out)
    log.info("%s: %s", arguments.out, ", ".join(f"{count} {outcome}" for outcome, count in counts.most_common()))
    if set(counts) == {"error"}:
        raise InputError(f"no row of {arguments.pairs} could be judged: {arguments.out} gives each one's cause")


def serve(arguments: Namespace) -> None:
    import uvicorn

    from inkproof.verifier.server import application

    tokens = os.environ.get("INKPROOF_TOKENS", "").split()
    if min(map(len, tokens), default=0) < MIN_TOKEN_LENGTH:
        raise InputError(f"set INKPROOF_TOKENS to one or more secrets of at least {MIN_TOKEN_LENGTH} characters")
    verifier = load_verifier(arguments, Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache", "inkproof"))
    log.info("Serving model %s", verifier.identity)
    # The access log would hold whatever callers put in a URL.
    uvicorn.run(application(verifier, tokens), host=arguments.host, port=arguments.port, access_log=False)


def export(arguments: Namespace) -> None:
    require("onnxscript")
    from inkproof.verifier.export import export_onnx

    prepare_out(
        arguments.out, outputs.ONNX, [Path(arguments.model, name) for name in (CARD, WEIGHTS) if arguments.model]
    )
    export_onnx(load_verifier(arguments), arguments.out)


def load_verifier(arguments: Namespace, cache: Path | None = None) -> Verifier:
    keep_freed_memory()
    rates = {name: rate for name in ("max_far", "max_frr") if (rate := getattr(arguments, name, None)) is not None}
    return Verifier.load(arguments.model, cache=cache, **rates)


def _box_text(box: list[int]) -> str:
    """As --box takes it."""
    return ",".join(map(str, box))


def _scan(path: Path, arguments: Namespace) -> Scan:
    return Scan(path, Box.parse(arguments.box) if arguments.box is not None else None, arguments.page)
