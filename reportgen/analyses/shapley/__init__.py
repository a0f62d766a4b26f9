"""Local explanations: why was this one forecast what it was?"""

from itertools import groupby

import numpy as np

from reportgen.analyses.analysis import MODEL, SINGLE_WINDOWS, Analysis
from reportgen.analyses.importance import Importance
from reportgen.analyses.overview import Example
from reportgen.analyses.partial_dependence import OFF, Kind, PartialDependence
from reportgen.records import Array, ByStep, record

MOST_ROWS, MOST_RUNS, MOST_RARE = 6, 3, 3


@record
class Reading:
    """As much of a driver's values in one window as the report prints."""

    # Of a number: its one value, its last if it is a past input, or its lowest and highest. Of a code: that of each
    # run or, if there are many, the commonest. Of a clock: its first and its last.
    points: Array
    varies: bool
    mean: float | None = None  # of a number
    lengths: tuple[int, ...] = ()  # of a code's runs, if they are few
    steps_on: int | None = None  # of a code: those above zero, if not all


def reading_of(kind: Kind, values: Array, *, past: bool) -> Reading:
    varies = bool(np.ptp(values))
    if kind == "number":
        points = values[-1:] if past or not varies else np.array([values.min(), values.max()])
        return Reading(points, varies, float(values.mean()))
    if kind not in ("levels", "category"):
        return Reading(values[[0, -1]], varies)
    lengths = tuple(len(list(run)) for _, run in groupby(values.tolist()))
    steps_on = None if values.min() > OFF else int((values > OFF).sum())
    if len(lengths) <= MOST_RUNS:
        return Reading(values[np.cumsum(lengths) - 1], varies, lengths=lengths, steps_on=steps_on)
    distinct, counts = np.unique(values, return_counts=True)
    return Reading(distinct[[counts.argmax()]], varies, steps_on=steps_on)


@record
class DriverValue:
    """What a driver was in one window, in the terms of its partial dependence grid."""

    kind: Kind
    feature: str | None
    values: Array | None  # by step: of the past, of the horizon, or a single one. Only older audits store them
    usual: float | None  # a number's mean in the reference windows
    categories: tuple[str, ...] = ()
    before: float | None = None  # its mean over the past, if it is a future input that covers that too
    missing: float = 0.0  # the share of `values` that only stand in for missing ones
    reading: Reading | None = None

    def read(self, *, past: bool) -> Reading:
        return self.reading or reading_of(self.kind, np.asarray(self.values), past=past)


@record
class Contribution:
    """One driver's Shapley values."""

    driver: str | None  # None for the lesser drivers, taken as one
    by_step: ByStep
    error: ByStep  # its standard error from sampling
    mean_error: float  # the same, of its mean over the steps
    value: DriverValue | None  # None unless it has a row of its own


@record
class StretchPart:
    """The Shapley values of a stretch of the past."""

    newest: int  # lags
    oldest: int
    by_step: ByStep
    mean_error: float


@record
class Explanation:
    example: Example
    asked: bool
    reference: ByStep  # mean forecast from the reference windows' inputs
    reference_windows: int
    of_its_series: bool  # False if there is one series, or its own has no other window
    exact: bool  # every order of the drivers was tried
    contributions: tuple[Contribution, ...]  # largest first; with the reference, they sum to the forecast
    lesser: tuple[str, ...]  # the drivers that were taken as one
    attention: dict[str, Array]  # by layer whose keys are past steps: (heads, keys), averaged over rows
    stretches: tuple[StretchPart, ...] = ()  # of a model with one input, whose contribution they divide


@record
class Shapley:
    explanations: tuple[Explanation, ...]  # those asked for, then the extreme forecast, then the typical one


def rare_flags(
    every: tuple[Contribution, ...], importance: Importance, dependence: PartialDependence | None
) -> list[Contribution]:
    """Those of flags that are seldom on, and were on in this window."""
    flags = {own.name for own in importance.ungrouped()}.intersection(dependence.unusual_flags if dependence else ())
    of_flags = (own for own in every if own.value and own.value.feature in flags)
    return [own for own in of_flags if own.value and own.value.read(past=False).steps_on != 0][:MOST_RARE]


def with_a_row(every: tuple[Contribution, ...], rare: list[Contribution]) -> list[Contribution]:
    """The rest share a last row. A single one that is left keeps its own."""
    single = [own for own in every if own.driver]
    shown = [own for n, own in enumerate(single) if n < MOST_ROWS or own in rare]
    return single if len(every) - len(shown) <= 1 else shown


ANALYSIS = Analysis(Shapley, requires=(MODEL, SINGLE_WINDOWS), method=2, upgrades=(lambda _: None,))  # readings
