"""For each kind of driver: its grid, how to set it to a point of that, and how to read it in a window."""

from abc import ABC, abstractmethod
from copy import copy
from dataclasses import replace

import numpy as np

from reportgen.analyses.audit import Audit
from reportgen.analyses.importance.compute import screening
from reportgen.analyses.partial_dependence import Grid
from reportgen.analyses.shapley import DriverValue
from reportgen.backtest.covariates import Covariates
from reportgen.backtest.cycles import TURN, Cycle, find_cycle
from reportgen.config import SEVERAL
from reportgen.records import Array, Inputs
from reportgen.stats.sampling import evenly
from reportgen.stats.summaries import pooled_quantiles

POINTS = 11
MOST_CODES = 32  # that a curve has a point for
EXTREME = 0.001  # share of the values beyond each end, so that a wild reading does not set the range
SAMPLED_WINDOWS = 8192
FOLLOWS = 0.5  # correlation from which another member of a group moves with the leading one
SAME_SCALE = 1.25  # times: two parts of a variable whose deviations are closer are in the same units


class Setter(ABC):
    grid: Grid
    settings: int  # to try: one for each point of the grid, or for each place of a cycle
    duration: int | None = None  # forecast steps for which a setting may last, if not all

    @abstractmethod
    def set(self, inputs: Inputs, rows: Array, settings: Array) -> None:
        """Give each of those windows its setting, in place."""

    @abstractmethod
    def read(self, row: int, others: Array) -> DriverValue:
        """The driver's value in one window. `others` are the windows that say what is usual."""

    def by_point(self, forecasts: Array, rows: Array) -> Array:
        """From (..., settings, windows, horizon) to (..., points, windows, horizon)."""
        return forecasts

    def coarse(self) -> Setter:
        """The same, with only as many points as lines in a figure need."""
        return self


def make_setter(audit: Audit, driver: str) -> Setter:
    """A group that is neither a cycle nor a category is set through its strongest member."""
    covariates = audit.covariates
    members = covariates.drivers[driver]
    if cycle := find_cycle(covariates, members, audit.backtest.times):
        return CycleSetter(covariates, driver, cycle)
    if _may_be_one_hot(covariates, driver) and (category := CategorySetter(covariates, driver)).exclusive:
        return category
    feature = max(members, key=screening(audit).size)
    setter = (NumberSetter if covariates.levels(feature) is None else LevelSetter)(covariates, driver, feature)
    return setter if covariates.variables.keys().isdisjoint(members) else VariableSetter(covariates, setter, feature)


def _may_be_one_hot(covariates: Covariates, driver: str) -> bool:
    members = covariates.config.groups.get(driver, ())
    if len(members) < 2 or len(set(map(covariates.stream, members))) > 1:
        return False
    return all(levels is not None and len(levels) <= 2 for levels in map(covariates.levels, members))


def _shown(covariates: Covariates, codes: Array, count: int) -> tuple[Array, Array]:
    """Of codes (windows, steps), those that enough windows hold, and their shares."""
    in_order = np.sort(codes, axis=1)
    windows = np.bincount(in_order[np.diff(in_order, axis=1, prepend=-1) > 0], minlength=count)
    kept = np.flatnonzero(windows >= covariates.config.fewest_windows)
    return kept, np.bincount(codes.ravel(), minlength=count)[kept] / codes.size


def _run_lengths(codes: Array, kept: Array) -> list[Array]:
    starts = np.flatnonzero(np.diff(codes, axis=1, prepend=-1))
    lengths = np.diff(starts, append=codes.size)
    return [lengths[codes.ravel()[starts] == code] for code in kept]


def _held(covariates: Covariates, name: str, codes: Array, kept: Array) -> int | None:
    """For how many steps a real past keeps each of those codes, if that is not all: no past is set for longer."""
    shortest = min((int(own.max()) for own in _run_lengths(codes, kept)), default=1)
    return shortest if covariates.stream(name) == "dynamic" and shortest < codes.shape[1] else None


def _duration(covariates: Covariates, name: str, codes: Array, kept: Array) -> int | None:
    """For how many forecast steps the briefest of those codes usually lasts, if that is not all."""
    shortest = min((int(np.median(own)) for own in _run_lengths(codes, kept)), default=1)
    return shortest if covariates.is_known_ahead(name) and shortest < covariates.horizon else None


def _steps_to_set(covariates: Covariates, inputs: Inputs, name: str, held: int | None) -> Array:
    """A view, as (windows, steps, features). What a future input was in the past stays."""
    values = inputs[covariates.stream(name)]
    if covariates.stream(name) == "static":
        return values[:, None]
    last = covariates.horizon if covariates.is_known_ahead(name) else held
    return values[:, -last:] if last else values


class _FeatureSetter(Setter):
    def __init__(self, covariates: Covariates, driver: str, feature: str) -> None:
        self._covariates, self._feature = covariates, feature
        self._units = covariates.config.units_of(feature)
        self._stream, self._column = covariates.columns[feature]
        self._sample = evenly(len(covariates.windows), SAMPLED_WINDOWS)
        self._followers = []
        for name in covariates.drivers[driver]:
            if name != feature and covariates.stream(name) == self._stream:
                ours, theirs = (covariates.values(own)[self._sample].ravel().astype("f8") for own in (feature, name))
                (our_variance, covariance), (_, their_variance) = np.cov(ours, theirs, bias=True)
                if covariance**2 > FOLLOWS**2 * our_variance * their_variance:
                    slope = covariance / our_variance
                    self._followers.append((covariates.columns[name][1], slope, theirs.min(), theirs.max()))

    def _assign(self, inputs: Inputs, values: Array) -> None:
        """`values` broadcast to (windows, steps)."""
        steps = _steps_to_set(self._covariates, inputs, self._feature, self.grid.held)
        change = values - steps[..., self._column]
        steps[..., self._column] = values
        for column, slope, lowest, highest in self._followers:
            steps[..., column] = (steps[..., column] + slope * change).clip(lowest, highest)

    def read(self, row: int, others: Array) -> DriverValue:
        covariates, feature, real = self._covariates, self._feature, self._units.real
        if covariates.config.scaled_by_window(feature):  # no one scale serves a curve, but a window has its own
            pasts = covariates.history(np.append(row, others))
            return DriverValue(self.grid.kind, feature, pasts[0], float(pasts[1:].mean()))
        own, usual = covariates.own_steps(feature)[row].astype("f8"), covariates.own_steps(feature)[others]
        earlier = covariates.values(feature)[row, : -own.size]
        before = real(float(earlier.mean(dtype="f8"))) if earlier.size else None
        return DriverValue(self.grid.kind, feature, real(own), real(float(usual.mean(dtype="f8"))), before=before)


class LevelSetter(_FeatureSetter):
    """Sets a flag or a code."""

    def __init__(self, covariates: Covariates, driver: str, feature: str) -> None:
        super().__init__(covariates, driver, feature)
        levels = np.asarray(covariates.levels(feature), "f8")
        codes = np.searchsorted(levels, covariates.own_steps(feature)[self._sample])
        kept, shares = _shown(covariates, codes, len(levels))
        commonest = np.sort(np.argsort(-shares, kind="stable")[:MOST_CODES])
        kept, shares = kept[commonest], shares[commonest]
        self._levels, self.settings = levels[kept], len(kept)
        self.duration, held = _duration(covariates, feature, codes, kept), _held(covariates, feature, codes, kept)
        self.grid = Grid(driver, "levels", feature, self._units.real(self._levels), shares, held=held)
        if names := covariates.category_names(feature):
            shown = tuple(names[code] for code in kept)
            self.grid = replace(self.grid, kind="category", values=np.arange(len(kept)), categories=shown)

    def set(self, inputs: Inputs, rows: Array, settings: Array) -> None:
        self._assign(inputs, self._levels[settings, None])

    def read(self, row: int, others: Array) -> DriverValue:
        covariates, feature = self._covariates, self._feature
        if self.grid.kind != "category":
            return super().read(row, others)
        held = covariates.own_steps(feature)[row]
        names = tuple(covariates.config.category(feature, value) or "" for value in np.unique(held))
        return DriverValue("category", feature, np.unique(held, return_inverse=True)[1], None, names)


class NumberSetter(_FeatureSetter):
    """Sets a measurement. A past keeps its shape while its mean is set: a flat one the model has never seen."""

    def __init__(self, covariates: Covariates, driver: str, feature: str) -> None:
        super().__init__(covariates, driver, feature)
        values, series, rows = covariates.values(feature), covariates.series, self._sample
        levels = covariates.window_means(feature)[:, None] if self._stream == "dynamic" else values
        # Where it differs mostly between series, one curve for all would show their sizes.
        relative = feature not in covariates.between and bool(2 * series.deviations(values).mean() < values.std())
        self._centres, self._scales, groups = np.zeros(len(values)), np.ones(len(values)), np.zeros(len(values), int)
        if relative:
            self._centres, self._scales, groups = series.means(levels), series.deviations(levels), series.codes
        floors, ceilings = np.full(groups.max() + 1, np.inf), np.full(groups.max() + 1, -np.inf)
        np.minimum.at(floors, groups, values.min(axis=1))
        np.maximum.at(ceilings, groups, values.max(axis=1))
        self._floors, self._ceilings = floors[groups], ceilings[groups]

        seen = ((levels[rows].T - self._centres[rows]) / np.where(self._scales > 0, self._scales, np.inf)[rows]).ravel()
        missing = covariates.missing(feature)[rows]
        known = ~(missing.all(axis=1) if self._stream == "dynamic" else missing.T.ravel())
        seen = seen[known] if known.any() else seen  # stand-ins would crowd the middle
        self._points = _points(seen, (covariates.config.fewest_windows - 1) * levels.shape[1], values.dtype)
        if feature in covariates.discrete and self._stream != "dynamic" and not relative:
            self._points = _common_values(covariates, feature, rows, self._points)
        self.settings = len(self._points)
        nearest = np.searchsorted((self._points[1:] + self._points[:-1]) / 2, seen)
        shares = np.bincount(nearest, minlength=self.settings) / len(seen)
        shown = self._points if relative else self._units.real(self._points)
        self.grid = Grid(driver, "number", feature, shown, shares, relative=relative)

    def set(self, inputs: Inputs, rows: Array, settings: Array) -> None:
        floor, ceiling = self._floors[rows, None], self._ceilings[rows, None]
        level = (self._centres[rows] + self._scales[rows] * self._points[settings])[:, None].clip(floor, ceiling)
        if self._stream == "dynamic":
            # It is flattened only as far as keeps every step within the values seen.
            past = inputs["dynamic"][..., self._column].astype("f8")
            shape = past - past.mean(axis=1, keepdims=True)
            room = np.where(shape > 0, ceiling, floor) - level
            fits = np.divide(room, shape, out=np.ones_like(shape), where=shape != 0)
            level = level + shape * fits.min(axis=1, keepdims=True).clip(0, 1)
        self._assign(inputs, level)

    def coarse(self) -> Setter:
        narrow, ends = copy(self), list(self.grid.usual_ends())
        narrow._points, narrow.settings = self._points[ends], len(ends)
        narrow.grid = replace(self.grid, values=self.grid.values[ends], shares=None)
        return narrow


def _common_values(covariates: Covariates, feature: str, rows: Array, points: Array) -> Array:
    """The values of a discrete input: all if they are few, and otherwise those nearest to the points."""
    occurring = covariates.discrete[feature].astype("f8")
    common = occurring[
        _shown(covariates, np.searchsorted(occurring, covariates.values(feature)[rows]), len(occurring))[0]
    ]
    if len(common) <= MOST_CODES:
        return common if len(common) > 1 else points
    return np.unique(common[np.abs(common - points[:, None]).argmin(axis=1)])


def _points(seen: Array, private: int, precision: np.dtype) -> Array:
    """Quantiles, for where the data lies, and then points in the widest gaps, for the tails.

    Each quantile is a mean of several values, or a raw one would be stored. So many at each end are `private`.
    """
    among, private = max(SEVERAL, private + 1), min(private, (len(seen) - 1) // 3)
    seen = np.sort(seen)[private : len(seen) - private]
    points = np.unique(pooled_quantiles(seen, (EXTREME, 0.1, 0.3, 0.5, 0.7, 0.9, 1 - EXTREME), among))
    if len(points) == 1:  # it leaves one value only rarely
        points = np.unique(pooled_quantiles(seen, (0, 1), among))
    # A whole day's mean of a daily cycle differs between windows only by rounding.
    if np.ptp(points) <= max(8 * np.finfo(precision).eps, 1e-13) * max(np.abs(points).max(), 1e-30):
        return points[:1]
    while len(points) < POINTS:
        widest = int(np.diff(points).argmax())
        points = np.insert(points, widest + 1, points[widest : widest + 2].mean())
    return points


class VariableSetter(Setter):
    """Sets a variable in one stream, and takes its parts in the others along, so that past and future still join."""

    def __init__(self, covariates: Covariates, leader: Setter, feature: str) -> None:
        self._covariates, self._leader = covariates, leader
        self.grid, self.settings, self.duration = leader.grid, leader.settings, leader.duration
        self._links = []
        for parts in filter(None, map(covariates.variables.get, covariates.drivers[leader.grid.driver])):
            source = next(part for part in parts if covariates.stream(part) == covariates.stream(feature))
            self._links += [_Link(covariates, source, part) for part in parts if part != source]

    def set(self, inputs: Inputs, rows: Array, settings: Array) -> None:
        before = [link.source(inputs).copy() for link in self._links]
        self._leader.set(inputs, rows, settings)
        for link, source in zip(self._links, before, strict=True):
            link.follow(inputs, source, lasting=not self.duration)

    def read(self, row: int, others: Array) -> DriverValue:
        return self._leader.read(row, others)

    def coarse(self) -> Setter:
        narrow = copy(self)
        narrow._leader = self._leader.coarse()
        narrow.grid, narrow.settings = narrow._leader.grid, narrow._leader.settings
        return narrow


class _Link:
    """How one part of a variable follows another."""

    def __init__(self, covariates: Covariates, source: str, part: str) -> None:
        self._covariates, self._source, self._part = covariates, source, part
        rows = evenly(len(covariates.windows), SAMPLED_WINDOWS)
        theirs, ours = (covariates.own_steps(name)[rows].astype("f8") for name in (source, part))
        # Where a future input covers the past, these are the same moments, so the ratio is exact.
        deviations = [covariates.values(name)[rows, : covariates.windows.lookback].std() for name in (source, part)]
        ratio = deviations[1] / (deviations[0] or np.inf)
        self._scale = 1.0 if 1 / SAME_SCALE < ratio < SAME_SCALE else ratio  # each stream may be scaled on its own
        self._range = covariates.values(part).min(), covariates.values(part).max()
        self._levels = covariates.levels(source), covariates.levels(part)
        # Where the two meet: a past's last step, and any other's first.
        ends = [
            own[:, -1 if covariates.stream(name) == "dynamic" else 0] for name, own in ((source, theirs), (part, ours))
        ]
        (first, covariance), (_, second) = np.cov(ends, bias=True)
        self._carries_on = covariance > FOLLOWS * np.sqrt(first * second)
        self._held = None
        if (levels := self._levels[1]) is not None:
            codes = np.searchsorted(levels, ours)
            self._held = _held(covariates, part, codes, np.unique(codes))

    def source(self, inputs: Inputs) -> Array:
        return self._steps(inputs, self._source)

    def follow(self, inputs: Inputs, before: Array, *, lasting: bool) -> None:
        """`before` is the source before it was set."""
        source, part, (theirs, ours) = self.source(inputs), self._steps(inputs, self._part), self._levels
        unchanged = part.copy()
        if theirs is None or ours is None:
            ahead = self._covariates.horizon if self._covariates.is_known_ahead(self._source) else 0
            shift = (source - before)[:, -ahead:].mean(axis=1, keepdims=True)
            part[...] = (part + self._scale * shift).clip(*self._range)
        elif lasting and self._carries_on and len(theirs) == len(ours):  # a season carries on, and a holiday does not
            level = ours[np.abs(source[:, -1:] - theirs).argmin(axis=1), None]
            _steps_to_set(self._covariates, inputs, self._part, self._held)[
                ..., self._covariates.columns[self._part][1]
            ] = level
        # A future input that covers the past too must tell the same past.
        lookback, horizon = self._covariates.windows.lookback, self._covariates.horizon
        if (source.shape[1], part.shape[1]) == (lookback + horizon, lookback) and self._scale:
            source[:, :lookback] = before[:, :lookback] + (part - unchanged) / self._scale
        elif (part.shape[1], source.shape[1]) == (lookback + horizon, lookback):
            part[:, :lookback] = unchanged[:, :lookback] + (source - before) * self._scale

    def _steps(self, inputs: Inputs, name: str) -> Array:
        """A view, as (windows, steps)."""
        stream, column = self._covariates.columns[name]
        return inputs[stream][:, column, None] if stream == "static" else inputs[stream][..., column]


class CategorySetter(Setter):
    """Sets one-hot columns, however they were scaled. A last code stands for none of them."""

    def __init__(self, covariates: Covariates, driver: str) -> None:
        self._covariates, self._members = covariates, covariates.drivers[driver]
        self._off, self._on = np.transpose([self._ends(name) for name in self._members])
        lit = self._lit(evenly(len(covariates.windows), 2048))
        self.exclusive = bool(lit.sum(axis=2).max() == 1)
        codes, first = self._code(lit), self._members[0]
        self._codes, shares = _shown(covariates, codes, len(self._members) + 1)
        self.settings, self.duration = len(self._codes), _duration(covariates, first, codes, self._codes)
        held = _held(covariates, first, codes, self._codes)
        self.grid = Grid(driver, "category", None, self._codes, shares, (*self._members, ""), held=held)

    def _ends(self, name: str) -> tuple[float, float]:
        """A column that never changes is on throughout if it is positive, as it is both raw and standardised."""
        levels = np.asarray(self._covariates.levels(name))
        return (0.0, float(levels[0])) if len(levels) == 1 and levels[0] > 0 else (float(levels[0]), float(levels[-1]))

    def _lit(self, rows: Array) -> Array:
        return np.stack([self._covariates.own_steps(name)[rows] for name in self._members], axis=2) > self._off

    def _code(self, lit: Array) -> Array:
        return np.where(lit.any(axis=2), lit.argmax(axis=2), len(self._members))

    def set(self, inputs: Inputs, rows: Array, settings: Array) -> None:
        for code, name in enumerate(self._members):
            column = self._covariates.columns[name][1]
            values = np.where(self._codes[settings] == code, self._on[code], self._off[code])
            _steps_to_set(self._covariates, inputs, name, self.grid.held)[..., column] = values[:, None]

    def read(self, row: int, others: Array) -> DriverValue:
        return DriverValue("category", None, self._code(self._lit(np.array([row])))[0], None, self.grid.categories)


class CycleSetter(Setter):
    """Sets a sine and cosine. All of a window's steps are rotated together, so that they still follow one another."""

    def __init__(self, covariates: Covariates, driver: str, cycle: Cycle) -> None:
        self._columns = [covariates.columns[name] for name in cycle.circle.names]
        self._cycle, self.settings = cycle, cycle.count
        self._places, shares = _shown(covariates, cycle.places, cycle.count)
        self.grid = Grid(driver, cycle.kind, None, self._values(self._places), shares)

    def _values(self, places: Array) -> Array:
        return places / self.settings if self._cycle.kind == "cycle" else places

    def set(self, inputs: Inputs, rows: Array, settings: Array) -> None:
        circle = self._cycle.circle
        cosine, sine = (inputs[stream][..., column] for stream, column in self._columns)
        rotated = (circle.point(cosine, sine).T * np.exp(1j * self._cycle.way * TURN * settings / self.settings)).T
        cosine[...] = circle.centres[0] + circle.radii[0] * rotated.real
        sine[...] = circle.centres[1] + circle.radii[1] * rotated.imag

    def by_point(self, forecasts: Array, rows: Array) -> Array:
        settings = (self._places[:, None, None] - self._cycle.places[rows]) % self.settings
        return np.take_along_axis(forecasts, settings.reshape((1,) * (forecasts.ndim - 3) + settings.shape), axis=-3)

    def read(self, row: int, others: Array) -> DriverValue:
        return DriverValue(self._cycle.kind, None, self._values(self._cycle.places[row]), None)
