"""Measure locating and verdicts on documents, and write documents.csv.

    python -m benchmarks.documents MODEL --archives FOLDER [--development] [--only locating letters clutter]

The folder holds letters.zip, forms.zip, cedar.zip and bhsig-h.zip. Each is divided in two: one half is for making
choices (`--development`, which writes nothing), and the other for reporting.
"""

import argparse
import io
from collections import defaultdict
from collections.abc import Callable, Iterator
from itertools import combinations, pairwise, permutations
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from PIL import Image

from benchmarks import results
from benchmarks import surroundings as around
from benchmarks.captures import clean
from inkproof import InputError, Scan, Verdict, Verifier
from inkproof.allocator import keep_freed_memory
from inkproof.data.importers.layouts import recognise
from inkproof.data.importers.source import IMAGE_SUFFIXES, Source, open_source
from inkproof.evaluation.protocol import equal_error_rates
from inkproof.files import digest
from inkproof.imaging.scan import Box
from inkproof.verifier.encodings import Candidate, Encoding
from inkproof.verifier.references import named
from inkproof.verifier.signer import Signer

SIGNERS, REFERENCES, MIN_OVERLAP = 20, 3, 0.5


class Row(NamedTuple):
    data: str
    case: str
    measure: str
    share: float
    of: int

    @classmethod
    def counting(cls, data: str, case: str, measure: str, outcomes: list[bool]) -> Row:
        return cls(data, case, measure, round(float(np.mean(outcomes)), 4), len(outcomes))


class Person(NamedTuple):
    genuine: list[Image.Image]  # the references, and then the query
    forged: Image.Image


def pages(source: Source, folder: str, development: bool) -> dict[str, pd.DataFrame]:
    """Half of a folder's files with their boxes: every other page, or every other signer's sheets."""
    files = [path for path in source.named(IMAGE_SUFFIXES) if path.startswith(folder)]
    groups = [Path(path).stem.split("_")[0] if folder == "sheets" else path for path in files]
    half = sorted(set(groups))[not development :: 2]
    boxes = pd.read_csv(io.BytesIO(source.read("boxes.csv")))
    return {path: boxes[boxes.file == path] for path, group in zip(files, groups, strict=True) if group in half}


def boxes_of(table: pd.DataFrame) -> list[Box]:
    return [Box(*row) for row in table[list(Box._fields)].to_numpy().tolist()]


def overlap(first: Box, second: Box) -> float:
    """Intersection over union."""
    sides = np.minimum(np.add(first[:2], first[2:]), np.add(second[:2], second[2:])) - np.maximum(first[:2], second[:2])
    shared = float(sides.clip(0).prod())
    return shared / (first.area + second.area - shared)


def locating(verifier: Verifier, archives: Path, development: bool) -> Iterator[Row]:
    for archive, folder in (("letters", "pages"), ("forms", "sheets")):
        recalled, correct = [], []
        with open_source(archives / f"{archive}.zip") as source:
            for path, table in pages(source, folder, development).items():
                missing = boxes_of(table)
                for found in verifier.locate(source.read(path)):
                    overlaps = [overlap(Box(*found.box), box) for box in missing]
                    correct.append(max(overlaps, default=0) >= MIN_OVERLAP)
                    if correct[-1]:
                        del missing[np.argmax(overlaps)]
                recalled += [True] * (len(table) - len(missing)) + [False] * len(missing)
        yield Row.counting(archive, "locating", "recall", recalled)
        yield Row.counting(archive, "locating", "precision", correct)


def letters(verifier: Verifier, archives: Path, development: bool) -> Iterator[Row]:
    """The EER on other people's signatures, with one reference. A signature that is not found scores 0."""
    signers, samples = [], []
    with open_source(archives / "letters.zip") as source:
        for path, table in pages(source, "pages", development).items():
            table = table.dropna(subset="signer")
            signers += table.signer.tolist()
            samples += [_candidates(verifier, Scan(source.read(path), box))[:1] for box in boxes_of(table)]
    found, scores = np.flatnonzero(list(map(len, samples))), np.zeros((len(samples), len(samples)))
    usable = [samples[at][0].encoding for at in found]
    scores[np.ix_(found, found)] = verifier.scores(usable, usable)
    kinds = np.where(np.equal.outer(signers, signers), "genuine", "random")
    distinct = ~np.eye(len(samples), dtype=bool)
    eer = equal_error_rates(pd.DataFrame({"kind": kinds[distinct], "score": scores[distinct]}))["random"]
    yield Row("letters", "in their boxes", "EER, other people", round(eer, 4), len(samples))
    yield Row.counting("letters", "in their boxes", "refused", [not each for each in samples])


def clutter(verifier: Verifier, archives: Path, development: bool) -> Iterator[Row]:
    forms: dict[str, Callable[[Image.Image | None], Scan]] = {
        name: _signing(form) for name, form in ({"plain paper": around.PLAIN} | around.FIELDS | around.PAGES).items()
    }
    with open_source(archives / "forms.zip") as source:
        for path, table in (
            pages(source, "blank", True) | ({} if development else pages(source, "blank", False))
        ).items():
            form = around.Form(Image.open(io.BytesIO(source.read(path))).convert("RGB"), *boxes_of(table))
            forms[f"real cheques, whole/{path}"] = _signing(form)
            forms[f"real cheques, boxed/{path}"] = _signing(form, form.field.padded(25, form.blank.size[::-1]))
    for dataset in ("cedar", "bhsig-h"):
        outcomes: dict[tuple[str, str], list[bool]] = defaultdict(list)
        for name, measure, outcome in trials(verifier, people_of(archives, dataset, development), forms):
            outcomes[name.split("/")[0], measure].append(outcome)
        yield from (Row.counting(dataset, *key, each) for key, each in outcomes.items())


def people_of(archives: Path, dataset: str, development: bool) -> list[Person]:
    with open_source(archives / f"{dataset}.zip") as source:
        entries = pd.DataFrame(recognise(source, dataset).entries)
        writers = sorted(set(entries.writer), key=digest)[not development :: 2][:SIGNERS]

        def images(writer: str, label: str, count: int) -> list[Image.Image]:
            paths = entries.path[(entries.writer == writer) & (entries.label == label)]
            return [clean(data) for data in list(dict.fromkeys(map(source.read, paths)))[:count]]

        return [Person(images(each, "genuine", REFERENCES + 1), *images(each, "forged", 1)) for each in writers]


def trials(
    verifier: Verifier, people: list[Person], forms: dict[str, Callable[[Image.Image | None], Scan]]
) -> Iterator[tuple[str, str, bool]]:
    """Each trial's case, what it measures, and whether that happened."""
    plain = [[around.PLAIN.signed(image) for image in (*person.genuine, person.forged)] for person in people]
    signers = [verifier.signer(images[:REFERENCES]) for images in plain]
    # The genuine query and the forgery of each person, with the decision that each gets on plain paper.
    queries = [(image, signer) for images, signer in zip(plain, signers, strict=True) for image in images[REFERENCES:]]
    expected = [_decision(verifier, Scan(image), signer) for image, signer in queries]

    def compared(name: str, scans: list[Scan]) -> Iterator[tuple[str, str, bool]]:
        for scan, (_, signer), clean_decision in zip(scans, queries, expected, strict=True):
            decision = _decision(verifier, scan, signer)
            yield name, "same decision", decision == clean_decision
            yield name, "same decision or review", decision in (clean_decision, "review")

    for name, sign in forms.items():
        yield name, "unsigned, but scored", bool(_candidates(verifier, sign(None)))
        yield from compared(name, [sign(image) for image, _ in queries])
        found = [_candidates(verifier, sign(images[0])) for images in plain]
        alone = [_alone(each[0].encoding) if each and not each[0].signature.is_unsure else None for each in found]
        for first, second in permutations(range(len(people)), 2):
            if (signer := alone[first]) and found[second]:
                yield name, "stranger genuine", bool(verifier.judge(found[second], signer))
    for name, change in around.OTHER_CAPTURES.items():
        yield from compared(name, [Scan(change(image)) for image, _ in queries])
    for name, change in around.POOR_CAPTURES.items():
        yield from (
            (name, "review", _decision(verifier, Scan(change(image)), own) == "review") for image, own in queries
        )

    for images, signer in zip(plain, signers, strict=True):
        for name, change in around.COPIES.items():
            verdict = _verdict(verifier, Scan(change(images[0])), signer)
            yield f"copy, {name}", "named a copy", verdict is not None and verdict.code == "copy"
            yield f"copy, {name}", "genuine", bool(verdict)
        samples = [each[0].encoding for image in images[:-1] if (each := _candidates(verifier, Scan(image)))]
        for reference, query in combinations(samples, 2):
            yield "genuine pairs", "named a copy", bool(_alone(reference).original_of(query))
    for own, other in pairwise(plain + plain[:1]):
        yield "references of two people", "genuine", bool(verifier.verify(other[2], own[:2] + other[:2]))


def _alone(reference: Encoding) -> Signer:
    return Signer(["reference"], [reference], np.full((1, 1), 0.5))


def _signing(form: around.Form, box: Box | None = None) -> Callable[[Image.Image | None], Scan]:
    return lambda signature: Scan(form.signed(signature) if signature else form.blank, box)


def _candidates(verifier: Verifier, scan: Scan) -> list[Candidate]:
    try:
        return verifier.candidates(named(scan, "query"))
    except InputError:
        return []


def _verdict(verifier: Verifier, scan: Scan, signer: Signer) -> Verdict | None:
    return verifier.judge(found, signer) if (found := _candidates(verifier, scan)) else None


def _decision(verifier: Verifier, scan: Scan, signer: Signer) -> str:
    return "refused" if (verdict := _verdict(verifier, scan, signer)) is None else verdict.decision


PARTS = {"locating": locating, "letters": letters, "clutter": clutter}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("model", nargs="?", help="the starter, unless given")
    parser.add_argument("--archives", type=Path, required=True)
    parser.add_argument("--development", action="store_true")
    parser.add_argument("--only", nargs="+", choices=list(PARTS), default=list(PARTS))
    options, commit = parser.parse_args(), results.version()
    keep_freed_memory()
    verifier = Verifier.load(options.model)
    for part in options.only:
        rows: list[dict[str, Any]] = [
            row._asdict() for row in PARTS[part](verifier, options.archives, options.development)
        ]
        if options.development:
            print(pd.DataFrame(rows).to_string(index=False), flush=True)
        else:
            results.update("documents.csv", [row | {"commit": commit} for row in rows], ["data", "case", "measure"])


if __name__ == "__main__":
    main()
