"""What a verification answers, and why."""

from dataclasses import dataclass
from typing import NamedTuple, Self

from inkproof.errors import some
from inkproof.evaluation.decision import FORGED, GENUINE, REVIEW, Policy, percent
from inkproof.verifier.samples import Candidate
from inkproof.verifier.signer import MIN_PIXELS, Correction, Signer

UNCALIBRATED = (
    "the model has no thresholds for verdicts, since it is of format 1 or of the papers' protocol: train it again"
)
# The code and the reason of a verdict that its score alone decides.
_BY_SCORE = {
    GENUINE: ("match", "at most {far} of validation forgeries score this high"),
    FORGED: ("mismatch", "at most {frr} of genuine validation signatures score this low"),
    REVIEW: (
        "uncertain",
        "the score lies between the thresholds for {far} of forgeries accepted and {frr} of genuine rejected",
    ),
}


class Comparison(NamedTuple):
    """One signature of a query's scan, scored against all the references."""

    candidate: Candidate
    correction: Correction
    score: float
    nearest: int  # the reference with the highest score
    policy: Policy | None

    @property
    def decision(self) -> str:
        return str(self.policy.by_score(self.score)) if self.policy else REVIEW


@dataclass(frozen=True)
class Verdict:
    decision: str  # genuine, review or forged
    reason: str
    score: float
    probability: float | None  # of being genuine, if forgeries were as common as genuine queries
    thresholds: dict[str, float] | None  # `genuine` from the one up, `forged` below the other
    rates: dict[str, float] | None  # the `far` and `frr` that those thresholds are known to keep on validation writers
    references: int  # copies count once
    disagreeing: list[str]  # the references that do not match the others
    model: str
    code: str  # a stable word for the reason
    box: list[int]  # left, top, width and height of the signature that was judged, in pixels of the whole image

    def __bool__(self) -> bool:
        """So that `if verifier.verify(...)` does not pass a forgery."""
        return self.decision == GENUINE

    @classmethod
    def of(cls, best: Comparison, found: int, signer: Signer, model: str) -> Self:
        """The verdict on the best of the signatures that were `found` in a query's scan."""
        box, policy = best.candidate.box, best.policy
        if policy is None:
            return cls(
                REVIEW, UNCALIBRATED, best.score, None, None, None, len(signer.names), [], model, "uncalibrated", box
            )

        disagreeing = signer.disagreeing(policy)
        doubts = _doubts(best, signer, disagreeing)
        code, reason = _BY_SCORE[best.decision]
        reasons = doubts or {code: reason.format(far=percent(policy.far), frr=percent(policy.frr))}
        return cls(
            decision=REVIEW if doubts else best.decision,
            reason="; ".join([*reasons.values(), *_remarks(best.correction, found), *policy.caveats]),
            score=best.score,
            probability=policy.probability(best.score).item(),
            thresholds={GENUINE: policy.genuine, FORGED: policy.forged},
            rates={"far": policy.far, "frr": policy.frr},
            references=len(signer.names),
            disagreeing=disagreeing,
            model=model,
            code=next(iter(reasons)),
            box=box,
        )


def _doubts(best: Comparison, signer: Signer, disagreeing: list[str]) -> dict[str, str]:
    """The reasons, by their codes, for which a person must look whatever the score. The gravest comes first."""
    doubts, query = {}, best.candidate
    if best.decision != FORGED and (copied := signer.original_of(query.sample, best.nearest)):
        doubts["copy"] = f"the query is a copy of {copied}, in whole or in part, and nobody signs twice identically"
    if small := ["the query"] * (query.sample.measures.pixels < MIN_PIXELS) + signer.too_small():
        doubts["low_resolution"] = f"the signature is under {MIN_PIXELS} pixels long in {some(small)}"
    if disagreeing:
        doubts["references_disagree"] = f"the references disagree with each other: check {some(disagreeing)}"
    if signer.seems_partial(query, is_rejected=best.decision == FORGED):
        doubts["partial"] = "a part of the signature seems to be cut off"
    if best.decision == FORGED and signer.is_obscured(query.sample):
        doubts["obscured"] = "the signature does not match, but some of its strokes could not be told from print"
    if best.correction.is_guess:
        doubts["turned"] = "the signature does not match as it lies, but may have been turned"
    return doubts


def _remarks(correction: Correction, found: int) -> list[str]:
    remarks = [f"it is the most alike of {found} signatures in the scan"] * (found > 1)
    remarks += [f"it was turned anticlockwise by {correction.degrees} degrees"] * (correction.degrees != 0)
    return remarks + ["it was redrawn with a pen as broad as the references'"] * (correction.pen_factor != 1)
