"""The command line's grammar. `run` names each verb's function within this package."""

from argparse import Action, ArgumentParser, Namespace, _SubParsersAction
from pathlib import Path
from typing import Any

# Each stage's second argument, if it has one, and its help.
STAGES = {
    "generate": (None, "write a synthetic dataset"),
    "preprocess": ("profile", "clean a dataset's images into one array, and audit them"),
    "pairs": (None, "split the writers, and make the validation and test pairs"),
    "borrow": ("model", "copy another dataset's training writers, for joint training"),
    "train": ("model", "train a model, resuming a killed run"),
    "evaluate": ("model", "measure a model on the validation and test writers"),
    "register": (None, "put a dataset's best model in the MLflow registry"),
}


class Once(Action):
    """Refuses a repeated option, of which argparse would silently keep the last."""

    def __call__(self, parser: ArgumentParser, namespace: Namespace, value: Any, option: str | None = None) -> None:
        if getattr(namespace, self.dest) is not None:
            parser.error(f"give {option} once; with no --box, every signature on the page is found")
        setattr(namespace, self.dest, value)


def parser() -> ArgumentParser:
    root = ArgumentParser(prog="inkproof", description="Verify scanned handwritten signatures.")
    verbs = root.add_subparsers(required=True, metavar="COMMAND")
    for add in (_add_verifying, _add_registry, _add_workspace):
        add(verbs)
    return root


def _add_verifying(verbs: _SubParsersAction[ArgumentParser]) -> None:
    model, rates, place = (ArgumentParser(add_help=False) for _ in range(3))
    model.add_argument(
        "--model", help="a model folder, or a URI such as models:/inkproof-NAME@champion; without it, the starter"
    )
    rates.add_argument("--max-far", type=float, metavar="RATE", help="share of forgeries called genuine (0.01)")
    rates.add_argument("--max-frr", type=float, metavar="RATE", help="share of genuine signatures called forged (0.01)")
    place.add_argument(
        "--box", action=Once, metavar="LEFT,TOP,WIDTH,HEIGHT", help="where to look, in pixels or fractions"
    )
    place.add_argument("--page", action=Once, type=int, help="of a PDF or TIFF file, from 1")

    verb = verbs.add_parser("verify", parents=[model, rates, place], help="judge one signature against references")
    verb.add_argument("query", type=Path, metavar="QUERY", help="--box and --page apply to this")
    verb.add_argument(
        "--reference", type=Path, action="append", required=True, help="an image, a folder or an enrolment; repeatable"
    )
    verb.add_argument("--json", action="store_true", help="print the verdict as JSON")
    verb.add_argument("--explain", type=Path, metavar="OUT.png", help="draw what drove the score")
    verb.set_defaults(run="verifying.verify")

    verb = verbs.add_parser("locate", parents=[place], help="find the signatures on a page")
    verb.add_argument("image", type=Path, metavar="IMAGE")
    verb.add_argument("--json", action="store_true", help="print them as JSON")
    verb.set_defaults(run="verifying.locate")

    verb = verbs.add_parser("enrol", parents=[model, place], help="encode a signer's references once, into a file")
    verb.add_argument("images", type=Path, nargs="+", metavar="IMAGE", help="an image, a folder or an enrolment")
    verb.add_argument("--out", type=Path, required=True, metavar="ENROLMENT")
    verb.add_argument("--replace", action="store_true", help="discard the enrolment that is there")
    verb.set_defaults(run="verifying.enrol")

    verb = verbs.add_parser("score", parents=[model, rates], help="judge each row of a CSV file")
    verb.add_argument("pairs", type=Path, metavar="PAIRS.csv", help="with the columns reference and query")
    verb.add_argument("--out", type=Path, required=True, metavar="SCORES.csv")
    verb.set_defaults(run="verifying.score")

    verb = verbs.add_parser("serve", parents=[model, rates], help="answer over HTTP, to holders of INKPROOF_TOKENS")
    verb.add_argument("--host", default="127.0.0.1")
    verb.add_argument("--port", type=int, default=8080)
    verb.set_defaults(run="verifying.serve")

    scans = ArgumentParser(add_help=False)
    _add_source(scans)
    verb = verbs.add_parser("calibrate", parents=[model, scans], help="set a model's thresholds on your own scans")
    verb.add_argument("--out", type=Path, required=True, metavar="FOLDER", help="for the calibrated model")
    verb.set_defaults(run="calibrating.calibrate")

    verb = verbs.add_parser(
        "backtest", parents=[model, rates, scans], help="count a model's verdicts on labelled scans"
    )
    verb.add_argument("--references", type=int, action="append", metavar="N", help="repeatable (1, 3, 5 and 10)")
    verb.add_argument("--json", action="store_true", help="print the figures as JSON")
    verb.set_defaults(run="calibrating.backtest")

    verb = verbs.add_parser("cross", parents=[model], help="measure any model on a dataset's test writers")
    verb.add_argument("dataset", metavar="DATASET")
    verb.add_argument("--json", action="store_true", help="print the figures as JSON")
    verb.set_defaults(run="measuring.cross")

    verb = verbs.add_parser("export", parents=[model], help="write a model as ONNX")
    verb.add_argument("--out", type=Path, required=True, metavar="MODEL.onnx")
    verb.set_defaults(run="verifying.export")


def _add_source(verb: ArgumentParser) -> None:
    verb.add_argument("source", type=Path, metavar="SOURCE", help="a folder, a zip archive or a CSV manifest")
    verb.add_argument("--pattern", help="how paths are built, such as '{label}/{writer}_*.png'")


def _add_registry(verbs: _SubParsersAction[ArgumentParser]) -> None:
    for name, text in (
        ("models", "list the registered versions, with their figures and aliases"),
        ("promote", "make a held version the champion"),
        ("rollback", "restore the previous champion"),
    ):
        verb = verbs.add_parser(name, help=text)
        verb.add_argument("dataset", nargs="?", metavar="DATASET")
        verb.set_defaults(run=f"registry.{name}")
        if name == "promote":
            verb.add_argument("version", nargs="?", metavar="VERSION", help="the challenger, unless given")
            verb.add_argument("--force", action="store_true", help="even if it was refused or rolled back")


def _add_workspace(verbs: _SubParsersAction[ArgumentParser]) -> None:
    verb = verbs.add_parser("init", help="make a workspace")
    verb.add_argument("folder", type=Path, nargs="?", default=Path(), metavar="DIR")
    verb.set_defaults(run="workspace.init")

    verb = verbs.add_parser("import", help="copy a folder or zip of scans into the workspace, as a dataset")
    verb.add_argument("name", metavar="NAME")
    _add_source(verb)
    modes = verb.add_mutually_exclusive_group()
    for mode, text in (("append", "add to an existing dataset"), ("replace", "start an existing dataset again")):
        modes.add_argument(f"--{mode}", dest="mode", action="store_const", const=mode, help=text)
    verb.set_defaults(run="workspace.import_", mode="new")

    verb = verbs.add_parser("plan", help="validate params.yaml, and bring dvc.yaml up to date")
    verb.add_argument("--check", action="store_true", help="then fail if dvc.yaml had to change")
    verb.set_defaults(run="workspace.plan")

    verb = verbs.add_parser("report", help="write an evaluation's page with people's signatures and names in it")
    verb.add_argument("dataset", metavar="DATASET")
    verb.add_argument("architecture", metavar="MODEL")
    verb.add_argument("--out", type=Path, required=True, metavar="PAGE.html")
    verb.set_defaults(run="measuring.report")

    verb = verbs.add_parser("adopt", help="enter the cluster's results in dvc.lock, for `dvc pull`")
    verb.set_defaults(run="workspace.adopt")

    for stage, (variant, text) in STAGES.items():
        verb = verbs.add_parser(stage, help=text)
        verb.add_argument("dataset", metavar="DATASET")
        if variant:
            verb.add_argument("variant", metavar=variant.upper())
        if stage == "borrow":
            verb.add_argument("lender", metavar="OTHER")
        verb.set_defaults(run="workspace.stage", stage=stage, variant_kind=variant)
