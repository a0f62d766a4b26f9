"""The windows that a summary is about: all of them, or any subset, such as a series or a period."""

import numpy as np

from reportgen.measure.forecasts import Forecasts
from reportgen.measure.shifts import Shift
from reportgen.plan.plan import Plan
from reportgen.plan.sampling import evenly
from reportgen.results.common import Array, Effect, Estimate
from reportgen.summarise.blocks import cut
from reportgen.summarise.bootstrap import Bootstrap

SPREAD_WINDOWS = 512  # of one series


class Spreads:
    """How much two windows' values typically differ: within a series, and between any two."""

    def __init__(self, plan: Plan, values: Array, rounding: float = 0, chosen: Array | slice = slice(None)) -> None:
        """`values` is (usable windows, horizon), and `chosen` picks among the audited ones."""

        def spread(rows: Array) -> float:
            return found if (found := mean_difference(values[rows])) > rounding else 0.0

        self._chosen = chosen
        self.within = self.between = spread(plan.rows[chosen])
        self._by_window = np.full(len(plan.rows), self.within)
        if plan.series.several:
            codes, back = np.unique(plan.series.codes[plan.rows], return_inverse=True)
            samples = (own[evenly(len(own), SPREAD_WINDOWS)] for own in map(plan.series.rows, codes))
            self._by_window = np.array([spread(sample) for sample in samples])[back]
            self.within = float(self._by_window[chosen].mean())

    def over_own(self, values: Array, rows: Array | slice = slice(None), *, between: bool = False) -> Array:
        """`values` are of those audited windows. A series whose values never vary is left out."""
        spreads = np.full_like(self._by_window, self.between) if between else self._by_window
        varying = spreads > 0
        return values / np.where(varying, spreads * varying[self._chosen].mean().clip(1e-9), np.inf)[rows]


class Scope:
    def __init__(self, plan: Plan, forecasts: Forecasts, chosen: Array | None = None) -> None:
        """`chosen` is a mask over the usable windows. It must leave some audited ones."""
        self._plan, self._layout = plan, forecasts.layout
        self._usable = np.ones(len(plan.windows), bool) if chosen is None else chosen
        self._audited = self._usable[plan.rows]
        rows = plan.rows[self._audited]
        self.audited_forecasts = forecasts.point[plan.rows]
        self.blocks = cut(plan.timeline, forecasts.window_mae)
        self._over_usable = Bootstrap(self.blocks[self._usable], plan.rng("usable"))
        self._over_audited = Bootstrap(self.blocks[rows], plan.rng("audited"))
        self.block_count, self.enough = self._over_audited.count, self._over_audited.enough
        spreads = Spreads(plan, forecasts.point, chosen=self._audited)
        self.spread, self.spread_between, self.over_own_spread = spreads.within, spreads.between, spreads.over_own

    def mean(self, values: Array, floor: float = -np.inf, ceiling: float = np.inf) -> Estimate:
        """`values` has one number for each usable window."""
        return self._over_usable.mean(values[self._usable], floor, ceiling)

    def p_value(self, values: Array, expected: float) -> float:
        return self._over_usable.p_value(values[self._usable], expected)

    def audited_mean(self, values: Array, floor: float = -np.inf) -> Estimate:
        """`values` has one number for each audited window."""
        return self._over_audited.mean(values[self._audited], floor)

    def sample_mean(self, values: Array, rows: Array, floor: float = -np.inf) -> Estimate:
        """`values` has one number for each of those audited windows."""
        return Bootstrap(self.blocks[self._plan.rows[rows]], self._plan.rng("audited")).mean(values, floor)

    def group_means(self, by_pair: Array, measurable: Array) -> dict[str, Estimate | None]:
        """As `pair_means`, of the sum over each group's members that have a gradient."""
        names = np.array(list(self._plan.columns))
        if not (groups := self._plan.groups):
            return {}
        members = np.column_stack([np.isin(names, own) & measurable for own in groups.values()])
        return dict(zip(groups, self.pair_means(by_pair @ members, members.sum(axis=0) > 0), strict=True))

    def pair_means(self, by_pair: Array, measurable: Array) -> tuple[Estimate | None, ...]:
        """Each feature's mean size, from (pairs, features)."""
        by_window = np.abs(by_pair).reshape(len(self._audited), -1, by_pair.shape[1]).mean(axis=1)
        return tuple(
            self.audited_mean(column, floor=0) if known else None
            for column, known in zip(by_window.T, measurable, strict=True)
        )

    def trial_mean(self, shift: Shift, values: Array, floor: float = -np.inf) -> Estimate:
        """`values` has one number for each of the shift's trials."""
        count, kept = len(self._audited), self._audited[shift.rows]
        rounds = len(shift.rows) // count
        by_window = np.bincount(shift.rows, values, count) / rounds
        if shift.swaps:
            # A swap depends on two windows. Leaving out the donor's part would make intervals too narrow.
            given = np.bincount(shift.swaps.stand_ins[kept], values[kept] - values[kept].mean(), count) / rounds
            by_window += given - given[self._audited].mean()
        return self.audited_mean(by_window, floor)

    def effect(self, shift: Shift, *, between: bool = False) -> Effect:
        """Of the explained forecast. Values by step are kept as totals, so they are always over all windows."""
        explained = self._layout.explained
        size, by_step = self.trial_mean(shift, explained(shift.size), floor=0), explained(shift.size_by_step)
        shares = self.over_own_spread(explained(shift.size), shift.rows, between=between)
        return Effect(
            shift=size,
            share=self.trial_mean(shift, shares, floor=0)
            if (self.spread_between if between else self.spread)
            else None,
            mae_change=None if shift.harm is None else self.trial_mean(shift, explained(shift.harm)),
            by_step=by_step,
            by_step_error=np.sqrt((explained(shift.square_by_step) - by_step**2).clip(0) / len(self._audited)),
            mae_change_by_step=None if shift.harm_by_step is None else explained(shift.harm_by_step),
        )


def mean_difference(values: Array) -> float:
    """Mean |difference| between two different windows at the same step, exactly, from the sorted values."""
    count = len(values)
    if count < 2:
        return 0.0
    below = np.arange(1, count, dtype="f8")
    gaps = np.diff(np.sort(values, axis=0), axis=0).mean(axis=1)
    return float(2 * np.sum(gaps * below * (count - below)) / (count * (count - 1)))
