"""Section 1: where and when the model fails."""

from typing import Literal

from reportgen.results.common import Array, Estimate, record

SliceKind = Literal["series", "hour", "weekday", "month", "level", "range", "since"]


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
    lean: float  # its bias beyond the others', in units of the overall error; 0 unless most misses are to that side
    p_worse: float | None  # None if it spans too few blocks
    p_lean: float | None

    @property
    def name(self) -> str:
        if self.kind in ("level", "range"):
            return f"{self.by} {'= ' if self.kind == 'level' else ''}{self.value}"
        return self.value


@record
class Course:
    """Means over runs of several consecutive windows, across the whole period."""

    positions: Array  # seconds since 1970 if dated
    dated: bool
    forecast: Array
    actual: Array
    mae: Array
    naive_mae: Array


@record
class Levels:
    """The actual values that followed forecasts of each size."""

    forecast: Array  # (bins,) mean
    actual: Array  # (3, bins) 10th percentile, mean and 90th percentile


@record
class Echo:
    forecast_change: Array  # (horizon,) mean distance from the last known value
    actual_change: Array


@record
class Bound:
    """A floor or a cap that the actual values never cross."""

    side: Literal["below", "above"]
    value: float
    crossing: float  # share of forecasts that are materially beyond it


@record
class Histogram:
    edges: Array
    forecast: Array  # shares
    actual: Array


@record
class Direction:
    feature: str
    rise: Estimate  # of the forecast, as the input is raised
    against: float  # share of the movement that goes the other way than declared: overall, or in the worst series
    share: float  # the movement's size, over the spread


@record
class Failures:
    naive: str  # the baseline that is the yardstick
    slices: tuple[Slice, ...]  # of many series, only the worst
    slices_tried: int
    lately: tuple[Slice, ...]  # the last half, quarter and eighth of the period; empty if the order is unknown
    course: Course | None
    levels: Levels | None
    echo: Echo | None
    bounds: tuple[Bound, ...]
    histogram: Histogram | None
