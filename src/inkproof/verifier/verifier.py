"""The one implementation behind Python, the command line, CSV files and HTTP."""

import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from os import PathLike
from pathlib import Path
from typing import Self

import numpy as np
import torch
from PIL import Image
from torch import Tensor

from inkproof.allocator import keep_a_little_freed_memory
from inkproof.errors import InputError, UnusableImage
from inkproof.evaluation.decision import DEFAULT_RATE, Policy, check_rate
from inkproof.imaging import copies
from inkproof.imaging.decode import Pixels
from inkproof.imaging.preprocess import fitted, ink_of
from inkproof.models.card import identity
from inkproof.models.inference import compare_all, encode
from inkproof.models.runtime import best_device
from inkproof.models.saved import SavedModel
from inkproof.models.scores import Scores
from inkproof.verifier.enrolment import Enrolment, Sample, Signer, as_png
from inkproof.verifier.memory import Memory
from inkproof.verifier.references import Given, Named, References, flattened, named, sole_enrolment
from inkproof.verifier.verdict import Verdict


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
        model: str | PathLike[str],
        max_far: float = DEFAULT_RATE,
        max_frr: float = DEFAULT_RATE,
        cache: str | PathLike[str] | None = None,
    ) -> Self:
        """`model` is a model folder or an MLflow URI. An alias is resolved here, once.

        With a `cache` folder, a URI loads what it loaded last time if MLflow is down.
        """
        if (uri := str(model)).startswith(("models:/", "runs:/")):
            from inkproof.registry import download, standby  # the one way up: a folder needs no MLflow

            with tempfile.TemporaryDirectory() as scratch:
                into = Path(scratch)
                folder = standby.fetch_or_recall(uri, into, Path(cache)) if cache else download.fetch(uri, into)
                return cls.load(folder, max_far, max_frr)
        keep_a_little_freed_memory()
        return cls(SavedModel.load(Path(model), best_device()), identity(Path(model)), max_far, max_frr)

    def verify(self, query: Given, references: References) -> Verdict:
        """Raises `InputError`, naming the image and the cause, rather than score something unusable."""
        signer = self.signer(references)
        return self.judge(self.sample(named(query, "query")), signer)

    def enrol(self, references: References) -> Enrolment:
        distinct = self.distinct(references)
        signer = self._signer_of(distinct)
        images = [as_png(one.scan.grey()) for one, _ in distinct]
        disagreeing = signer.disagreeing(self._policy(signer))
        return Enrolment(images, self.identity, signer.samples, disagreeing=disagreeing, among=signer.among)

    def explain(self, query: Given, references: References) -> Image.Image:
        """The query and the reference nearest to it, what preprocessing kept of each, and what drove their score."""
        from inkproof.verifier.explain import explanation

        return explanation(self, named(query, "query"), references)

    def preprocess(self, image: Given) -> Pixels:
        """The network's input, as the ONNX export takes it."""
        return fitted(self._ink(named(image, "image")), self.model.card.preprocessing.profile)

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

    def judge(self, query: Sample, signer: Signer) -> Verdict:
        scores = self.scores(signer.samples, [query])[:, 0]
        return Verdict.of(query, scores, signer, self._policy(signer), self.identity)

    def distinct(self, references: References) -> list[tuple[Named, Sample]]:
        kept: list[tuple[Named, Sample]] = []
        for one in flattened(references, self.identity):
            sample = self.sample(one)
            if not any(copies.is_copy(other.sketch, sample.sketch) for _, other in kept):
                kept.append((one, sample))
        return kept

    def sample(self, image: Named) -> Sample:
        def encoded() -> Sample:
            ink = self._ink(image)
            features = encode(self.model.network, fitted(ink, self.model.card.preprocessing.profile)[None])
            return Sample(features[0].cpu().numpy(), copies.sketch(ink))

        return image.sample or (self.memory.recall(image.scan, encoded) if self.memory else encoded())

    def scores(self, references: list[Sample], queries: list[Sample]) -> Scores:
        scores = compare_all(self.model.network, self._features(references), self._features(queries))
        if not np.isfinite(scores).all():
            raise InputError("a score is not a number: the model or the enrolment is damaged")
        return scores

    def _signer_of(self, distinct: list[tuple[Named, Sample]]) -> Signer:
        samples = [sample for _, sample in distinct]
        among = self.scores(samples, samples) if len(samples) > 1 else np.full((1, 1), 0.5)
        return Signer([one.name for one, _ in distinct], samples, among)

    def _policy(self, signer: Signer) -> Policy | None:
        calibration = self.model.card.calibration
        return Policy.of(calibration, len(signer.names), self.max_far, self.max_frr) if calibration else None

    def _features(self, samples: list[Sample]) -> Tensor:
        return torch.from_numpy(np.stack([sample.features for sample in samples])).to(self.model.network.device)

    def _ink(self, image: Named) -> Pixels:
        settings = self.model.card.preprocessing
        try:
            return ink_of(image.scan.grey(), settings.profile, settings.version)
        except UnusableImage as error:
            raise UnusableImage(f"{image.name}: {error}") from error
