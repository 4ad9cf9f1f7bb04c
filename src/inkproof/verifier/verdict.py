"""What a verification answers, and why."""

from dataclasses import dataclass
from typing import Self

from inkproof.errors import some
from inkproof.evaluation.decision import FORGED, GENUINE, REVIEW, Policy, percent
from inkproof.models.scores import Scores, logit, sigmoid
from inkproof.verifier.enrolment import Sample, Signer

UNCALIBRATED = "the model is of format 1 and has no thresholds for verdicts: train it again"
_REASONS = {
    GENUINE: "at most {far} of validation forgeries score this high",
    FORGED: "at most {frr} of genuine validation signatures score this low",
    REVIEW: "the score lies between the thresholds for {far} of forgeries accepted and {frr} of genuine rejected",
}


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

    def __bool__(self) -> bool:
        """So that `if verifier.verify(...)` does not pass a forgery."""
        return self.decision == GENUINE

    @classmethod
    def of(cls, query: Sample, scores: Scores, signer: Signer, policy: Policy | None, model: str) -> Self:
        """`scores` are the query's against each reference."""
        if policy is None:
            score = float(sigmoid(logit(scores).mean()))
            return cls(REVIEW, UNCALIBRATED, score, None, None, None, len(signer.names), [], model)

        fused = signer.panel.fuse(scores[:, None], policy.level.fusion)
        decision, reasons = str(policy.outcomes(signer.panel, fused).item()), []
        if copied := signer.original_of(query, thorough=decision == GENUINE):
            decision = REVIEW
            reasons.append(f"the query is a copy of {copied}, and nobody signs twice identically")
        if disagreeing := signer.disagreeing(policy):
            reasons.append(f"the references disagree with each other: check {some(disagreeing)}")
        reasons = reasons or [_REASONS[decision].format(far=percent(policy.far), frr=percent(policy.frr))]
        return cls(
            decision=decision,
            reason="; ".join(reasons + policy.caveats),
            score=fused.item(),
            probability=policy.probability(fused).item(),
            thresholds={GENUINE: policy.genuine, FORGED: policy.forged},
            rates={"far": policy.far, "frr": policy.frr},
            references=len(signer.names),
            disagreeing=disagreeing,
            model=model,
        )
