"""What was forecast, for which series and from when, and what then happened."""

from collections.abc import Callable
from dataclasses import replace
from functools import cached_property

import numpy as np

from reportgen.backtest.blocks import choose_blocks
from reportgen.backtest.covariates import Covariates
from reportgen.backtest.known import KnownValues, known_in_windows
from reportgen.backtest.series import Series
from reportgen.backtest.timeline import Timeline
from reportgen.data.frequency import Frequency, local_times
from reportgen.data.values import format_time
from reportgen.records import Array, Rows, record
from reportgen.stats.jackknife import Blocks
from reportgen.stats.summaries import group_means


def pinball(quantile: Array, actual: Array, level: float) -> Array:
    errors = actual - quantile
    return errors * (level - (errors < 0))


@record
class Forecast:
    """One model's forecasts."""

    name: str
    point: Array  # (windows, horizon)
    levels: tuple[float, ...] = ()
    quantiles: Array | None = None  # (windows, horizon, levels)
    point_level: float | None = None  # if the point forecast is one of the quantiles
    missing: int = 0  # forecasts that it lacks and another model has

    def take(self, rows: Rows) -> Forecast:
        return replace(self, point=self.point[rows], quantiles=None if self.quantiles is None else self.quantiles[rows])

    def quantile(self, level: float) -> Array:
        assert self.quantiles is not None
        return self.quantiles[..., self.levels.index(level)]

    def central_intervals(self) -> list[tuple[float, float]]:
        """The pairs of levels that lie evenly about the median, widest first."""
        return [
            (low, high)
            for low in sorted(self.levels)
            for high in self.levels
            if low < high and abs(low + high - 1) < 1e-6
        ]

    def outer_quantiles(self) -> Array | None:
        """The lowest and the highest, as (2, windows, horizon). A single quantile bounds no interval."""
        if self.quantiles is None or len(self.levels) < 2:
            return None
        return np.moveaxis(self.quantiles[..., [np.argmin(self.levels), np.argmax(self.levels)]], -1, 0)

    def interval_score(self, actual: Array, levels: tuple[float, ...] = ()) -> Array:
        """(windows, horizon): the weighted interval score, which is twice the mean pinball loss over those levels."""
        levels = levels or self.levels
        return np.asarray(sum(pinball(self.quantile(level), actual, level) for level in levels)) * (2 / len(levels))


@record
class Backtest:
    """A window is one series forecast from one cutoff. Values are in the target's real units, and NaN is a gap."""

    timeline: Timeline
    horizon: int
    actual: Array | None  # (windows, horizon)
    forecasts: tuple[Forecast, ...] = ()  # the model to judge, then its challengers
    frequency: Frequency | None = None
    season: int | None = None  # in steps
    zone: str | None = None  # that the report speaks in; the timeline's dates are then UTC
    history: Callable[[Rows], Array] | None = None  # of those windows: (windows, lookback), oldest first
    lookback: int = 0
    gap: int | None = 0  # steps left out after the cutoff; None if some are, but it is unknown how many
    covariates: Covariates | None = None
    training: Backtest | None = None  # the windows that the model learned from
    observed: KnownValues | None = None  # the target's whole history, where a table gives it
    by_cutoff: bool = True  # False if each forecast is a window, made `gap` + 1 steps ahead at most
    unscored: int = 0  # forecasts without an actual value

    def __len__(self) -> int:
        return len(self.timeline.order)

    @property
    def forecast(self) -> Forecast:
        return self.forecasts[0]

    @cached_property
    def errors(self) -> Array:
        """(windows, horizon): forecast less actual value. Without actual values, all are gaps."""
        return self.forecast.point - (np.nan if self.actual is None else self.actual)

    @cached_property
    def absolute_errors(self) -> Array:
        return np.abs(self.errors)

    @cached_property
    def window_mae(self) -> Array:
        return group_means(np.arange(len(self)), self.absolute_errors)

    @cached_property
    def _gaps(self) -> Array | None:
        return gaps if (gaps := np.isnan(self.errors)).any() else None

    def scored(self, values: Array) -> Array:
        """(windows, horizon): those values, with a gap wherever the forecast or the actual value is one."""
        return values if self._gaps is None else np.where(self._gaps, np.nan, values)

    @cached_property
    def series(self) -> Series:
        return Series(self.timeline)

    @cached_property
    def block_of(self) -> Array:
        """(windows,) the block that each belongs to."""
        return choose_blocks(self.timeline)

    @cached_property
    def spans_dates(self) -> bool:
        return self.timeline.spans_dates(self.block_of)

    @cached_property
    def error_block_of(self) -> Array:
        """The same, for errors. Series share their shocks, so no number of them makes up for too few dates."""
        return self.block_of if self.spans_dates else np.zeros_like(self.block_of)

    @cached_property
    def blocks(self) -> Blocks:
        return Blocks(self.error_block_of)

    @cached_property
    def in_time(self) -> Array:
        """The windows, oldest first, whatever their series."""
        return np.argsort(self.timeline.elapsed(self.lookback + self.horizon), kind="stable")

    @cached_property
    def known(self) -> KnownValues:
        return self.observed or known_in_windows(self)

    @cached_property
    def times(self) -> Array | None:
        """(windows, horizon) local dates of the forecast steps. With no known frequency, of the first step only."""
        starts = self.timeline.starts
        if starts is None or not self.timeline.dated:
            return None
        if self.frequency is None:
            return local_times(starts, self.zone)[:, None]
        distinct, codes = np.unique(starts, return_inverse=True)
        return np.column_stack([self.frequency.advance(distinct, n, self.zone) for n in range(self.horizon)])[codes]

    @cached_property
    def cutoffs(self) -> Array | None:
        """(windows,) the time of the last known step, as local dates or as numbers. None if it cannot be told."""
        starts, step_length = self.timeline.starts, self.timeline.step_length
        if starts is None or self.gap is None:
            return None
        if self.timeline.dated:
            return self.frequency.advance(starts, -1 - self.gap, self.zone) if self.frequency else None
        return starts - (1 + self.gap) * step_length if step_length else None

    @property
    def step_seconds(self) -> float:
        """The length of a dated step or, if that is unknown, the most that it can be."""
        return self.frequency.seconds if self.frequency else self.timeline.spacing or 0

    def local_positions(self) -> Array | None:
        """The timeline's positions, with dates as seconds since 1970 on the report's clock."""
        starts = self.timeline.starts
        return self.timeline.positions() if starts is None else local_times(starts, self.zone).astype("f8")

    def number(self, row: int) -> int:
        """The window's number among those that the user gave, from 1."""
        return int(self.covariates.windows.numbers[row] if self.covariates else row) + 1

    def when(self, row: int) -> str | None:
        """The time of the window's first forecast step, as the report gives it."""
        starts = self.timeline.starts
        return None if starts is None else format_time(local_times(starts[[row]], self.zone)[0])

    def series_names(self) -> list[str]:
        """By code. A series that has no name goes by the number of its first window."""
        if self.timeline.names is not None:
            return self.timeline.named_series()[0]
        firsts = (self.series.rows(code)[0] for code in range(len(self.series.sizes)))
        return [f"series of window {self.number(row)}" for row in firsts]
