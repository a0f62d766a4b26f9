"""Section 1: is this a fair test of the model?"""

from typing import Literal

from reportgen.results.common import Estimate, record

SuspectKind = Literal["copy", "sum", "future-sum"]
Reference = Literal["all", "same-season", "closest-stretch", "unseen-season"]


@record
class Overlap:
    """Counts of target values. Format 1 counted windows that are exact copies."""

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
    """How near one input comes to giving the answer: as a monotone copy of it, or as part of a sum."""

    feature: str
    kind: SuspectKind
    residual: float | None  # over the target's step-to-step change; format 1 has none
    r2: float | None  # of a sum
    coarse: bool = False  # it has only a few values, as a flag has


@record
class Leaks:
    suspects: tuple[Suspect, ...]  # nearest first
    predictable: bool = False  # the target follows exactly from its own past, so no input can be accused


@record
class Generalisation:
    train_mae: Estimate
    difficulty: float  # how many times harder the held-out windows are for a naive forecast


@record
class Drift:
    feature: str
    distance: float  # Wasserstein distance in training standard deviations
    noise: float  # how far the audited mean may be off by sampling alone, in the same units
    train_mean: float
    mean: float
    reference: Reference  # the training windows that it was held against


@record
class Unreached:
    """Values that were common in training, and that the test hardly holds."""

    feature: str | None  # None for the target
    side: Literal["above", "below"]
    edge: float  # in real units
    train_share: float


@record
class Outliers:
    """Actual values so far from the rest that they are probably mistakes."""

    windows: int
    error_share: float  # of the model's whole error
    number: int | None  # of the most extreme window, from 1; None if single windows are private
    value: float | None


@record
class Fairness:
    overlap: Overlap | None
    leaks: Leaks | None
    drift: tuple[Drift, ...] | None
    generalisation: Generalisation | None = None
    untested_months: tuple[int, ...] = ()  # from 1
    untrained_months: tuple[int, ...] = ()  # tested, but absent from training
    unreached: tuple[Unreached, ...] = ()
    outliers: Outliers | None = None
