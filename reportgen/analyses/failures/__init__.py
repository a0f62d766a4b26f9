"""Where and when does the forecast fail?"""

from typing import Annotated, Literal

from reportgen.analyses.analysis import ACTUALS, Analysis, Requirement
from reportgen.config import SEVERAL
from reportgen.records import Array, ByStep, record
from reportgen.stats.estimate import capped_ratio

SliceKind = Literal["series", "hour", "weekday", "month", "level", "range", "since", "size"]
ByPoint = Annotated[Array, "points"]


def slice_name(kind: SliceKind, by: str, value: str) -> str:
    return {"level": f"{by} = {value}", "range": f"{by} {value}", "size": f"{by} {value}"}.get(kind, value)


@record
class Slice:
    """Some forecast steps, against all the others. Ratios weigh each series equally."""

    kind: SliceKind
    by: str  # an input's name, or the kind
    value: str
    windows: int
    mae: float
    bias: float
    naive_mae: float
    error_ratio: float  # its error over the others'
    ratio: float  # the same, after dividing each by the naive forecast's error there
    excess_bias: float  # beyond the others', in units of the overall error; 0 unless most errors are to that side
    p_worse: float | None  # None if it spans too few blocks
    p_bias: float | None
    size: float | None = None  # mean size of its actual values
    rmse_ratio: float | None = None  # of a series: its RMSE over the naive forecast's

    @property
    def name(self) -> str:
        return slice_name(self.kind, self.by, self.value)

    @property
    def relative_bias(self) -> float:
        return capped_ratio(abs(self.bias), self.size or 0, both_zero=0)


@record
class OverTime:
    """Means over runs of several consecutive windows, across the whole period."""

    positions: ByPoint  # seconds since 1970 if dated
    dated: bool
    forecast: ByPoint
    actual: ByPoint
    mae: ByPoint
    naive_mae: ByPoint


@record
class BySize:
    """The actual values that followed forecasts of each size."""

    forecast: Annotated[Array, "bins"]  # mean
    actual: Annotated[Array, "3 bins"]  # 10th percentile, mean and 90th percentile


@record
class Echo:
    """Mean distances from the last known value."""

    forecast_change: ByStep
    actual_change: ByStep


@record
class Bound:
    """A floor or a cap that the actual values never cross."""

    side: Literal["below", "above"]
    value: float
    crossing: float  # share of the forecasts that are materially beyond it


@record
class Histogram:
    edges: Array
    forecast: Array  # shares
    actual: Array


@record
class SeriesBreak:
    """The series whose error is largest beside how much it changed in training."""

    name: str
    times: float  # that ratio, over the median series'
    error_share: float  # of the model's whole error


@record
class Failures:
    naive: str  # the baseline that each slice's error is held against
    slices: tuple[Slice, ...]  # of many series, only the worst
    slices_tried: int
    lately: tuple[Slice, ...]  # the last half, quarter and eighth of the period; empty if the order is unknown
    over_time: OverTime | None
    by_size: BySize | None
    echo: Echo | None
    bounds: tuple[Bound, ...]
    histogram: Histogram | None
    untested_series: int = 0  # that are too short to judge
    series_break: SeriesBreak | None = None


ANALYSIS = Analysis(
    Failures,
    requires=(ACTUALS, Requirement("too-few-windows", lambda audit: len(audit.backtest) >= SEVERAL)),
    upgrades=(lambda _: None,),  # slices by size
)
