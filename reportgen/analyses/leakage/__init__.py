"""Has the answer leaked: from the training windows, or through an input?"""

from typing import Literal

from reportgen.analyses.analysis import COVARIATES, Analysis
from reportgen.records import record

SuspectKind = Literal["copy", "sum", "future-sum", "period", "other-series"]


@record
class Overlap:
    """Counts of the test's target values or, by "copies", of its windows."""

    by: Literal["time", "values", "copies"]
    tested: int
    shared: int  # were also targets in training
    in_inputs: int  # were in the past of a training window, or just before one

    @property
    def share(self) -> float:
        return self.shared / self.tested

    @property
    def input_share(self) -> float:
        return self.in_inputs / self.tested


@record
class Suspect:
    """How near one input comes to giving the answer: as a copy, in a sum, as a period's summary or another series'."""

    feature: str
    kind: SuspectKind
    residual: float | None  # over the target's step-to-step change
    r2: float | None  # of a sum
    coarse: bool = False  # it has only a few values, as a flag has


@record
class Leakage:
    overlap: Overlap | None  # None without training windows, or if neither times nor values can tell
    suspects: tuple[Suspect, ...]  # nearest first
    predictable: bool = False  # the target follows exactly from its own past, so no input can be accused
    step_change: float | None = None  # mean distance of the first target from the value before it, in real units


ANALYSIS = Analysis(Leakage, requires=(COVARIATES,), upgrades=(lambda _: None,))  # more kinds of suspect
