"""One person's references as one model sees them, and how a query's capture differs from theirs."""

import math
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
from threadpoolctl import ThreadpoolController

from inkproof.calibration.decision import OperatingPoint
from inkproof.calibration.reference_sets import ReferenceSets
from inkproof.imaging.copies import EXACT, agreement
from inkproof.imaging.decode import Pixels
from inkproof.imaging.thumbnails import TURNS, Vectors, parts, shape_vectors, turned_shape_vectors
from inkproof.scores import Scores
from inkproof.verifier.encodings import Candidate, Encoding, Measures

MIN_PIXELS = 90  # along the longer side of a signature that can be judged
MAX_DOUBT = 0.15  # beyond this, strokes may have been erased with the print
# The rest are in units of a thumbnail's correlation.
WORTH_ALIGNING = 0.7
ELONGATION_WEIGHT, DIRECTION_WEIGHT = 0.05, 0.06
CLEARLY_TURNED, PERHAPS_TURNED = 0.05, -0.06  # by how much a turn must improve the likeness
PART_LIKENESS, PART_GAIN = 0.75, 0.05
# Ratios, as logarithms.
OTHER_PEN, SHORTENED = math.log(1.9), math.log(1.35)

_QUARTER_TURNS = (TURNS % 90 == 0) & (TURNS > 0)
_OBLIQUE_TURNS = (TURNS % 90 != 0) & (abs(TURNS - 180) <= 150)  # levelling takes care of gentler slopes

# NumPy's BLAS threads spin after each product, which halves the speed of the PyTorch call that follows.
_on_one_thread = ThreadpoolController().select(internal_api="openblas").wrap(limits=1)


class Correction(NamedTuple):
    """A way to redraw a query, so that it is captured as the references are."""

    degrees: int = 0
    pen_factor: float = 1.0
    is_guess: bool = False  # the query looks about as likely with this turn as without

    @property
    def is_exact(self) -> bool:
        """Whether it loses nothing of the query."""
        return self.pen_factor == 1 and self.degrees % 90 == 0


@dataclass(frozen=True)
class Signer:
    """One person's encoded references."""

    names: list[str]
    encodings: list[Encoding]
    among: Scores  # each reference's score with each other

    @cached_property
    def reference_set(self) -> ReferenceSets:
        """The references as one set, with their scores against each other."""
        styles = np.stack([encoding.style for encoding in self.encodings])
        return ReferenceSets.of(np.ones((1, len(styles)), bool), self.among, styles)

    def disagreeing(self, operating_point: OperatingPoint | None) -> list[str]:
        """Return the names of the references that do not match the others."""
        outliers = np.flatnonzero(operating_point.outliers(self.reference_set)).tolist() if operating_point else []
        return [self.names[at] for at in outliers]

    def too_small(self) -> list[str]:
        """Return the names of the references that have too few pixels to be judged by."""
        return [name for name, own in zip(self.names, self.encodings, strict=True) if own.measures.pixels < MIN_PIXELS]

    @_on_one_thread
    def original_of(self, query: Encoding, nearest: int = 0) -> str | None:
        """Return the reference that the query copies, in whole or in part.

        Aligning takes milliseconds, so few are tried: the two most alike at a glance, and the model's `nearest`.
        """
        likeness = self._part_likeness(query)
        for reference in dict.fromkeys([nearest, *np.argsort(-likeness.max(1))[:2].tolist()]):
            part = self._parts[reference][likeness[reference].argmax()]
            if likeness[reference].max() >= WORTH_ALIGNING and agreement(query.thumbnail, part).best_part >= EXACT:
                return self.names[reference]
        return None

    @_on_one_thread
    def corrections_for(self, query: Candidate) -> list[Correction]:
        """Return the ways in which to compare a query: as it lies, and with any turn that makes it more like the
        references.

        They are chosen before the model gives a score. All redraw a pen that is very unlike the references'.
        """
        own, usual = query.encoding.measures, self._usual
        pen_factor = math.exp(usual.pen - own.pen) if abs(usual.pen - own.pen) > OTHER_PEN else 1.0
        turned, elongations = turned_shape_vectors(query.signature.mask)
        likeness = (turned @ self._shape_vectors.T).mean(1) - ELONGATION_WEIGHT * abs(elongations - usual.elongation)
        likeness -= DIRECTION_WEIGHT * abs(own.direction * np.exp(2j * np.radians(TURNS)) - usual.direction) ** 2
        gain = likeness - likeness[0]
        quarter, oblique = (np.where(allowed, gain, -np.inf).argmax() for allowed in (_QUARTER_TURNS, _OBLIQUE_TURNS))
        corrections = [Correction(0, pen_factor)]
        if gain[oblique] >= max(0, gain[quarter]) + CLEARLY_TURNED:
            corrections.append(Correction(int(TURNS[oblique]), pen_factor))
        if gain[quarter] >= PERHAPS_TURNED:
            corrections.append(Correction(int(TURNS[quarter]), pen_factor, bool(gain[quarter] < CLEARLY_TURNED)))
        return corrections

    def is_obscured(self, query: Encoding) -> bool:
        """Return whether the query, or most of the references, could not be cleanly parted from print or a stamp."""
        return max(query.measures.doubt, self._usual.doubt) > MAX_DOUBT

    @_on_one_thread
    def seems_partial(self, query: Candidate, is_rejected: bool) -> bool:
        """Return whether much of the query is missing: it runs off the image, or it resembles one end of the
        references.
        """
        shortening = self._usual.elongation - query.encoding.measures.elongation
        if query.signature.runs_off(query.searched) and (is_rejected or abs(shortening) > SHORTENED):
            return True
        if shortening < SHORTENED:
            return False
        whole, *ends = self._part_likeness(query.encoding).mean(0)
        return bool(max(ends[-4:]) > max(PART_LIKENESS, whole + PART_GAIN))

    @cached_property
    def _usual(self) -> Measures:
        return Measures(*np.median([encoding.measures for encoding in self.encodings], axis=0).tolist())

    @cached_property
    def _shape_vectors(self) -> Vectors:
        return shape_vectors([encoding.thumbnail for encoding in self.encodings])

    @cached_property
    def _parts(self) -> list[list[Pixels]]:
        return [parts(encoding.thumbnail) for encoding in self.encodings]

    @cached_property
    def _part_shape_vectors(self) -> Vectors:
        return np.stack([shape_vectors(own) for own in self._parts])

    def _part_likeness(self, query: Encoding) -> Vectors:
        """Return the (references, parts) likeness of the query. Part 0 is the whole."""
        return np.asarray(self._part_shape_vectors @ shape_vectors([query.thumbnail])[0])


@_on_one_thread
def is_repeat(encoding: Encoding, earlier: list[Encoding]) -> bool:
    """Return whether a reference is another file of an earlier one."""
    own, *others = shape_vectors([each.thumbnail for each in (encoding, *earlier)])
    likeness = [float(own @ other) for other in others]
    if max(likeness, default=0) < 0.9:
        return False
    return agreement(encoding.thumbnail, earlier[np.argmax(likeness)].thumbnail).whole >= EXACT
