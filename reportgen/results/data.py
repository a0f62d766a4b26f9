"""Section 1: the data, the model, and whether the model is any good."""

from typing import Literal

import numpy as np

from reportgen.results.common import Array, Estimate, record
from reportgen.results.model import Model

BUILT_IN_BASELINES = (
    *("step-mean", "step-median", "series-median", "persistence", "seasonal", "last-week", "last-year"),
    *("ridge", "step-ridge", "trees"),
)
ExampleKind = Literal["typical", "worst", "highest", "asked"]


@record
class Counts:
    given: int
    usable: int
    audited: int
    train: int | None
    series: int
    blocks: int  # nearly independent blocks among the audited windows
    enough: bool  # whether there are enough windows and blocks for intervals
    spans_dates: bool  # False if the period is so short that the intervals resample series instead
    within_series: bool = False  # inputs that vary over time were swapped within their series
    reordered: bool = False  # their order was read from their shapes, or their series from their values
    hidden_overlap: bool = False  # undated windows overlap, but could not be put in order
    unused_arrays: tuple[str, ...] = ()


@record
class Rhythm:
    """As the config declares or, where it is silent, as the values show."""

    past: str | None  # the input that holds the target's history
    step: str | None
    season: int | None
    lead: int = 0  # steps left out between the past and the first target, as in day-ahead forecasting


@record
class Example:
    """One window's forecast, in the target's units."""

    kind: ExampleKind
    number: int  # position in the given windows, from 1
    time: str | None
    series: str | None
    past: Array | None  # (lookback,)
    forecast: Array  # (horizon,)
    actual: Array | None
    band: Array | None  # (2, horizon) lowest and highest quantile
    mae: float | None


@record
class Baseline:
    name: str  # a built-in one, or a user's challenger
    mae: Estimate
    gap: Estimate  # the model's MAE minus this baseline's, paired by window
    by_step: Array


@record
class SeriesAccuracy:
    name: str
    windows: int
    mae: float
    baseline_mae: float | None
    bias: float


@record
class Stretches:
    """Means over equally many consecutive windows."""

    windows: Array
    actual: Array
    mae: Array
    bias: Array
    others: dict[str, Array]  # the losses of what else it forecasts: "range", "output N" and "other outputs"
    blocks: int  # into how many nearly independent blocks they merge


@record
class Accuracy:
    mse: float
    mae: Estimate
    bias: Estimate  # forecast minus actual
    by_step: Array
    baselines: tuple[Baseline, ...]  # best first
    cross_fitted: bool
    worst_series: tuple[SeriesAccuracy, ...]
    series_behind: int  # series on which the best baseline has the lower error
    wape: float | None = None  # total error over total actual size
    mase: float | None = None  # error over that of repeating the last season, or step, within the data
    stretches: Stretches | None = None  # None if the windows are too few for intervals


@record
class Band:
    """The range between two quantiles, or all below a single one."""

    low: float | None
    high: float
    coverage: Estimate
    by_step: Array  # (horizon,) share of the actuals inside
    p_by_step: Array  # that each step's share differs from the promised one by chance; NaN if windows are too few

    @property
    def promised(self) -> float:
        return self.high - (self.low or 0)


@record
class SeriesCoverage:
    """Of the widest range."""

    name: str
    coverage: float
    p_value: float  # allowing for the number of series


@record
class Calibration:
    coverage: tuple[Estimate, ...]  # share of actuals at or below each quantile
    crossing: float  # share of forecasts whose quantiles are out of order
    bands: tuple[Band, ...] = ()  # widest first
    worst_series: SeriesCoverage | None = None


@record
class History:
    unit: Literal["epoch", "step"]
    positions: Array
    curves: dict[str, Array]  # NaN where a value was not logged

    def lowest(self, curve: str) -> float:
        """The position of that curve's lowest value."""
        return float(self.positions[np.nanargmin(self.curves[curve])])


@record
class Data:
    counts: Counts
    lookback: int
    horizon: int
    future_steps: int
    model: Model
    history: History | None
    target_spread: float | None
    window: Array | None  # (lookback, dynamic features) of the typical example, in real units
    examples: tuple[Example, ...]
    accuracy: Accuracy | None
    calibration: Calibration | None
    rhythm: Rhythm
