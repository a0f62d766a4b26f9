"""What was audited: the size and shape of the backtest."""

from collections.abc import Collection
from typing import Literal

from reportgen.data.frequency import Frequency
from reportgen.records import LeftOut, Stream, record

NEAR_MEDIAN = 0.11


@record
class Feature:
    name: str
    stream: Stream
    deviation: float  # standard deviation over usable windows and time, in the model's input units


@record
class Scope:
    model: str  # the name of the one that is judged
    given: int  # windows
    usable: int
    audited: int
    train: int | None
    series: int
    blocks: int  # nearly independent blocks among the audited windows
    enough: bool  # whether there are enough windows and blocks for intervals
    spans_dates: bool  # False if the period is so short that the intervals cover other series instead
    horizon: int
    lookback: int
    future_steps: int = 0
    step: str | None = None  # this and the next two as the config declares or, failing that, as the values show
    season: int | None = None
    lag_feature: str | None = None  # the input that holds the target's history
    has_history: bool = False
    gap: int = 0  # steps left out between the cutoff and the first target, as in day-ahead forecasting
    quantiles: tuple[float, ...] = ()
    point_level: float | None = None  # if the forecast that is judged is one of the quantiles
    features: tuple[Feature, ...] = ()
    within_series: bool = False  # inputs that vary over time were permuted within their series
    reordered: bool = False  # the windows' order was read from their shapes, or their series from their values
    hidden_overlap: bool = False  # undated windows overlap, but could not be put in order
    unused_arrays: tuple[str, ...] = ()
    own_scales: bool = False  # the windows of one series are scaled differently, so no input holds the target's level
    cutoffs: int | None = None  # distinct times that forecasts were made from
    left_out: dict[LeftOut, int] | None = None  # windows; None in an older audit, which left out every one with NaN
    incomplete: int = 0  # usable windows in which some input is missing
    absent_series: int = 0  # that have no usable window
    first_absent: tuple[str, ...] = ()  # the names of a few of them
    # Stored forecasts may lack cutoffs. Each is then a window, made at most `gap` + 1 steps ahead, if known.
    ahead: Literal["by-cutoff", "at-most", "unknown"] = "by-cutoff"
    scored: int | None = None  # forecasts, one for each window and step, that have an actual value
    unscored: int = 0

    @property
    def frequency(self) -> Frequency | None:
        return Frequency.parse(self.step) if self.step else None

    @property
    def judges_median(self) -> bool:
        """Another quantile is meant to lie to one side of the actual values."""
        return abs((self.point_level or 0.5) - 0.5) <= NEAR_MEDIAN

    def names(self, stream: Stream) -> list[str]:
        return [feature.name for feature in self.features if feature.stream == stream]

    def streams_of(self, names: Collection[str]) -> list[Stream]:
        return list(dict.fromkeys(feature.stream for feature in self.features if feature.name in names))
