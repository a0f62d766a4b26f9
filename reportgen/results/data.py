"""Section 1: the data, the model, and whether the model is any good."""

from typing import Literal

import numpy as np

from reportgen.results.common import Array, Estimate, record
from reportgen.results.model import Model

BUILT_IN_BASELINES = (
    *("step-mean", "step-median", "series-median", "persistence", "seasonal", "last-week", "last-year"),
    *("ridge", "step-ridge", "trees"),
)
ExampleKind = Literal["typical", "worst", "highest"]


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
class Accuracy:
    mse: float
    mae: Estimate
    bias: Estimate  # forecast minus actual
    by_step: Array
    baselines: tuple[Baseline, ...]  # best first
    cross_fitted: bool
    worst_series: tuple[SeriesAccuracy, ...]
    series_behind: int  # series on which the best baseline has the lower error


@record
class Calibration:
    coverage: tuple[Estimate, ...]  # share of actuals at or below each quantile
    crossing: float  # share of forecasts whose quantiles are out of order


@record
class Drift:
    feature: str
    distance: float  # Wasserstein distance in training standard deviations
    noise: float  # how far the audited mean may be off by sampling alone, in the same units
    train_mean: float
    mean: float


@record
class Leak:
    r2: float
    feature: str  # the future feature that is closest to the target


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
    drift: tuple[Drift, ...] | None
    leak: Leak | None
    shared_with_train: int  # usable windows that are also training windows
