"""Does an input hold the answer?

R² cannot say: yesterday's value of a random walk has 0.9999. What an input leaves unexplained is therefore held
against the target's own change from one step to the next, which no honest input can explain away.
"""

from collections.abc import Iterator
from dataclasses import replace
from typing import Literal

import numpy as np
from scipy import linalg, stats

from reportgen.plan.fingerprints import bends
from reportgen.plan.plan import Plan
from reportgen.plan.sampling import evenly
from reportgen.results.common import Array
from reportgen.results.fairness import Leaks, Suspect, SuspectKind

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


def measure_leaks(plan: Plan) -> Leaks | None:
    """None if the targets are absent, too few or too alike."""
    if (target := plan.held_out.target) is None:
        return None
    order, wanted = plan.timeline.order, int(np.clip(MOST_CELLS // plan.cells, 256, MOST_WINDOWS))
    samples = [order]
    if plan.series.several:  # series that were scaled one by one each have their own way from an input to the target
        samples.append(order[plan.series.codes[order] == plan.series.sizes.argmax()])
    samples = [rows for rows in samples if len(rows) >= FEWEST_WINDOWS]
    searches = [_Search(plan, rows, wanted) for rows in samples]
    searches += [
        _Search(plan, order, min(wanted, OTHER_SCALE_WINDOWS), scale) for scale in _scales(plan, target) if samples
    ]
    searches = [search for search in searches if search.changing.any() and search.step_change]
    if not searches:
        return None
    if searches[0].innovation <= ROUNDING * searches[0].step_change:
        return Leaks((), predictable=True)
    nearest: dict[tuple[str, SuspectKind], Suspect] = {}
    usable = (search for search in searches if search.innovation > ROUNDING * search.step_change)
    suspects = [*(suspect for search in usable for suspect in search.suspects()), *_copies_across_windows(plan)]
    for suspect in sorted(suspects, key=lambda s: s.residual or 0):
        nearest.setdefault((suspect.feature, suspect.kind), suspect)
    coarse = {name for name in plan.columns if plan.levels_of(name) is not None}
    return Leaks(tuple(replace(suspect, coarse=suspect.feature in coarse) for suspect in nearest.values()))


def _copies_across_windows(plan: Plan) -> Iterator[Suspect]:
    """A short horizon, scaled window by window, has too few steps to show a shape. Consecutive windows supply them."""
    chains, (earlier, later) = plan.timeline.chains, plan.timeline.neighbours(2)
    if not (chains and chains.by_shape and plan.held_out.own_past and plan.horizon <= SHORT_HORIZON):
        return
    if len(earlier := earlier[chains.position[later] - chains.position[earlier] == 2]) < FEWEST_WINDOWS:
        return
    places = np.argsort(plan.timeline.order)[earlier[evenly(len(earlier), MOST_WINDOWS)]]
    runs = plan.timeline.order[places[:, None] + np.arange(3)]  # of three windows, a step apart
    known = bends(plan.held_out.trajectory(runs[:, -1]))
    shapes = {
        name: bends(plan.values_of(name)[runs, -plan.horizon].astype("f8"))
        for name in plan.columns
        if plan.is_known_ahead(name)
    }
    if shape_change := _smallest_size(_changes(known)):
        yield from _copies(shapes, known[:, [-plan.horizon]], shape_change)


def _scales(plan: Plan, target: Array) -> list[Scale]:
    """A sum of counts is no sum of their logarithms, and a product is one only in logarithms."""
    scales: list[Scale] = []
    if plan.config.target.logged or plan.config.target.by_window:
        scales.append("real")
    elif np.abs(target).max() < LARGEST_LOGARITHM:
        scales.append("exp")
    return scales + ["log"] * bool(plan.actual is not None and plan.actual.min() > 0)


def _rescaled(plan: Plan, values: Array, rows: Array, scale: Scale) -> Array:
    """Of the target's values on the model's scale."""
    if scale in ("real", "log"):
        values = plan.scale.real(values, rows)
    if scale == "exp":
        return np.exp(values.clip(-LARGEST_LOGARITHM, LARGEST_LOGARITHM))
    return np.log(values.clip(1e-30)) if scale == "log" else values


class _Search:
    def __init__(self, plan: Plan, in_order: Array, wanted: int, scale: Scale = "model") -> None:
        rows, track = in_order[evenly(len(in_order), wanted)], plan.held_out
        self.horizon, self.own, self.scale = plan.horizon, plan.rhythm.past, scale
        self.trajectory = _rescaled(plan, track.trajectory(rows), rows, scale)
        self.target = self.trajectory[:, -self.horizon :]
        self.changing = _changing(self.target)
        self.cells = {name: plan.values_of(name)[rows].reshape(len(rows), -1).astype("f8") for name in plan.columns}
        for name, cells in self.cells.items() if scale == "log" else ():
            real = plan.config.units_of(name).real(cells)
            self.cells[name] = np.log(real) if real.min() > 0 else cells
        if self.own and (past := track.scaled_past(rows)) is not None:
            self.cells[self.own] = _rescaled(plan, past, rows, scale)
        self.known_ahead = set(filter(plan.is_known_ahead, plan.columns))
        self.coefficients = len(rows) // 2 // ROWS_PER_COEFFICIENT
        self.lags = int(np.clip(min(self.coefficients // 2, 4096 // len(self.cells)), 1, MOST_LAGS))

        changes = _changes(self.trajectory)
        time = plan.timeline.time
        if plan.timeline.chains or plan.series.several or (time is not None and len(np.unique(time)) == len(time)):
            firsts = _rescaled(plan, track.trajectory(in_order)[:, -self.horizon], in_order, scale)
            across = np.diff(firsts)[np.diff(plan.timeline.series[in_order]) == 0]
            changes += [across, np.diff(across)]
        # Unrelated windows may differ mostly in size, which an honest input gives. Only an exact match then counts.
        deviation = float(np.abs(self.target - np.median(self.target)).mean())
        self.step_change = self.innovation = _smallest_size(changes) or NO_STEPS * deviation

        # A smooth or repeating target is nearly given by its own past. How nearly shows one step earlier.
        own = self.cells[self.own] if self.own else np.empty((0, 0))
        for last in range(max(own.shape[1] - 2, 2), own.shape[1]):
            # Scaling a window by its own mean fixes any one value given all the rest, so the oldest is left out.
            if np.ptp(own[:, last]):
                self.innovation = min(self.innovation, _regress(own[:, 1:last][:, -self.lags :], own[:, last])[0])

    def suspects(self) -> Iterator[Suspect]:
        ahead = {n: c[:, -self.horizon :] for n, c in self.cells.items() if n in self.known_ahead}
        if self.scale in ("model", "real"):
            yield from _copies(self.cells, self.target, self.innovation)
        if (
            self.scale == "model"
            and self.horizon > SHORT_HORIZON
            and (shape_change := _smallest_size(_changes(bends(self.target))))
        ):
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

    def _blamed(self, cells: dict[str, Array], wanted: Array, yardstick: float, kind: SuspectKind) -> Iterator[Suspect]:
        """The inputs without which their sum would not give the answer or, if each has a double, the closest one."""
        together = np.hstack(list(cells.values()))
        residual, r2 = _regress(together, wanted)
        needed = []
        if NEEDED * residual < yardstick and len(cells) <= MOST_LAGS:
            floor = NEEDED * max(residual, ROUNDING * yardstick)
            needed = [name for n, name in enumerate(cells) if _regress(np.delete(together, n, 1), wanted)[0] > floor]
        if len(needed) > 1 and self.own in needed:
            needed.remove(self.own)
        for name in needed or [list(cells)[_correlations(together, wanted[:, None]).argmax()]]:
            yield Suspect(name, kind, residual / yardstick, r2)


def _changes(values: Array) -> list[Array]:
    """From step to step, and of that change: a steady trend is no surprise."""
    return [np.diff(values, order, axis=1) for order in (1, 2) if values.shape[1] > order]


def _smallest_size(changes: list[Array]) -> float:
    return min((float(np.abs(change).mean()) for change in changes if change.any()), default=0.0)


def _changing(values: Array) -> Array:
    return (values != np.median(values, axis=0)).sum(axis=0) >= FEWEST_CHANGES


def _correlations(first: Array, second: Array) -> Array:
    """Their sizes, between each column of one and of the other."""
    centred = [values - values.mean(axis=0) for values in (first, second)]
    ours, theirs = (values / np.linalg.norm(values, axis=0).clip(1e-300) for values in centred)
    return np.abs(ours.T @ theirs)


def _copies(cells: dict[str, Array], target: Array, yardstick: float) -> Iterator[Suspect]:
    """Inputs of which one cell is a monotone function of one target step, or of the horizon's mean."""
    horizon = target.shape[1]
    answers = np.column_stack([target, target.mean(axis=1)])
    yardsticks = np.append(np.full(horizon, yardstick), yardstick / horizon)  # a mean of many steps changes less
    ranks, changing = stats.rankdata(answers, axis=0), _changing(answers)
    for name, values in cells.items():
        likeness = _correlations(stats.rankdata(values, axis=0), ranks) * changing
        cell, step = np.unravel_index(likeness.argmax(), likeness.shape)
        if likeness[cell, step] >= MONOTONE:
            yield Suspect(name, "copy", _off_curve(values[:, cell], answers[:, step]) / yardsticks[step], None)


def _off_curve(x: Array, y: Array) -> float:
    """The mean miss when every other point is read off the curve through the rest."""
    order = np.argsort(x, kind="stable")
    halves, misses = (order[0::2], order[1::2]), []
    for drawn, read in (halves, halves[::-1]):
        levels, codes = np.unique(x[drawn], return_inverse=True)
        inside = read[(levels[0] <= x[read]) & (x[read] <= levels[-1])]
        misses.append(np.interp(x[inside], levels, np.bincount(codes, y[drawn]) / np.bincount(codes)) - y[inside])
    return float(np.abs(np.concatenate(misses)).mean())


def _regress(x: Array, y: Array) -> tuple[float, float]:
    """The mean residual and R² of a linear fit, on rows that it was not fitted to."""
    x = x - x.mean(axis=0)
    x = np.column_stack([x / x.std(axis=0).clip(1e-300), np.ones(len(x))])
    weights = linalg.lstsq(x[0::2], y[0::2], cond=1e-10, lapack_driver="gelsy", check_finite=False)[0]
    residuals = y[1::2] - x[1::2] @ weights
    return float(np.abs(residuals).mean()), float(1 - np.square(residuals).mean() / max(y.var(), 1e-300))
