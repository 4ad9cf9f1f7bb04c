"""The answer of a verification, with its reasons."""

from dataclasses import dataclass, field
from typing import NamedTuple, Self

from inkproof.bundle.card import Card
from inkproof.calibration.decision import REVIEW, OperatingPoint, decide, percent
from inkproof.config import FORGED, GENUINE
from inkproof.errors import some
from inkproof.verifier.encodings import Candidate
from inkproof.verifier.signer import MIN_PIXELS, Correction, Signer

CODES = {GENUINE: "match", FORGED: "mismatch", REVIEW: "uncertain"}  # of a verdict that its score alone decides
SYNTHETIC = "the model was trained on synthetic signatures, and is not fit for real ones"


class Comparison(NamedTuple):
    """One signature of a query's scan, scored against all the references."""

    candidate: Candidate
    correction: Correction
    score: float
    nearest: int  # the reference with the highest score
    operating_point: OperatingPoint | None
    thresholds: dict[str, float] | None

    @property
    def decision(self) -> str:
        """The decision by the score alone."""
        return str(decide(self.score, **self.thresholds)) if self.thresholds else REVIEW


@dataclass(frozen=True)
class Verdict:
    """The decision on a query, with its reason and its figures. It is true only if the decision is `genuine`."""

    decision: str  # genuine, review or forged
    reason: str
    score: float
    probability: float | None  # of being genuine, if forgeries were as common as genuine queries
    thresholds: dict[str, float] | None  # `genuine` from the one up, `forged` below the other
    rates: dict[str, float | None] | None  # the `far` and `frr` that those thresholds keep on such signers, if measured
    references: int  # copies count once
    disagreeing: list[str]  # the references that do not match the others
    model: str
    code: str  # a stable word for the reason
    box: list[int]  # left, top, width and height of the signature that was judged, in pixels of the whole image
    calibration: str  # whose thresholds were used: own, portable or none
    matched: list[str] = field(default_factory=list)  # the signatories of an account whose signatures passed

    def __bool__(self) -> bool:
        """Return whether it is genuine, so that `if verifier.verify(...)` does not pass a forgery."""
        return self.decision == GENUINE

    @classmethod
    def of(cls, best: Comparison, found: int, signer: Signer, card: Card, model: str) -> Self:
        """Return the verdict on the best of the signatures that were `found` in a query's scan."""
        point, disagreeing = best.operating_point, signer.disagreeing(best.operating_point)
        doubts = _doubts(best, signer, disagreeing) | ({} if point else _why_no_thresholds(card))
        reasons = doubts or {CODES[best.decision]: _by_score(best.decision, point)}
        caveats = (point.caveats if point else []) + [SYNTHETIC] * card.trained_on.synthetic
        return cls(
            decision=REVIEW if doubts else best.decision,
            reason="; ".join([*reasons.values(), *_remarks(best.correction, found), *caveats]),
            score=best.score,
            probability=point.probability(best.score).item() if point and point.far else None,
            thresholds=best.thresholds,
            rates={"far": point.far, "frr": point.frr} if point and not point.is_portable else None,
            references=len(signer.names),
            disagreeing=disagreeing,
            model=model,
            code=next(iter(reasons)),
            box=best.candidate.box,
            calibration="none" if not point else "portable" if point.is_portable else "own",
        )


def _by_score(decision: str, operating_point: OperatingPoint | None) -> str:
    """Return the reason for a decision that the score alone gave. It states only the rates that were measured."""
    far, frr = (operating_point.far, operating_point.frr) if operating_point else (None, None)
    if decision == GENUINE and far:
        return f"at most {percent(far)} of validation forgeries score this high"
    if decision == FORGED and frr:
        return f"at most {percent(frr)} of genuine validation signatures score this low"
    if decision == REVIEW and far and frr:
        rates = f"{percent(far)} of forgeries accepted and {percent(frr)} of genuine rejected"
        return f"the score lies between the thresholds for {rates}"
    place = {
        GENUINE: "reaches the {}threshold",
        FORGED: "is below the {}threshold",
        REVIEW: "lies between the {}thresholds",
    }
    if operating_point and operating_point.is_portable:
        return f"the score {place[decision].format('portable ')}, whose error rates on such signers are not measured"
    return f"the score {place[decision].format('')}"


def _why_no_thresholds(card: Card) -> dict[str, str]:
    if card.calibration and card.calibration.domain:
        unlike = "the signer's handwriting is unlike that on which the model was calibrated"
        return {"unfamiliar": f"{unlike}, and it has no thresholds for others: run `inkproof calibrate` on such scans"}
    return {"uncalibrated": "the model has no thresholds that are known to be safe: run `inkproof calibrate`"}


def _doubts(best: Comparison, signer: Signer, disagreeing: list[str]) -> dict[str, str]:
    """Return the reasons, by their codes, for which a person must look whatever the score. The gravest comes first."""
    doubts, query = {}, best.candidate
    if best.decision != FORGED and (copied := signer.original_of(query.encoding, best.nearest)):
        doubts["copy"] = f"the query is a copy of {copied}, in whole or in part, and nobody signs twice identically"
    if small := ["the query"] * (query.encoding.measures.pixels < MIN_PIXELS) + signer.too_small():
        doubts["low_resolution"] = f"the signature is under {MIN_PIXELS} pixels long in {some(small)}"
    if disagreeing:
        doubts["references_disagree"] = f"the references disagree with each other: check {some(disagreeing)}"
    if signer.seems_partial(query, is_rejected=best.decision == FORGED):
        doubts["partial"] = "a part of the signature seems to be cut off"
    if query.signature.is_unsure:
        doubts["obscured"] = "the scan seems to be signed, but no strokes could be told from print for certain"
    elif best.decision == FORGED and signer.is_obscured(query.encoding):
        doubts["obscured"] = "the signature does not match, but some of its strokes could not be told from print"
    if best.decision == REVIEW and best.thresholds and best.thresholds[GENUINE] == 1:
        doubts["unfamiliar"] = "the signer's handwriting is too unusual among the validation writers' to be passed"
    if best.correction.is_guess:
        doubts["turned"] = "the signature does not match as it lies, but may have been turned"
    return doubts


def _remarks(correction: Correction, found: int) -> list[str]:
    remarks = [f"it is the most alike of {found} signatures in the scan"] * (found > 1)
    remarks += [f"it was turned anticlockwise by {correction.degrees} degrees"] * (correction.degrees != 0)
    return remarks + ["it was redrawn with a pen as broad as the references'"] * (correction.pen_factor != 1)
