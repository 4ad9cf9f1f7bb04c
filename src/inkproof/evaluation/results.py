"""The results of an evaluation, as types. `Evaluation` is the content of metrics.json."""

from pathlib import Path
from typing import Any, Self

from pydantic import BaseModel

from inkproof.config import Protocol
from inkproof.files import read_json

LEAK_BELOW = 0.3  # an EER without the right reference that shows a shortcut


class Rates(BaseModel):
    """The error rates for one kind of forgery, as fractions with 95 % intervals. None means not measured."""

    eer: float | None = None
    far: float | None = None
    frr: float | None = None
    aer: float | None = None
    acc: float | None = None
    auc: float | None = None
    false_accepts: int = 0
    forged_pairs: int = 0
    false_rejects: int = 0
    genuine_pairs: int = 0
    eer_low: float | None = None
    eer_high: float | None = None
    far_low: float | None = None
    far_high: float | None = None
    frr_low: float | None = None
    frr_high: float | None = None
    aer_low: float | None = None
    aer_high: float | None = None
    acc_low: float | None = None
    acc_high: float | None = None
    auc_low: float | None = None
    auc_high: float | None = None


class Figures(BaseModel):
    """The error rates of some people's trials, on skilled forgeries and on other people's signatures."""

    people: int
    mean_eer: float
    skilled: Rates
    random: Rates

    @property
    def by_kind(self) -> dict[str, Rates]:
        """The rates by kind of forgery."""
        return {"skilled": self.skilled, "random": self.random}


class Cue(BaseModel):
    """The EER with which a plain property of the scans, such as the paper's tint, tells the label."""

    eer: float
    eer_low: float
    eer_high: float
    leaks: bool


class Shares(BaseModel):
    """The shares of one kind of query that got each decision, with the 95 % interval of each."""

    genuine: float
    review: float
    forged: float
    trials: int
    intervals: dict[str, tuple[float, float]] = {}

    def cell(self, decision: str) -> str:
        """Return one share as text, with its interval and its counts."""
        share, bounds = getattr(self, decision), self.intervals.get(decision)
        interval = f" [{100 * bounds[0]:.1f}, {100 * bounds[1]:.1f}]" if bounds else ""
        return f"{100 * share:.2f} %{interval} ({share * self.trials:.0f}/{self.trials})"


class SplitFigures(Figures):
    """The figures of one split. The inherited ones are for one reference."""

    verdicts: dict[str, dict[str, Shares]] = {}  # by `references_N`, and then by kind of query
    stranger_eer: float | None = None  # on skilled forgeries, when the reference is another person's
    cues: dict[str, Cue] = {}
    references_3: Figures | None = None
    references_5: Figures | None = None
    references_10: Figures | None = None

    @property
    def by_references(self) -> dict[int, Figures]:
        """The figures for each number of references that was measured."""
        found = {1: self, 3: self.references_3, 5: self.references_5, 10: self.references_10}
        return {count: figures for count, figures in found.items() if figures}


class Evaluation(BaseModel):
    """A model's figures on its dataset's validation and test writers."""

    model: str = ""  # its identity
    synthetic: bool
    protocol: Protocol
    threshold: float  # of the equal-error point, at which FAR and FRR are given
    validation: SplitFigures
    test: SplitFigures

    @classmethod
    def read(cls, path: Path) -> Self:
        """Read a metrics.json file."""
        return cls.model_validate(read_json(path))

    def as_json(self) -> dict[str, Any]:
        """Return the content of metrics.json, which leaves out what was not computed."""
        return self.model_dump(exclude_unset=True)

    @property
    def splits(self) -> dict[str, SplitFigures]:
        """The figures by split."""
        return {"validation": self.validation, "test": self.test}

    def eers(self, separator: str) -> dict[str, float | None]:
        """Return the four EERs with one reference, under names such as `test.skilled.eer`."""
        return {
            separator.join([split, kind, "eer"]): rates.eer
            for split, figures in self.splits.items()
            for kind, rates in figures.by_kind.items()
        }

    def headline(self) -> dict[str, float]:
        """Return the few figures that DVC's tables show."""
        verdicts = self.test.verdicts.get("references_3") or self.test.verdicts.get("references_1", {})
        passed = {f"test_{kind}_passed": shares.genuine for kind, shares in verdicts.items()}
        return {name: round(value, 4) for name, value in (self.eers("_") | passed).items() if value is not None}
