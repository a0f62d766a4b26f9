"""Does an input hold the answer?

R² cannot say: yesterday's value of a random walk has 0.9999. What an input leaves unexplained is therefore held
against the target's own change from one step to the next, which no honest input can explain away.
"""

from collections.abc import Iterator
from dataclasses import replace
from typing import Literal

import numpy as np
from scipy import linalg, stats

from reportgen.analyses.leakage import Suspect, SuspectKind
from reportgen.analyses.leakage.tabular import tabular_suspects
from reportgen.backtest.backtest import Backtest
from reportgen.backtest.covariates import Covariates
from reportgen.backtest.fingerprints import bends, hash_last_axis
from reportgen.records import Array
from reportgen.stats.sampling import evenly

Scale = Literal["model", "real", "exp", "log"]

MOST_WINDOWS, FEWEST_WINDOWS = 2048, 20
OTHER_SCALE_WINDOWS = 512
LARGEST_LOGARITHM = 20
NO_STEPS = 0.1  # of the deviation, where no change from step to step is known
MOST_CELLS = 2**21
FEWEST_CHANGES = 10  # windows in which the target is off its usual value
MONOTONE = 0.95  # rank correlation from which a cell is looked at as a copy
ROWS_PER_COEFFICIENT = 5  # with fewer, a regression can fit anything
MOST_LAGS = 64
SHORT_HORIZON = 3
NEEDED = 10  # times the residual grows without an input that a sum depends on
ROUNDING = 1e-4  # of the target's step-to-step change


def find_suspects(backtest: Backtest, covariates: Covariates) -> tuple[Suspect, ...] | None:
    """Nearest first. None if the target follows exactly from its own past; empty if it is absent, short or constant."""
    order, series = _without_repeats(backtest, covariates), backtest.series
    if covariates.target is None or len(order) < FEWEST_WINDOWS:
        return ()
    if len(complete := order[covariates.windows.complete[order]]) >= FEWEST_WINDOWS:  # stand-ins would hide a leak
        order = complete
    wanted = int(np.clip(MOST_CELLS // covariates.windows.cells, 256, MOST_WINDOWS))
    searches = [_Search(backtest, covariates, order, wanted)]
    # Series that were scaled one by one each have their own way from an input to the target.
    if series.several and (sizes := np.bincount(series.codes[order])).max() >= FEWEST_WINDOWS:
        searches.append(_Search(backtest, covariates, order[series.codes[order] == sizes.argmax()], wanted))
    for scale in _other_scales(backtest, covariates, covariates.target):
        searches.append(_Search(backtest, covariates, order, min(wanted, OTHER_SCALE_WINDOWS), scale))
    searches = [search for search in searches if search.changing.any() and search.step_change]
    if not searches:
        return ()
    if searches[0].predictable:
        return None
    suspects = [suspect for search in searches if not search.predictable for suspect in search.suspects()]
    suspects += [*_copies_across_windows(backtest, covariates), *tabular_suspects(backtest, covariates)]
    nearest: dict[tuple[str, SuspectKind], Suspect] = {}
    for suspect in sorted(suspects, key=lambda own: own.residual or 0):
        nearest.setdefault((suspect.feature, suspect.kind), suspect)
    coarse = {name for name in covariates.columns if covariates.levels(name) is not None}
    return tuple(replace(suspect, coarse=suspect.feature in coarse) for suspect in nearest.values())


def _without_repeats(backtest: Backtest, covariates: Covariates) -> Array:
    """The windows in order. One that is given twice would be read off its double."""
    order, streams = backtest.timeline.order, covariates.windows.inputs.values()
    hashes = sum(hash_last_axis(values.reshape(len(values), -1)) for values in streams if values.size)
    return order[np.sort(np.unique(np.asarray(hashes)[order], return_index=True)[1])]


def _copies_across_windows(backtest: Backtest, covariates: Covariates) -> Iterator[Suspect]:
    """A short horizon, scaled window by window, has too few steps to show a shape. Consecutive windows supply them."""
    timeline, chains, horizon = backtest.timeline, backtest.timeline.chains, backtest.horizon
    if not (chains and chains.by_shape and covariates.lags and horizon <= SHORT_HORIZON):
        return
    earlier, later = timeline.neighbours(2)
    earlier = earlier[chains.position[later] - chains.position[earlier] == 2]
    if len(earlier) < FEWEST_WINDOWS:
        return
    places = np.argsort(timeline.order)[earlier[evenly(len(earlier), MOST_WINDOWS)]]
    runs = timeline.order[places[:, None] + np.arange(3)]  # of three windows, a step apart
    known = bends(covariates.trajectory(runs[:, -1]))
    ahead = filter(covariates.is_known_ahead, covariates.columns)
    shapes = {name: bends(covariates.values(name)[runs, -horizon].astype("f8")) for name in ahead}
    if shape_change := _smallest_size(_changes(known)):
        yield from _copies(shapes, known[:, [-horizon]], shape_change)


def _other_scales(backtest: Backtest, covariates: Covariates, target: Array) -> Iterator[Scale]:
    """A sum of counts is no sum of their logarithms, and a product is one only in logarithms."""
    if not covariates.config.target.linear:
        yield "real"
    elif np.abs(target).max() < LARGEST_LOGARITHM:
        yield "exp"
    if backtest.actual is not None and backtest.actual.min() > 0:
        yield "log"


class _Search:
    """The search in one sample of the windows, with the target on one scale."""

    def __init__(
        self, backtest: Backtest, covariates: Covariates, in_order: Array, wanted: int, scale: Scale = "model"
    ) -> None:
        def rescaled(values: Array, rows: Array) -> Array:
            if scale in ("real", "log"):
                values = covariates.scale.real(values, rows)
            if scale == "exp":
                return np.exp(values.clip(-LARGEST_LOGARITHM, LARGEST_LOGARITHM))
            return np.log(values.clip(1e-30)) if scale == "log" else values

        rows, timeline = in_order[evenly(len(in_order), wanted)], backtest.timeline
        self.horizon, self.own, self.scale = backtest.horizon, covariates.lag_feature, scale
        self.trajectory = rescaled(covariates.trajectory(rows), rows)
        self.target = self.trajectory[:, -self.horizon :]
        self.changing = _changing(self.target)
        self.cells = {name: covariates.values(name)[rows].astype("f8") for name in covariates.columns}
        if scale == "log":
            real = {name: covariates.config.units_of(name).real(cells) for name, cells in self.cells.items()}
            self.cells |= {name: np.log(cells) for name, cells in real.items() if cells.min() > 0}
        if self.own:
            self.cells[self.own] = rescaled(covariates.scaled_history(rows), rows)
        self.known_ahead = set(filter(covariates.is_known_ahead, covariates.columns))
        self.coefficients = len(rows) // 2 // ROWS_PER_COEFFICIENT
        self.lags = int(np.clip(min(self.coefficients // 2, 4096 // len(self.cells)), 1, MOST_LAGS))

        changes = _changes(self.trajectory)
        distinct_times = timeline.starts is not None and len(np.unique(timeline.starts)) == len(backtest)
        if timeline.chains or backtest.series.several or distinct_times:
            firsts = rescaled(covariates.trajectory(in_order)[:, -self.horizon], in_order)
            across = np.diff(firsts)[np.diff(timeline.series[in_order]) == 0]
            changes += [across, np.diff(across)]
        # Unrelated windows may differ mostly in size, which an honest input gives. Only an exact match then counts.
        deviation = float(np.abs(self.target - np.median(self.target)).mean())
        self.step_change = _smallest_size(changes) or NO_STEPS * deviation
        self.innovation = min([self.step_change, *self._errors_from_own_past()])
        self.predictable = self.innovation <= ROUNDING * self.step_change

    def _errors_from_own_past(self) -> list[float]:
        """A smooth or repeating target is nearly given by its own past. Its last two known steps show how nearly."""
        own = self.cells[self.own] if self.own else np.empty((0, 0))
        steps = [last for last in range(max(own.shape[1] - 2, 2), own.shape[1]) if np.ptp(own[:, last])]
        errors = [_regress(own[:, 1:last][:, -self.lags :], own[:, last])[0] for last in steps]
        # Centring a window on a mean of its values fixes the last of them given the rest, but not the one before.
        return [error for error in errors if error > ROUNDING * self.step_change] or errors

    def suspects(self) -> Iterator[Suspect]:
        ahead = {n: c[:, -self.horizon :] for n, c in self.cells.items() if n in self.known_ahead}
        if self.scale in ("model", "real"):
            yield from _copies(self.cells, self.target, self.innovation)
        shape_change = _smallest_size(_changes(bends(self.target))) if self.horizon > SHORT_HORIZON else 0
        if self.scale == "model" and shape_change:
            shapes = {name: bends(self.cells[name]) for name in ahead}  # in case the target is scaled window by window
            yield from _copies(shapes, bends(self.target), shape_change)
        if self.scale == "log" and self.trajectory.shape[1] > 1:  # such as a percentage change
            yield from _copies(ahead, np.diff(self.trajectory, axis=1)[:, -self.horizon :], self.innovation)
        if ahead and ROWS_PER_COEFFICIENT * (len(ahead) + 1) <= self.target.size // 2:
            steps = evenly(self.horizon, max(2**15 // len(self.target), 1))
            by_step = {name: cells[:, steps].reshape(-1, 1) for name, cells in ahead.items()}
            yield from self._blamed(by_step, self.target[:, steps].ravel(), self.step_change, "future-sum")
        if self.changing[0]:
            yield from self._sums_for_the_first_step()

    def _nearest(self, name: str, count: int) -> Array:
        """An input's cells that are closest in time to the first target."""
        cells = self.cells[name]
        return cells[:, -self.horizon :][:, :count] if name in self.known_ahead else cells[:, -count:]

    def _sums_for_the_first_step(self) -> Iterator[Suspect]:
        """A centred or trailing average gives the answer once the target's known values are taken out of it."""
        wanted = self.target[:, 0]
        known = [self._nearest(self.own, self.lags)] if self.own else []
        if self.own:
            residual, r2 = _regress(known[0], wanted)
            yield Suspect(self.own, "sum", residual / self.innovation, r2)
            if NEEDED * residual < self.innovation:  # then any input would seem guilty beside it
                known = []
        for name in self.cells:
            if name != self.own:
                residual, r2 = _regress(np.hstack([*known, self._nearest(name, self.lags)]), wanted)
                yield Suspect(name, "sum", residual / self.innovation, r2)
        if 1 < len(self.cells) <= self.coefficients:
            nearest = {name: self._nearest(name, 1) for name in self.cells}
            yield from self._blamed(nearest, wanted, self.innovation, "sum")

    def _blamed(
        self, cells: dict[str, Array], wanted: Array, difficulty: float, kind: SuspectKind
    ) -> Iterator[Suspect]:
        """The inputs without which their sum would not give the answer or, if each has a double, the closest one."""
        together = np.hstack(list(cells.values()))
        residual, r2 = _regress(together, wanted)
        needed = []
        if NEEDED * residual < difficulty and len(cells) <= MOST_LAGS:
            floor = NEEDED * max(residual, ROUNDING * difficulty)
            needed = [name for n, name in enumerate(cells) if _regress(np.delete(together, n, 1), wanted)[0] > floor]
        if len(needed) > 1 and self.own in needed:
            needed.remove(self.own)
        for name in needed or [list(cells)[_correlations(together, wanted[:, None]).argmax()]]:
            yield Suspect(name, kind, residual / difficulty, r2)


def _changes(values: Array) -> list[Array]:
    """The change from step to step, and the change of that: a steady trend is no surprise."""
    return [np.diff(values, order, axis=1) for order in (1, 2) if values.shape[1] > order]


def _smallest_size(changes: list[Array]) -> float:
    return min((float(np.abs(change).mean()) for change in changes if change.any()), default=0.0)


def _changing(values: Array) -> Array:
    return (values != np.median(values, axis=0)).sum(axis=0) >= FEWEST_CHANGES


def _correlations(first: Array, second: Array) -> Array:
    """The absolute correlation between each column of one and of the other."""
    centred = [values - values.mean(axis=0) for values in (first, second)]
    ours, theirs = (values / np.linalg.norm(values, axis=0).clip(1e-300) for values in centred)
    return np.abs(ours.T @ theirs)


def _copies(cells: dict[str, Array], target: Array, difficulty: float) -> Iterator[Suspect]:
    """Inputs of which one cell is a monotone function of one target step, or of the horizon's mean."""
    horizon = target.shape[1]
    answers = np.column_stack([target, target.mean(axis=1)])
    difficulties = np.append(np.full(horizon, difficulty), difficulty / horizon)  # a mean of many steps changes less
    ranks, changing = stats.rankdata(answers, axis=0), _changing(answers)
    for name, values in cells.items():
        correlation = _correlations(stats.rankdata(values, axis=0), ranks) * changing
        cell, step = np.unravel_index(correlation.argmax(), correlation.shape)
        if correlation[cell, step] >= MONOTONE:
            yield Suspect(name, "copy", _off_curve(values[:, cell], answers[:, step]) / difficulties[step], None)


def _off_curve(x: Array, y: Array) -> float:
    """The mean error when every other point is read off the curve through the rest."""
    order = np.argsort(x, kind="stable")
    halves, errors = (order[0::2], order[1::2]), []
    for drawn, read in (halves, halves[::-1]):
        levels, codes = np.unique(x[drawn], return_inverse=True)
        inside = read[(levels[0] <= x[read]) & (x[read] <= levels[-1])]
        errors.append(np.interp(x[inside], levels, np.bincount(codes, y[drawn]) / np.bincount(codes)) - y[inside])
    return float(np.abs(np.concatenate(errors)).mean())


def _regress(x: Array, y: Array) -> tuple[float, float]:
    """The mean residual and R² of a linear fit, on rows that it was not fitted to."""
    x = x - x.mean(axis=0)
    x = np.column_stack([x / x.std(axis=0).clip(1e-300), np.ones(len(x))])
    weights = linalg.lstsq(x[0::2], y[0::2], cond=1e-10, lapack_driver="gelsy", check_finite=False)[0]
    residuals = y[1::2] - x[1::2] @ weights
    return float(np.abs(residuals).mean()), float(1 - np.square(residuals).mean() / max(y.var(), 1e-300))
