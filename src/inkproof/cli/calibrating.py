"""The verbs that take labelled scans without a workspace: calibrate and backtest."""

import json
import logging
import shutil
from argparse import Namespace
from dataclasses import asdict
from functools import partial
from pathlib import Path

from inkproof.cli.verifying import load_verifier
from inkproof.data.labelled import read_labelled
from inkproof.data.prepared import Part
from inkproof.errors import InputError
from inkproof.evaluation import backtest as backtesting
from inkproof.evaluation.portable import rules_of
from inkproof.evaluation.report import table
from inkproof.evaluation.trials import REPORTED_REFERENCES
from inkproof.files import keep_out_of_git
from inkproof.imaging.preprocess import preprocess
from inkproof.models.card import Card
from inkproof.models.lineage import new_to
from inkproof.training.recalibration import recalibrated

log = logging.getLogger(__name__)


def calibrate(arguments: Namespace) -> None:
    out: Path = arguments.out
    if out.exists() and not (out.is_dir() and not any(out.iterdir())):
        raise InputError(f"{out} exists: choose a new folder, so that the model there stays as it is")
    model = load_verifier(arguments).model
    scans = _unmet_scans(arguments, model.card, model.card.trained_on.images, "trained on")
    try:
        model = recalibrated(model, scans)
    except InputError as error:
        raise InputError(f"{arguments.source}: {error}") from error
    keep_out_of_git(out)
    try:
        model.save(out)
    except BaseException:
        shutil.rmtree(out, ignore_errors=True)
        raise
    policy = rules_of(model).policy(max(REPORTED_REFERENCES), is_familiar=True)
    assert policy
    log.info("%s has thresholds for up to %d references. Use it with --model.", out, policy.level.references)
    for caveat in policy.caveats:
        log.warning("Note that %s.", caveat)


def backtest(arguments: Namespace) -> None:
    if min(counts := sorted(set(arguments.references or REPORTED_REFERENCES))) < 1:
        raise InputError("--references must be 1 or more")
    if arguments.json:  # so that the output is JSON alone
        logging.getLogger("inkproof").handlers = [logging.StreamHandler()]
    verifier = load_verifier(arguments)
    card = verifier.model.card
    met = card.trained_on.images + card.trained_on.validated_on
    scans = _unmet_scans(arguments, card, met, "trained or calibrated on")
    try:
        results = backtesting.backtest(verifier.model.network, verifier.rules, scans, counts)
    except InputError as error:
        raise InputError(f"{arguments.source}: {error}") from error
    if arguments.json:
        print(json.dumps({"model": verifier.identity, "results": list(map(asdict, results))}, indent=2))
        return
    for each in results:
        heading = f"References: {each.references}. People: {each.people}."
        print(f"\n{heading} The model's own thresholds applied to {each.familiar:.0%} of the sets.\n")
        print("\n".join(table(each.table())))
    print("\nBrackets hold 95 % intervals from resampling people, and parentheses the counts.")


def _unmet_scans(arguments: Namespace, card: Card, met: list[str], how: str) -> Part:
    """The source's scans, without the people who have an image among the hashes that the model has `met`."""
    read = partial(preprocess, profile=card.preprocessing.profile, version=card.preprocessing.version)
    scans = read_labelled(arguments.source, arguments.pattern, read)
    new = new_to(met, scans)
    if new.images.empty:
        raise InputError(f"{arguments.source}: the model was {how} all of its people; give scans of others")
    if left_out := scans.images.person.nunique() - new.images.person.nunique():
        log.info("Left out: %d people whom the model was %s.", left_out, how)
    return new
