"""Do the prediction intervals cover what they promise, and how wide are they?"""

from typing import Annotated, Any

from reportgen.analyses.analysis import Analysis, Requirement
from reportgen.analyses.failures import SliceKind, slice_name
from reportgen.records import Array, ByStep, record
from reportgen.stats.estimate import Estimate


@record
class Interval:
    """The prediction interval between two quantiles, or all below a single one."""

    low: float | None
    high: float
    coverage: Estimate
    by_step: ByStep  # share of the actual values inside
    p_by_step: ByStep  # that each step's share differs from the nominal one by chance; NaN if windows are too few

    @property
    def nominal(self) -> float:
        return self.high - (self.low or 0)


@record
class SliceCoverage:
    """The widest interval's coverage in one slice of the forecasts."""

    kind: SliceKind
    by: str
    value: str
    coverage: float
    p_value: float  # that it is so far off by chance, allowing for the number of slices

    @property
    def name(self) -> str:
        return slice_name(self.kind, self.by, self.value)


@record
class CoverageOverTime:
    """One interval's coverage in runs of consecutive windows."""

    nominal: float
    positions: Annotated[Array, "points"]  # seconds since 1970 if dated
    dated: bool
    coverage: Annotated[Array, "points"]


@record
class Coverage:
    below: Annotated[tuple[Estimate, ...], "quantiles"]  # share of the actual values at or below each quantile
    crossing: float  # share of the forecasts whose quantiles are out of order
    intervals: tuple[Interval, ...] = ()  # widest first
    worst_slice: SliceCoverage | None = None  # the lowest of those that are clearly low or, if none is, of all
    over_time: CoverageOverTime | None = None


@record
class Sharpness:
    """Widths are between the outermost quantiles. A single quantile has none."""

    width_by_step: ByStep | None
    narrow_and_wide: tuple[float, float] | None  # the 10th and 90th percentile of a window's mean width
    pinball: float | None  # mean over the quantiles; None without actual values


@record
class IntervalScore:
    """The weighted interval score, and the three parts that add up to it."""

    wis: Estimate
    width: float
    over: float  # from forecasts that were too high
    under: float
    naive: str | None = None  # the better of the two naive forecasts that can be given intervals
    naive_wis: float | None = None
    skill: Estimate | None = None  # the share of its score that the model saves


@record
class Calibration:
    coverage: Coverage | None  # None without actual values
    sharpness: Sharpness | None
    score: IntervalScore | None = None


def _series_as_a_slice(stored: dict[str, Any]) -> None:
    if (coverage := stored["coverage"]) and (worst := coverage.pop("worst_series", None)):
        coverage["worst_slice"] = {"kind": "series", "by": "series", "value": worst.pop("name"), **worst}


ANALYSIS = Analysis(
    Calibration,
    requires=(Requirement("no-quantiles", lambda audit: audit.backtest.forecast.levels),),
    upgrades=(_series_as_a_slice,),
)
