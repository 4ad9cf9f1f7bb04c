"""Accounts with several signatories, of whom any one or all must have signed."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Literal

from inkproof.calibration.decision import REVIEW
from inkproof.config import FORGED, GENUINE
from inkproof.errors import InputError, some
from inkproof.verifier.references import References
from inkproof.verifier.verdict import Verdict

MAX_SIGNATORIES = 20
Requirement = Literal["any", "all"]
_RANK = {FORGED: 0, REVIEW: 1, GENUINE: 2}


@dataclass(frozen=True)
class Account:
    """Several people who may sign. Give it to `Verifier.verify` in place of one person's references.

    Attributes:
        signatories: Each person's references, by a name of your choice, which the verdict's `matched` gives back.
        require: `any` if one signature is enough, or `all` if each signatory must have signed.
    """

    signatories: Mapping[str, References]
    require: Requirement = "any"

    def __post_init__(self) -> None:
        if self.require not in ("any", "all"):
            raise InputError(f"require must be any or all, not {self.require!r}")
        if not 1 <= len(self.signatories) <= MAX_SIGNATORIES:
            raise InputError(f"an account must have from 1 to {MAX_SIGNATORIES} signatories")


def account_verdict(verdicts: dict[str, Verdict], require: Requirement, signatures: int) -> Verdict:
    """Combine each signatory's verdict on a scan with so many signatures. The figures are the deciding one's."""
    matched = [name for name, verdict in verdicts.items() if verdict]
    name = (max if require == "any" else min)(
        verdicts, key=lambda each: (_RANK[verdicts[each].decision], verdicts[each].score)
    )
    deciding = replace(verdicts[name], reason=f"for {name}, {verdicts[name].reason}", matched=matched)
    if require == "any":
        return deciding
    if signatures < len(verdicts):  # a signature may also have been overlooked, so a person must look
        reason = f"all {len(verdicts)} signatories must sign, and the scan seems to hold only {signatures}"
        return replace(deciding, decision=REVIEW, code="missing_signatory", reason=reason)
    if deciding and len({tuple(verdict.box) for verdict in verdicts.values()}) < len(verdicts):
        reason = f"one signature matches more than one of {some(matched)}"
        return replace(deciding, decision=REVIEW, code="missing_signatory", reason=reason)
    return deciding
