"""Set the portable thresholds that ship in the package, and measure them with each dataset left out in turn.

    python -m benchmarks.portable WORK --archives FOLDER

It rewrites src/inkproof/calibration/portable.json and portable.csv. Thresholds are set on writers of split seed 0 who
are not its test writers, and on the development half of the specimen sheets.
"""

import pickle
from collections.abc import Iterator
from contextlib import chdir, suppress
from dataclasses import replace
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from benchmarks import results
from benchmarks.cells import Cell, ensure_arrays, train
from benchmarks.documents import boxes_of, pages
from inkproof import process
from inkproof.allocator import keep_freed_memory
from inkproof.bundle.card import Bound, Calibration, Fusion, Level
from inkproof.bundle.starter import load_starter
from inkproof.calibration.decision import DEFAULT_RATE, RATES, DecisionRules
from inkproof.calibration.fitting import MAX_REFERENCES, Trials, calibration_of
from inkproof.calibration.portable import TABLES, Portable, Tables, shifted
from inkproof.calibration.trials import WriterTrials, score_writers, with_more_than
from inkproof.config import GENUINE, Profile
from inkproof.data.importers.source import open_source
from inkproof.data.pairs import FORGERY_KINDS, RANDOM, SKILLED
from inkproof.data.prepared import ImageSet
from inkproof.data.splits import TEST
from inkproof.errors import UnusableImage
from inkproof.evaluation.backtest import Backtest
from inkproof.files import bytes_digest, digest, replacing, write_text
from inkproof.imaging.preprocess import fitted, ink_of, signatures_in
from inkproof.imaging.scan import Scan
from inkproof.models.base import SignatureModel
from inkproof.models.inference import EncodedImages
from inkproof.models.runtime import best_device
from inkproof.scores import logit, sigmoid
from inkproof.settings import Settings
from inkproof.workspace import paths

DATASETS = ["cedar", "bhsig-b", "bhsig-h", "utsig", "sheets"]
SETTINGS = Settings.model_validate({"models": ["inknet"], "inknet": {"train": {"steps": 400, "validations": 1}}})
PROFILE = SETTINGS.preprocess[SETTINGS.profile_of("inknet")]
WRITERS = 30  # of each dataset, for setting thresholds, and as many for measuring
# Factors on the false-accept rate. Holding UTSig's forgeries to the same rate would send three of four genuine
# signatures to review, everywhere; and of the sheets' 40 forgeries, a single one is 2.5 %.
ALLOWANCE = {"utsig": 6, "sheets": 3}
# In logits, for a dataset more extreme than any of these. One reference says nothing of how steady its signer is.
PASSING_MARGIN, REJECTING_MARGIN = 1.0, 4.5
SPREAD_WEIGHT = 0.85
SHARE_MARGIN = 0.95  # on the share of genuine signatures that may pass without forgeries
TRAINED_ON = {dataset: "bhsig-h" if dataset == "bhsig-b" else "bhsig-b" for dataset in DATASETS}


class Scored(NamedTuple):
    """One dataset as one model scores it."""

    development: list[WriterTrials]
    reporting: list[WriterTrials]


def halves(dataset: str, archives: Path) -> list[ImageSet]:
    """The development writers and the reporting ones. CEDAR has only five test writers, so others join them."""
    if dataset == "sheets":
        return [boxed(archives / "forms.zip", "sheets", development, PROFILE) for development in (True, False)]
    ensure_arrays(dataset, SETTINGS, archives)
    data = Cell(dataset, SETTINGS).prepared
    others, tested = (
        sorted(set(data.images.writer[(data.images.split == TEST) == each]), key=digest) for each in (0, 1)
    )
    rest = tested + others[WRITERS:]
    # The margins were chosen with the first of the rest in view, so the next are measured where there are any.
    chosen = others[:WRITERS], rest[WRITERS : 2 * WRITERS] or rest
    return [ImageSet(data.pixels, data.images[data.images.writer.isin(writers)]) for writers in chosen]


@cache
def boxed(archive: Path, folder: str, development: bool, profile: Profile) -> ImageSet:
    """The signatures of known signers on half of an archive's pages. One that is not found in its box is left out."""
    rows, images = [], []
    with open_source(archive) as source:
        for path, table in pages(source, folder, development).items():
            table = table.dropna(subset="signer")
            page, _ = Scan(source.read(path)).read()
            for box, signer, label in zip(boxes_of(table), table.signer, table.label, strict=True):
                with suppress(UnusableImage):
                    signature = signatures_in(Scan(page, box).read()[0], profile)[0]
                    images.append(fitted(ink_of(signature, profile), profile))
                    rows.append({"writer": str(signer), "person": str(signer), "label": label})
    return ImageSet(np.stack(images), pd.DataFrame(rows))


def scored(network: SignatureModel, part: ImageSet) -> list[WriterTrials]:
    """Scoring takes minutes, so the result is kept in the work folder."""
    weights = [bytes_digest(each.cpu().numpy().tobytes()) for each in network.state_dict().values()]
    kept = paths.SCRATCH / "portable" / digest(weights, bytes_digest(part.pixels[part.images.index].tobytes()))
    if not kept.exists():
        found = score_writers(EncodedImages.of(network, part.pixels, part.images.index.to_numpy()), part.images)
        with replacing(kept) as partial:
            partial.write_bytes(pickle.dumps(list(found)))
    return list(pickle.loads(kept.read_bytes()))


def without_offset(everyone: list[WriterTrials], network: SignatureModel) -> list[WriterTrials]:
    offset = network.logit_offset()
    return [
        replace(each, scores={kind: sigmoid(logit(scores) + offset) for kind, scores in each.scores.items()})
        for each in everyone
    ]


def portable_of(datasets: list[tuple[str, list[WriterTrials]]]) -> Portable:
    """Each threshold is the strictest that any of the datasets asks for."""
    strangers = [np.concatenate([each.scores[RANDOM].ravel() for each in own]) for _, own in datasets]
    # References must agree better than two people's signatures do, on a dataset of middling difficulty.
    outlier = float(np.median([np.quantile(scores, 1 - DEFAULT_RATE) for scores in strangers]))
    levels, pass_shares = [], {}
    for count in range(1, MAX_REFERENCES + 1):
        fusion = Fusion(weight=count > 1, typical=0, low=logit(outlier), high=99, spread_weight=SPREAD_WEIGHT)
        passing, rejecting, shares, log_odds = [], [], [], []
        for name, everyone in datasets:
            everyone = with_more_than(count, everyone)
            reference_sets = [each.reference_sets(count) for each in everyone]
            quantiles = (1 - ALLOWANCE.get(name, 1) * np.array(RATES)).clip(0)
            trials = Trials.of(everyone, reference_sets, fusion)
            needed = np.max([np.quantile(logit(trials.for_passing(kind)), quantiles) for kind in FORGERY_KINDS], 0)
            passing.append(needed + PASSING_MARGIN / count**2)
            rejecting.append(np.quantile(logit(trials.for_rejecting(GENUINE)), RATES) - REJECTING_MARGIN / count)
            shares.append((logit(trials.for_passing(GENUINE))[:, None] >= passing[-1]).mean(0))
            log_odds.append(trials.log_odds())
        bounds = {GENUINE: sigmoid(np.min(rejecting, 0)), SKILLED: sigmoid(np.max(passing, 0))}
        levels.append(
            Level(
                references=count,
                fusion=fusion,
                outlier=outlier if count > 1 else 0,
                bounds={kind: Bound(thresholds=own.round(12).tolist(), images=1) for kind, own in bounds.items()},
                log_odds=np.median(log_odds, 0).tolist(),
            )
        )
        pass_shares[count] = (SHARE_MARGIN * np.min(shares, 0)).round(3).tolist()
    return Portable(rates=RATES, levels=levels, pass_shares=pass_shares)


def measured(
    dataset: str, own: Scored, calibration: Calibration | None, portable: Portable
) -> Iterator[dict[str, Any]]:
    """The verdicts on the reporting writers, with each way of setting thresholds."""
    genuine_only = [_without_forgeries(each) for each in own.development]
    ways = {
        "nothing": calibration,
        "genuine signatures": calibration_of(genuine_only, [], portable),
        "forgeries too": calibration_of(own.development, [], portable),
    }
    for way, chosen in ways.items():
        yield from verdicts(dataset, way, own.reporting, DecisionRules(chosen, portable))


def at_home(dataset: str, archives: Path, portable: Portable) -> Iterator[dict[str, Any]]:
    """The verdicts of a trained model on its own dataset's test writers."""
    (network, calibration), data = trained(dataset, archives), Cell(dataset, SETTINGS).prepared
    everyone = scored(network, ImageSet(data.pixels, data.images_of(TEST)))
    return verdicts(dataset, "its training set", everyone, DecisionRules(calibration, shifted(portable, network)))


def verdicts(dataset: str, way: str, everyone: list[WriterTrials], rules: DecisionRules) -> Iterator[dict[str, Any]]:
    for references in (1, 3, 5):
        result = Backtest.of(everyone, references, rules)
        genuine, skilled, others = result.queries.values()
        shares = {
            "familiar": result.familiar,
            "far_skilled": skilled.passed.share,
            "far_skilled_high": skilled.passed.high,
            "far_random": others.passed.share,
            "frr": genuine.rejected.share,
            "genuine_passed": genuine.passed.share,
            "skilled_rejected": skilled.rejected.share,
            "random_rejected": others.rejected.share,
        }
        key = {"dataset": dataset, "calibrated_on": way, "references": references, "people": result.people}
        yield key | {name: round(share, 4) for name, share in shares.items()}


def _without_forgeries(writer_trials: WriterTrials) -> WriterTrials:
    kinds = (GENUINE, RANDOM)
    queries, scores = (
        {kind: writer_trials.queries[kind] for kind in kinds},
        {kind: writer_trials.scores[kind] for kind in kinds},
    )
    return replace(writer_trials, queries=queries, scores=scores)


@cache
def trained(dataset: str, archives: Path) -> tuple[SignatureModel, Calibration | None]:
    ensure_arrays(dataset, SETTINGS, archives)
    model, _ = train(Cell(dataset, SETTINGS))
    return model.network, model.card.calibration


def main() -> None:
    options = results.work_parser(__doc__).parse_args()
    process.set_up()
    keep_freed_memory()
    starter = load_starter(best_device())
    options.work.mkdir(parents=True, exist_ok=True)
    tables, rows = {}, []
    known: list[tuple[str, list[WriterTrials]]] = []
    with chdir(options.work):
        for kind in ("starter", "trained"):
            models = {
                name: (starter.network, None) if kind == "starter" else trained(TRAINED_ON[name], options.archives)
                for name in DATASETS
            }
            scores = {
                name: Scored(*(scored(network, part) for part in halves(name, options.archives)))
                for name, (network, _) in models.items()
            }
            development = {name: without_offset(scores[name].development, models[name][0]) for name in DATASETS}
            # A training may end near its start, so a trained model's thresholds must hold for the starter too.
            known += development.items()
            tables[kind] = portable_of(known)
            for name, (network, calibration) in models.items():
                without = portable_of([(other, own) for other, own in known if other != name])
                found = measured(name, scores[name], calibration, shifted(without, network))
                rows += [{"model": kind} | row | {"commit": options.commit} for row in found]
        found = at_home("bhsig-b", options.archives, tables["trained"])
        rows += [{"model": "trained"} | row | {"commit": options.commit} for row in found]

    about = {
        "profile": PROFILE,
        "stem_norm": starter.network.portable_key(),
        "starter_sha256": starter.card.weights_sha256,
    }
    write_text(TABLES, Tables.model_validate(about | tables).model_dump_json() + "\n")
    results.update("portable.csv", rows, ["model", "dataset", "calibrated_on", "references"])


if __name__ == "__main__":
    main()
