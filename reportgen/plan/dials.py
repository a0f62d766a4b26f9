"""Each driver as a dial: the positions that it can be set to, and how to read it in a window."""

from abc import ABC, abstractmethod
from copy import copy
from dataclasses import replace

import numpy as np

from reportgen.plan.cycles import TURN, Cycle, find_cycle
from reportgen.plan.plan import Plan
from reportgen.plan.sampling import evenly
from reportgen.results.behaviour import Positions
from reportgen.results.common import Array, Inputs
from reportgen.results.privacy import SEVERAL
from reportgen.results.stories import Reading

POINTS = 11
EXTREME = 0.001  # share of the values beyond each end, so that a wild reading does not set the range
SAMPLED_WINDOWS = 8192
FOLLOWS = 0.5  # correlation from which another member of a group moves with the leading one


class Dial(ABC):
    """`rows` are usable windows."""

    positions: Positions
    turns: int  # settings to try: one for each position, or for each place of a cycle
    stretch: int | None = None  # forecast steps for which a setting may last, if not all

    @abstractmethod
    def turn(self, inputs: Inputs, rows: Array, settings: Array) -> None:
        """Gives each of those windows its setting, in place."""

    @abstractmethod
    def read(self, row: int, others: Array) -> Reading:
        """`others` are the windows that say what is usual."""

    def by_position(self, forecasts: Array, rows: Array) -> Array:
        """From (..., settings, windows, horizon) to (..., positions, windows, horizon)."""
        return forecasts

    def coarse(self) -> "Dial":
        """With only as many positions as lines in a figure need."""
        return self


def make_dial(plan: Plan, driver: str, lead: str) -> Dial:
    """`lead` is the member that stands for a group which is neither a cycle nor a category."""
    members = plan.drivers[driver]
    if cycle := find_cycle(plan, members):
        return CycleDial(plan, driver, cycle)
    if len(members) > 1 and len({plan.columns[name][0] for name in members}) == 1:
        levels = [plan.levels_of(name) for name in members]
        if all(own is not None and len(own) <= 2 for own in levels) and driver not in plan.found_groups:
            category = CategoryDial(plan, driver)
            if category.exclusive:
                return category
    return (NumberDial if plan.levels_of(lead) is None else LevelDial)(plan, driver, lead)


def _own_steps(plan: Plan, name: str, rows: Array) -> Array:
    """(windows, steps): of the past, of the horizon, or a single one."""
    values = plan.values_of(name)[rows].reshape(len(rows), -1)
    return values[:, -plan.horizon :] if plan.is_known_ahead(name) else values


def _seen(plan: Plan, codes: Array, count: int) -> tuple[Array, Array]:
    """Of codes (windows, steps), those that may be shown, and their shares."""
    windows = np.array([(codes == code).any(axis=1).sum() for code in range(count)])
    kept = np.flatnonzero(windows >= (1 if plan.config.include_windows else SEVERAL))
    return kept, np.bincount(codes.ravel(), minlength=count)[kept] / codes.size


def _run_lengths(codes: Array, kept: Array) -> list[Array]:
    starts = np.flatnonzero(np.diff(codes, axis=1, prepend=-1))
    lengths = np.diff(starts, append=codes.size)
    return [lengths[codes.ravel()[starts] == code] for code in kept]


def _held(plan: Plan, name: str, codes: Array, kept: Array) -> int | None:
    """For how many steps a real past keeps each of those codes, if that is not all: no past is set for longer."""
    shortest = min((int(own.max()) for own in _run_lengths(codes, kept)), default=1)
    return shortest if plan.columns[name][0] == "dynamic" and shortest < codes.shape[1] else None


def _stretch(plan: Plan, name: str, codes: Array, kept: Array) -> int | None:
    """For how many forecast steps the briefest of those codes usually lasts, if that is not all."""
    shortest = min((int(np.median(own)) for own in _run_lengths(codes, kept)), default=1)
    return shortest if plan.is_known_ahead(name) and shortest < plan.horizon else None


def _steps_to_set(plan: Plan, inputs: Inputs, name: str, held: int | None) -> Array:
    """A view, as (windows, steps, features). What a future input was in the past stays."""
    stream, last = plan.columns[name][0], plan.horizon if plan.is_known_ahead(name) else held or 0
    return inputs[stream][:, None] if stream == "static" else inputs[stream][:, -last:]


class _FeatureDial(Dial):
    def __init__(self, plan: Plan, driver: str, lead: str) -> None:
        self._plan, self._lead, self._units = plan, lead, plan.config.units_of(lead)
        self._stream, self._column = plan.columns[lead]
        self._sample = evenly(len(plan.windows), SAMPLED_WINDOWS)
        self._followers = []
        for name in plan.drivers[driver]:
            if name != lead and plan.columns[name][0] == self._stream:
                ours, theirs = (plan.values_of(n)[self._sample].ravel().astype("f8") for n in (lead, name))
                (variance, together), (_, own) = np.cov(ours, theirs, bias=True)
                if together**2 > FOLLOWS**2 * variance * own:
                    self._followers.append((plan.columns[name][1], together / variance, theirs.min(), theirs.max()))

    def _set(self, inputs: Inputs, values: Array) -> None:
        """`values` broadcast to (windows, steps)."""
        steps = _steps_to_set(self._plan, inputs, self._lead, self.positions.held)
        change = values - steps[..., self._column]
        steps[..., self._column] = values
        for column, slope, lowest, highest in self._followers:
            steps[..., column] = (steps[..., column] + slope * change).clip(lowest, highest)

    def read(self, row: int, others: Array) -> Reading:
        if self._plan.config.scaled_by_window(self._lead):  # no one scale serves a curve, but a window has its own
            pasts = self._plan.held_out.real_past(np.append(row, others))
            if pasts is not None:
                return Reading(self.positions.kind, self._lead, pasts[0], float(pasts[1:].mean()))
        own, usual = (_own_steps(self._plan, self._lead, rows).astype("f8") for rows in (np.array([row]), others))
        real = self._units.real
        earlier = self._plan.values_of(self._lead)[row].ravel()[: -own.size]
        before = real(float(earlier.mean(dtype="f8"))) if earlier.size else None
        return Reading(self.positions.kind, self._lead, real(own[0]), real(float(usual.mean())), before=before)


class LevelDial(_FeatureDial):
    """A flag or a code."""

    def __init__(self, plan: Plan, driver: str, lead: str) -> None:
        super().__init__(plan, driver, lead)
        levels = np.asarray(plan.levels_of(lead), "f8")
        codes = np.searchsorted(levels, _own_steps(plan, lead, self._sample))
        kept, shares = _seen(plan, codes, len(levels))
        self._levels, self.turns, self.stretch = levels[kept], len(kept), _stretch(plan, lead, codes, kept)
        self.positions = Positions(
            driver, "levels", lead, self._units.real(self._levels), shares, held=_held(plan, lead, codes, kept)
        )

    def turn(self, inputs: Inputs, rows: Array, settings: Array) -> None:
        self._set(inputs, self._levels[settings, None])


class NumberDial(_FeatureDial):
    """A past keeps its shape, and its mean is set: a flat past is one that the model has never seen."""

    def __init__(self, plan: Plan, driver: str, lead: str) -> None:
        super().__init__(plan, driver, lead)
        values, codes = plan.values_of(lead).reshape(len(plan.windows), -1), plan.series.codes
        levels = plan.window_means(lead)[:, None] if self._stream == "dynamic" else values
        # Where it differs mostly between series, one curve for all would show their sizes.
        relative = lead not in plan.between and 2 * plan.series.deviations(values).mean() < values.std()
        self._centres, self._scales = np.zeros(len(values)), np.ones(len(values))
        if relative:
            self._centres, self._scales = plan.series.means(levels.mean(axis=1)), plan.series.deviations(levels)
        floors, ceilings = np.full((2, codes.max() + 1), [[np.inf], [-np.inf]])
        np.minimum.at(floors, codes * relative, values.min(axis=1))
        np.maximum.at(ceilings, codes * relative, values.max(axis=1))
        self._ends = floors[codes * relative], ceilings[codes * relative]
        rows = self._sample
        seen = ((levels[rows].T - self._centres[rows]) / np.where(self._scales > 0, self._scales, np.inf)[rows]).ravel()
        self._grid = _grid(seen, 0 if plan.config.include_windows else SEVERAL / len(rows))
        nearest = np.searchsorted((self._grid[1:] + self._grid[:-1]) / 2, seen)
        shares, self.turns = np.bincount(nearest, minlength=len(self._grid)) / len(seen), len(self._grid)
        shown = self._grid if relative else self._units.real(self._grid)
        self.positions = Positions(driver, "number", lead, shown, shares, relative=bool(relative))

    def turn(self, inputs: Inputs, rows: Array, settings: Array) -> None:
        floor, ceiling = (end[rows, None] for end in self._ends)
        level = (self._centres[rows] + self._scales[rows] * self._grid[settings])[:, None].clip(floor, ceiling)
        if self._stream == "dynamic":
            # It is flattened only as far as keeps every step within the values seen.
            past = inputs["dynamic"][..., self._column].astype("f8")
            shape = past - past.mean(axis=1, keepdims=True)
            room = np.where(shape > 0, ceiling, floor) - level
            fits = np.divide(room, shape, out=np.ones_like(shape), where=shape != 0)
            level = level + shape * fits.min(axis=1, keepdims=True).clip(0, 1)
        self._set(inputs, level)

    def coarse(self) -> Dial:
        narrow, ends = copy(self), list(self.positions.usual_ends())
        narrow._grid, narrow.turns = self._grid[ends], len(ends)
        narrow.positions = replace(self.positions, values=self.positions.values[ends], shares=None)
        return narrow


def _grid(seen: Array, private: float) -> Array:
    """Quantiles, for where the data lies, and then points in the widest gaps, for the tails.

    `private` is the share of the values at each end that may not be shown.
    """
    beyond = max(EXTREME, private)
    shares = np.clip([0, 0.1, 0.3, 0.5, 0.7, 0.9, 1], min(beyond, 0.5), max(1 - beyond, 0.5))
    grid = np.unique(np.quantile(seen, shares, method="nearest").astype("f8"))
    if len(grid) == 1 and not private:  # it leaves one value only rarely
        grid = np.unique([seen.min(), seen.max()]).astype("f8")
    # A whole day's mean of a daily cycle differs between windows only by rounding.
    if np.ptp(grid) <= 1e-6 * max(np.abs(grid).max(), 1e-30):
        return grid[:1]
    while len(grid) < POINTS:
        widest = int(np.diff(grid).argmax())
        grid = np.insert(grid, widest + 1, grid[widest : widest + 2].mean())
    return grid


class CategoryDial(Dial):
    """One-hot columns, however they were scaled. A last code stands for none of them."""

    def __init__(self, plan: Plan, driver: str) -> None:
        self._plan, self._members = plan, plan.drivers[driver]
        self._off, self._on = np.transpose([_off_and_on(plan.values_of(name)) for name in self._members])
        lit = self._lit(evenly(len(plan.windows), 2048))
        self.exclusive = bool(lit.sum(axis=2).max() == 1)
        codes = self._code(lit)
        self._codes, shares = _seen(plan, codes, len(self._members) + 1)
        held = _held(plan, self._members[0], codes, self._codes)
        self.turns, self.stretch = len(self._codes), _stretch(plan, self._members[0], codes, self._codes)
        self.positions = Positions(driver, "category", None, self._codes, shares, (*self._members, ""), held=held)

    def _lit(self, rows: Array) -> Array:
        return np.stack([_own_steps(self._plan, name, rows) for name in self._members], axis=2) > self._off

    def _code(self, lit: Array) -> Array:
        return np.where(lit.any(axis=2), lit.argmax(axis=2), len(self._members))

    def turn(self, inputs: Inputs, rows: Array, settings: Array) -> None:
        for code, name in enumerate(self._members):
            column = self._plan.columns[name][1]
            values = np.where(self._codes[settings] == code, self._on[code], self._off[code])
            _steps_to_set(self._plan, inputs, name, self.positions.held)[..., column] = values[:, None]

    def read(self, row: int, others: Array) -> Reading:
        return Reading("category", None, self._code(self._lit(np.array([row])))[0], None, self.positions.categories)


def _off_and_on(values: Array) -> tuple[float, float]:
    """A column that never changes is on throughout if it is positive, as it is both raw and standardised."""
    low, high = float(values.min()), float(values.max())
    return (0.0, high) if low == high > 0 else (low, high)


class CycleDial(Dial):
    """The clock is moved on as a whole, so that each window's steps still follow one another."""

    def __init__(self, plan: Plan, driver: str, cycle: Cycle) -> None:
        self._plan, self._cycle, self.turns = plan, cycle, cycle.count
        self._places, shares = _seen(plan, cycle.places, cycle.count)
        self.positions = Positions(driver, cycle.kind, None, self._values(self._places), shares)

    def _values(self, places: Array) -> Array:
        return places / self.turns if self._cycle.kind == "cycle" else places

    def turn(self, inputs: Inputs, rows: Array, settings: Array) -> None:
        circle = self._cycle.circle
        cosine, sine = (inputs[stream][..., column] for stream, column in (self._plan.columns[n] for n in circle.names))
        turned = (circle.point(cosine, sine).T * np.exp(1j * self._cycle.way * TURN * settings / self.turns)).T
        cosine[...] = circle.centres[0] + circle.radii[0] * turned.real
        sine[...] = circle.centres[1] + circle.radii[1] * turned.imag

    def by_position(self, forecasts: Array, rows: Array) -> Array:
        settings = (self._places[:, None, None] - self._cycle.places[rows]) % self.turns
        return np.take_along_axis(forecasts, settings.reshape((1,) * (forecasts.ndim - 3) + settings.shape), axis=-3)

    def read(self, row: int, others: Array) -> Reading:
        return Reading(self._cycle.kind, None, self._values(self._cycle.places[row]), None)
