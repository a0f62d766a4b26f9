"""The audited windows: the sample on which everything but accuracy is measured."""

from functools import cached_property

import numpy as np

from reportgen.backtest.backtest import Backtest
from reportgen.config import Settings
from reportgen.records import Array, Rows
from reportgen.stats.jackknife import Blocks
from reportgen.stats.sampling import evenly, generator, stratified
from reportgen.stats.summaries import mean_difference

SPREAD_WINDOWS = 512  # of one series


class Sample:
    """The same windows and seed give the same `rows`, whatever the forecasts."""

    def __init__(self, backtest: Backtest, settings: Settings) -> None:
        self.backtest = backtest
        places = stratified(len(backtest), settings.windows, generator(settings.seed, "sample"))
        self.rows = backtest.timeline.order[places]
        self.blocks = Blocks(backtest.block_of[self.rows])

    def __len__(self) -> int:
        return len(self.rows)

    @cached_property
    def spreads(self) -> Spreads:
        return Spreads(self, self.backtest.forecast.point)


class Spreads:
    """How much two windows' values typically differ: within a series, and between any two."""

    def __init__(self, sample: Sample, values: Array, rounding: float = 0) -> None:
        """`values` is (windows, horizon), for the whole backtest."""
        series = sample.backtest.series

        def spread(rows: Array) -> float:
            difference = mean_difference(values[rows])
            return difference if difference > rounding else 0.0

        self.within = self.between = spread(sample.rows)
        self._by_window = np.full(len(sample), self.within)
        if series.several:
            codes, back = np.unique(series.codes[sample.rows], return_inverse=True)
            by_series = [spread(rows[evenly(len(rows), SPREAD_WINDOWS)]) for rows in map(series.rows, codes)]
            self._by_window = np.array(by_series)[back]
            self.within = float(self._by_window.mean())

    def shares(self, values: Array, places: Rows = slice(None), *, between: bool = False) -> Array:
        """`values`, of those audited windows, over their own spread. A series that never varies is left out."""
        spreads = np.full_like(self._by_window, self.between) if between else self._by_window
        varying = spreads > 0
        return values / np.where(varying, spreads * varying.mean().clip(1e-9), np.inf)[places]
