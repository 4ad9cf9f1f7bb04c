"""The one implementation behind Python, the command line, CSV files and HTTP."""

import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import cached_property
from os import PathLike
from pathlib import Path
from typing import Self

import numpy as np
import torch
from PIL import Image
from torch import Tensor

from inkproof.allocator import keep_a_little_freed_memory
from inkproof.errors import InputError, UnusableImage
from inkproof.evaluation.decision import DEFAULT_RATE, FORGED, GENUINE, PLAIN_MEAN, Policy, Rules, check_rate
from inkproof.evaluation.portable import rules_of
from inkproof.files import file_digest
from inkproof.imaging.decode import Pixels, as_png
from inkproof.imaging.preprocess import finds_signatures, fitted, ink_of, signatures_in
from inkproof.imaging.redraw import redrawn
from inkproof.imaging.scan import Box
from inkproof.imaging.signatures import Signature
from inkproof.models.card import identity
from inkproof.models.inference import compare_all
from inkproof.models.runtime import best_device
from inkproof.models.saved import SavedModel
from inkproof.models.scores import Scores
from inkproof.models.starter import STARTER_CARD, load_starter
from inkproof.verifier.enrolment import Enrolment
from inkproof.verifier.location import Location, locate
from inkproof.verifier.memory import Memory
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
from inkproof.verifier.samples import Candidate, Sample, sample_of
from inkproof.verifier.signer import Correction, Signer, is_repeat
from inkproof.verifier.verdict import Comparison, Verdict

# In log odds. Redrawing moves a score by about this much, and a forgery gains from the references' pen.
REDRAWN_MARGIN = 3.0


@dataclass(frozen=True)
class Verifier:
    model: SavedModel
    identity: str
    max_far: float = DEFAULT_RATE
    max_frr: float = DEFAULT_RATE
    memory: Memory | None = None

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
        """Load a model folder or an MLflow URI, or with neither the starter, which needs no training.

        An alias is resolved here, once. With a `cache` folder, a URI loads what it loaded last time if MLflow is down.
        """
        keep_a_little_freed_memory()
        if model is None:
            return cls(load_starter(best_device()), file_digest(STARTER_CARD), max_far, max_frr)
        if (uri := str(model)).startswith(("models:/", "runs:/")):
            from inkproof.registry import download, standby  # the one way up: a folder needs no MLflow

            with tempfile.TemporaryDirectory() as scratch:
                into = Path(scratch)
                folder = standby.fetch_or_recall(uri, into, Path(cache)) if cache else download.fetch(uri, into)
                return cls.load(folder, max_far, max_frr)
        return cls(SavedModel.load(Path(model), best_device()), identity(Path(model)), max_far, max_frr)

    @cached_property
    def rules(self) -> Rules:
        return replace(rules_of(self.model), max_far=self.max_far, max_frr=self.max_frr)

    def verify(self, query: Given, references: References) -> Verdict:
        """Judge the signature in `query`, which may be a whole cheque or page.

        Raises `InputError`, naming the image and the cause, rather than score something unusable. Its `code` is
        `unsigned` if an image holds no signature.
        """
        signer = self.signer(references)
        return self.judge(self.candidates(named(query, "query")), signer)

    def enrol(self, references: References) -> Enrolment:
        """Encode every signature in the references once, for many later verifications."""
        distinct = self.distinct(references)
        signer = self._signer_of(distinct)
        images = [as_png(one.scan.read()[0]) for one, _ in distinct]
        disagreeing = signer.disagreeing(self._policy(signer))
        return Enrolment(images, self.identity, signer.samples, disagreeing=disagreeing, among=signer.among)

    @staticmethod
    def locate(image: Given) -> list[Location]:
        """Find the signatures in an image, the most certain first. It needs no model."""
        return locate(named(image, "image"))

    def explain(self, query: Given, references: References) -> Image.Image:
        """The query and the reference nearest to it, what preprocessing kept of each, and what drove their score."""
        from inkproof.verifier.explain import explanation

        return explanation(self, named(query, "query"), reusable(references))

    def preprocess(self, image: Given) -> Pixels:
        """The network's input for the image's most certain signature, as the ONNX export takes it."""
        signatures, _ = self._signatures(named(image, "image"))
        return self.input_for(signatures[0])

    def input_for(self, signature: Signature) -> Pixels:
        settings = self.model.card.preprocessing
        return fitted(ink_of(signature, settings.profile, settings.version), settings.profile)

    @contextmanager
    def remembering(self) -> Iterator[Self]:
        """A verifier that encodes no image twice, for as long as the context lasts."""
        with Memory() as memory:
            yield replace(self, memory=memory)

    def signer(self, references: References) -> Signer:
        if not (enrolment := sole_enrolment(references)):
            return self._signer_of(self.distinct(references))
        if self.identity not in enrolment.signers:
            enrolment.signers[self.identity] = self._signer_of(self.distinct(enrolment))
        return enrolment.signers[self.identity]

    def judge(self, candidates: list[Candidate], signer: Signer) -> Verdict:
        return Verdict.of(self.best_of(candidates, signer), len(candidates), signer, self.model.card, self.identity)

    def best_of(self, candidates: list[Candidate], signer: Signer) -> Comparison:
        """Compare each candidate in each way that it may have been captured, and return the best comparison."""
        settings = self.model.card.preprocessing
        may_redraw = finds_signatures(settings.profile, settings.version)
        ways = [
            (each, fix)
            for each in candidates
            for fix in (signer.corrections_for(each) if may_redraw else [Correction()])
        ]
        tries = [(each, fix) for each, fix in ways if not fix.is_guess]
        policy = self._policy(signer, len(tries))
        best = max((self._compared(each, fix, signer, policy) for each, fix in tries), key=lambda each: each.score)
        if best.decision != FORGED:
            return best
        # A guess can only lead to review, so it takes no share of the false-accept rate.
        guesses = (self._compared(each, fix, signer, policy) for each, fix in ways if fix.is_guess)
        return next((guess for guess in guesses if guess.decision != FORGED), best)

    def distinct(self, references: References) -> list[tuple[Named, Sample]]:
        """Each signature among the references, without repeated ones."""
        kept: list[tuple[Named, Sample]] = []
        for image in flattened(references, self.identity):
            for one, sample in [(image, image.sample)] if image.sample else self._each_signature(image):
                if not is_repeat(sample, [earlier for _, earlier in kept]):
                    kept.append((one, sample))
                    check_count([each for each, _ in kept])
        return kept

    def candidates(self, image: Named) -> list[Candidate]:
        """Find the signatures in an image, and encode them."""

        def encoded() -> list[Candidate]:
            signatures, searched = self._signatures(image)
            return [Candidate(sample_of(each, self.model), each, searched) for each in signatures]

        return self.memory.recall(image.scan, encoded) if self.memory else encoded()

    def scores(self, references: list[Sample], queries: list[Sample]) -> Scores:
        scores = compare_all(self.model.network, self._features(references), self._features(queries))
        if not np.isfinite(scores).all():
            raise InputError("a score is not a number: the model or the enrolment is damaged")
        return scores

    def _each_signature(self, image: Named) -> Iterator[tuple[Named, Sample]]:
        """A document's signatures are cut from it, so that an enrolment keeps nothing else of it."""
        candidates = sorted(self.candidates(image), key=lambda each: each.box[1::-1])
        for number, each in enumerate(candidates, 1):
            name = f"signature {number} of {image.name}" if len(candidates) > 1 else image.name
            try:
                each.signature.check_sure()
            except UnusableImage as error:
                raise error.about(name) from error
            yield (
                Named(name, replace(image.scan, box=Box(*each.box)) if each.signature.on_page else image.scan),
                each.sample,
            )

    def _compared(self, query: Candidate, correction: Correction, signer: Signer, policy: Policy | None) -> Comparison:
        if correction != Correction():
            signature = redrawn(query.signature, correction.degrees, correction.pen_factor)
            query = Candidate(sample_of(signature, self.model), signature, query.searched)
        scores, thresholds = self.scores(signer.samples, [query.sample]), None
        if policy:
            genuine, forged = policy.thresholds(signer.panel, margin=0 if correction.is_exact else REDRAWN_MARGIN)
            thresholds = {GENUINE: genuine.item(), FORGED: forged.item()}
        # With no safe thresholds, the score is still the one that the model's own calibration would give.
        scoring = policy or self.rules.policy(len(signer.names), is_familiar=True)
        fused = signer.panel.fuse(scores, scoring.level.fusion if scoring else PLAIN_MEAN)
        return Comparison(query, correction, fused.item(), int(scores.argmax()), policy, thresholds)

    def _signer_of(self, distinct: list[tuple[Named, Sample]]) -> Signer:
        samples = [sample for _, sample in distinct]
        among = self.scores(samples, samples) if len(samples) > 1 else np.full((1, 1), 0.5)
        return Signer([one.name for one, _ in distinct], samples, among)

    def _policy(self, signer: Signer, tries: int = 1) -> Policy | None:
        return self.rules.policy(len(signer.names), self.rules.is_familiar(signer.panel).item(), tries)

    def _features(self, samples: list[Sample]) -> Tensor:
        return torch.from_numpy(np.stack([sample.features for sample in samples])).to(self.model.network.device)

    def _signatures(self, image: Named) -> tuple[list[Signature], Box]:
        settings = self.model.card.preprocessing
        try:
            grey, searched = image.scan.read()
            return signatures_in(grey, settings.profile, settings.version), searched
        except UnusableImage as error:
            raise error.about(image.name) from error
