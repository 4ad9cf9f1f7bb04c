"""The verifier, which is behind Python, the command line, CSV files and HTTP alike."""

import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import cached_property
from os import PathLike
from pathlib import Path
from typing import Self
from weakref import WeakKeyDictionary

import numpy as np
import torch
from PIL import Image
from torch import Tensor

from inkproof.allocator import keep_a_little_freed_memory
from inkproof.bundle.card import identity
from inkproof.bundle.saved import SavedModel
from inkproof.bundle.starter import STARTER_CARD, load_starter
from inkproof.calibration.decision import DEFAULT_RATE, PLAIN_MEAN, RATES, DecisionRules, OperatingPoint, check_rate
from inkproof.calibration.portable import rules_of
from inkproof.config import FORGED, GENUINE
from inkproof.errors import InputError, UnusableImage
from inkproof.files import file_digest
from inkproof.imaging.decode import Pixels, as_png
from inkproof.imaging.preprocess import finds_signatures, fitted, ink_of, signatures_in
from inkproof.imaging.redraw import redrawn
from inkproof.imaging.scan import Box
from inkproof.imaging.signatures import Signature
from inkproof.models.inference import compare_all
from inkproof.models.runtime import best_device
from inkproof.scores import Scores
from inkproof.verifier.accounts import Account, Requirement, account_verdict
from inkproof.verifier.encoding_cache import EncodingCache
from inkproof.verifier.encodings import Candidate, Encoding, encoding_of
from inkproof.verifier.enrolment import Enrolment
from inkproof.verifier.explain import Shown, explanation
from inkproof.verifier.location import Location, locate
from inkproof.verifier.references import (
    Given,
    Named,
    References,
    check_count,
    flattened,
    named,
    reusable,
    sole_enrolment,
)
from inkproof.verifier.signer import Correction, Signer, is_repeat
from inkproof.verifier.verdict import Comparison, Verdict

# In log odds. Redrawing moves a score by about this much, and a forgery gains from the references' pen.
REDRAWN_MARGIN = 3.0
_RULES: WeakKeyDictionary[SavedModel, DecisionRules] = WeakKeyDictionary()  # a service makes a verifier per request


@dataclass(frozen=True)
class Verifier:
    """A model with the error rates to judge at. Make one with `load`; several threads may share it."""

    model: SavedModel
    identity: str
    max_far: float = DEFAULT_RATE
    max_frr: float = DEFAULT_RATE
    cache: EncodingCache | None = None

    def __post_init__(self) -> None:
        check_rate("max_far", self.max_far)
        check_rate("max_frr", self.max_frr)

    @classmethod
    def load(
        cls,
        model: str | PathLike[str] | None = None,
        max_far: float = DEFAULT_RATE,
        max_frr: float = DEFAULT_RATE,
        cache: str | PathLike[str] | None = None,
    ) -> Self:
        """Load a model.

        Args:
            model: A model folder or an MLflow URI, whose alias is resolved once. None loads the untrained starter.
            max_far: The share of forgeries that may be called genuine, from 0.0001 to 0.5.
            max_frr: The share of genuine signatures that may be called forged, likewise.
            cache: A folder for a copy of a URI's model, which stands in while MLflow is down.

        Raises:
            InputError: The model is missing or damaged, or a rate is out of range.
            OSError: MLflow does not answer, and there is no copy.
        """
        keep_a_little_freed_memory()
        if model is None:
            return cls(load_starter(best_device()), file_digest(STARTER_CARD), max_far, max_frr)
        if (uri := str(model)).startswith(("models:/", "runs:/")):
            from inkproof.registry import download, model_cache  # only here, so that a folder needs no MLflow

            with tempfile.TemporaryDirectory() as scratch:
                into = Path(scratch)
                folder = model_cache.fetch_or_recall(uri, into, Path(cache)) if cache else download.fetch(uri, into)
                return cls.load(folder, max_far, max_frr)
        return cls(SavedModel.load(Path(model), best_device()), identity(Path(model)), max_far, max_frr)

    @cached_property
    def rules(self) -> DecisionRules:
        """The model's decision rules at this verifier's error rates."""
        if self.model not in _RULES:
            _RULES[self.model] = rules_of(self.model)
        return replace(_RULES[self.model], max_far=self.max_far, max_frr=self.max_frr)

    def verify(self, query: Given, references: References | Account) -> Verdict:
        """Judge a signature against references.

        Args:
            query: A path, bytes, an array, a PIL image or a `Scan`. It may be a whole cheque or page.
            references: One person's images, folders or enrolments; or an `Account` with several signatories.

        Returns:
            The verdict.

        Raises:
            InputError: An image is unusable. The message names it, and the `code` is `unsigned` if it is not signed.
        """
        if isinstance(references, Account):
            signers = {name: self.signer(own) for name, own in references.signatories.items()}
            return self.judge_account(self.candidates(named(query, "query")), signers, references.require)
        signer = self.signer(references)
        return self.judge(self.candidates(named(query, "query")), signer)

    def enrol(self, references: References) -> Enrolment:
        """Encode every signature in the references once, for many later verifications.

        Args:
            references: One person's images, folders or enrolments, with up to 100 signatures in all.

        Returns:
            The enrolment. Copies of one signature count once.

        Raises:
            InputError: An image is unusable.
        """
        distinct = self.distinct(references)
        signer = self._signer_of(distinct)
        images = [as_png(one.scan.read()[0]) for one, _ in distinct]
        disagreeing = signer.disagreeing(self._operating_point(signer))
        return Enrolment(images, self.identity, signer.encodings, disagreeing=disagreeing, among=signer.among)

    @staticmethod
    def locate(image: Given) -> list[Location]:
        """Find the signatures in an image. It needs no model.

        Args:
            image: A path, bytes, an array, a PIL image or a `Scan`.

        Returns:
            Each signature's `box` and `confidence`, the most certain first. An unsigned image has none.

        Raises:
            InputError: The image cannot be read.
        """
        return locate(named(image, "image"))

    def explain(self, query: Given, references: References) -> Image.Image:
        """Draw the query and its nearest reference, what preprocessing kept of each, and what drove their score.

        Args:
            query: As for `verify`.
            references: One person's images, folders or enrolments.

        Returns:
            A PIL image.

        Raises:
            InputError: An image is unusable.
        """
        image, references = named(query, "query"), reusable(references)
        candidates, signer = self.candidates(image), self.signer(references)
        best = self.best_of(candidates, signer)
        nearest, _ = self.distinct(references)[best.nearest]
        sides = (nearest, self.candidates(nearest)[0]), (image, best.candidate)
        shown = (Shown(scan, found, self.input_for(found.signature)) for scan, found in sides)
        return explanation(self.model.network, self.judge(candidates, signer), *shown)

    def preprocess(self, image: Given) -> Pixels:
        """Turn an image's most certain signature into the network's input, as the ONNX export takes it.

        Args:
            image: A path, bytes, an array, a PIL image or a `Scan`.

        Returns:
            A (height, width) array of bytes, with bright ink on black.

        Raises:
            InputError: The image is unusable.
        """
        signatures, _ = self._signatures(named(image, "image"))
        return self.input_for(signatures[0])

    def input_for(self, signature: Signature) -> Pixels:
        """Return the network's input for a signature that has been found."""
        settings = self.model.card.preprocessing
        return fitted(ink_of(signature, settings.profile), settings.profile)

    @contextmanager
    def caching(self) -> Iterator[Self]:
        """Yield a verifier that encodes no image twice, for as long as the context lasts."""
        with EncodingCache() as cache:
            yield replace(self, cache=cache)

    def signer(self, references: References) -> Signer:
        """Encode references, or take their encodings from an enrolment."""
        if not (enrolment := sole_enrolment(references)):
            return self._signer_of(self.distinct(references))
        if self.identity not in enrolment.signers:
            enrolment.signers[self.identity] = self._signer_of(self.distinct(enrolment))
        return enrolment.signers[self.identity]

    def disagreeing(self, references: References) -> list[str]:
        """Return the names of the references that do not match the others."""
        signer = self.signer(references)
        return signer.disagreeing(self._operating_point(signer))

    def judge(self, candidates: list[Candidate], signer: Signer, rivals: int = 1) -> Verdict:
        """Return the verdict on the best of a scan's signatures."""
        return Verdict.of(
            self.best_of(candidates, signer, rivals), len(candidates), signer, self.model.card, self.identity
        )

    def judge_account(self, candidates: list[Candidate], signers: dict[str, Signer], require: Requirement) -> Verdict:
        """Return the verdict for several signatories, such that the error rates hold for the account as a whole."""
        # If any one is enough, each is a further chance for a forger. If all are needed, each is a chance to reject.
        rivals, needed = (len(signers), 1) if require == "any" else (1, len(signers))
        verifier = replace(self, max_frr=max(RATES[0], self.max_frr / needed))
        verdicts = {name: verifier.judge(candidates, signer, rivals) for name, signer in signers.items()}
        verdict = account_verdict(verdicts, require, len(candidates))
        if verdict.rates and verdict.rates["frr"]:
            verdict.rates["frr"] = min(1, needed * verdict.rates["frr"])
        return verdict

    def best_of(self, candidates: list[Candidate], signer: Signer, rivals: int = 1) -> Comparison:
        """Compare each candidate in each way that it may have been captured, and return the best comparison.

        The false-accept rate is shared among all those tries, for each of `rivals` signatories.
        """
        settings = self.model.card.preprocessing
        may_redraw = finds_signatures(settings.profile)
        ways = [
            (each, fix)
            for each in candidates
            for fix in (signer.corrections_for(each) if may_redraw else [Correction()])
        ]
        tries = [(each, fix) for each, fix in ways if not fix.is_guess]
        operating_point = self._operating_point(signer, rivals * len(tries))
        best = max(
            (self._compared(each, fix, signer, operating_point) for each, fix in tries), key=lambda each: each.score
        )
        if best.decision != FORGED:
            return best
        # A guess can only lead to review, so it takes no share of the false-accept rate.
        guesses = (self._compared(each, fix, signer, operating_point) for each, fix in ways if fix.is_guess)
        return next((guess for guess in guesses if guess.decision != FORGED), best)

    def distinct(self, references: References) -> list[tuple[Named, Encoding]]:
        """Return each signature among the references, without repeated ones."""
        kept: list[tuple[Named, Encoding]] = []
        for image in flattened(references, self.identity):
            for one, encoding in [(image, image.encoding)] if image.encoding else self._each_signature(image):
                if not is_repeat(encoding, [earlier for _, earlier in kept]):
                    kept.append((one, encoding))
                    check_count([each for each, _ in kept])
        return kept

    def candidates(self, image: Named) -> list[Candidate]:
        """Find the signatures in an image, and encode them."""

        def encoded() -> list[Candidate]:
            signatures, searched = self._signatures(image)
            return [Candidate(encoding_of(each, self.model), each, searched) for each in signatures]

        return self.cache.recall(image.scan, encoded) if self.cache else encoded()

    def scores(self, references: list[Encoding], queries: list[Encoding]) -> Scores:
        """Return the (references, queries) table of pair scores."""
        scores = compare_all(self.model.network, self._features(references), self._features(queries))
        if not np.isfinite(scores).all():
            raise InputError("a score is not a number: the model or the enrolment is damaged")
        return scores

    def _each_signature(self, image: Named) -> Iterator[tuple[Named, Encoding]]:
        """Yield an image's signatures. They are cut from a document, so that an enrolment keeps nothing else of it."""
        candidates = sorted(self.candidates(image), key=lambda each: each.box[1::-1])
        for number, each in enumerate(candidates, 1):
            name = f"signature {number} of {image.name}" if len(candidates) > 1 else image.name
            try:
                each.signature.check_sure()
            except UnusableImage as error:
                raise error.about(name) from error
            yield (
                Named(name, replace(image.scan, box=Box(*each.box)) if each.signature.on_page else image.scan),
                each.encoding,
            )

    def _compared(
        self, query: Candidate, correction: Correction, signer: Signer, operating_point: OperatingPoint | None
    ) -> Comparison:
        if correction != Correction():
            signature = redrawn(query.signature, correction.degrees, correction.pen_factor)
            query = Candidate(encoding_of(signature, self.model), signature, query.searched)
        scores, thresholds = self.scores(signer.encodings, [query.encoding]), None
        if operating_point:
            genuine, forged = operating_point.thresholds(
                signer.reference_set, margin=0 if correction.is_exact else REDRAWN_MARGIN
            )
            thresholds = {GENUINE: genuine.item(), FORGED: forged.item()}
        # With no safe thresholds, the score is still the one that the model's own calibration would give.
        scoring = operating_point or self.rules.operating_point(len(signer.names), is_familiar=True)
        fused = signer.reference_set.fuse(scores, scoring.level.fusion if scoring else PLAIN_MEAN)
        return Comparison(query, correction, fused.item(), int(scores.argmax()), operating_point, thresholds)

    def _signer_of(self, distinct: list[tuple[Named, Encoding]]) -> Signer:
        encodings = [encoding for _, encoding in distinct]
        among = self.scores(encodings, encodings) if len(encodings) > 1 else np.full((1, 1), 0.5)
        return Signer([one.name for one, _ in distinct], encodings, among)

    def _operating_point(self, signer: Signer, tries: int = 1) -> OperatingPoint | None:
        return self.rules.operating_point(len(signer.names), self.rules.is_familiar(signer.reference_set).item(), tries)

    def _features(self, encodings: list[Encoding]) -> Tensor:
        return torch.from_numpy(np.stack([encoding.features for encoding in encodings])).to(self.model.network.device)

    def _signatures(self, image: Named) -> tuple[list[Signature], Box]:
        settings = self.model.card.preprocessing
        try:
            grey, searched = image.scan.read()
            return signatures_in(grey, settings.profile), searched
        except UnusableImage as error:
            raise error.about(image.name) from error
