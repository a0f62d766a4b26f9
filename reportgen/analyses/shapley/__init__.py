"""Local explanations: why was this one forecast what it was?"""

from reportgen.analyses.analysis import MODEL, SINGLE_WINDOWS, Analysis
from reportgen.analyses.overview import Example
from reportgen.analyses.partial_dependence import Kind
from reportgen.records import Array, ByStep, record


@record
class DriverValue:
    """What a driver was in one window, in the terms of its partial dependence grid."""

    kind: Kind
    feature: str | None
    values: Array  # by step: of the past, of the horizon, or a single one
    usual: float | None  # a number's mean in the reference windows
    categories: tuple[str, ...] = ()
    before: float | None = None  # its mean over the past, if it is a future input that covers that too
    missing: float = 0.0  # the share of `values` that only stand in for missing ones


@record
class Contribution:
    """One driver's Shapley values."""

    driver: str | None  # None for the lesser drivers, taken as one
    by_step: ByStep
    error: ByStep  # its standard error from sampling
    mean_error: float  # the same, of its mean over the steps
    value: DriverValue | None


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


@record
class Shapley:
    explanations: tuple[Explanation, ...]  # those asked for, then the extreme forecast, then the typical one


ANALYSIS = Analysis(Shapley, requires=(MODEL, SINGLE_WINDOWS), method=2)
