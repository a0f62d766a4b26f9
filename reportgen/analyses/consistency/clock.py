"""Inputs that follow the calendar in training, and follow it otherwise in the test."""

from collections.abc import Iterator

import numpy as np

from reportgen.analyses.analysis import Absent
from reportgen.analyses.consistency import Fault
from reportgen.analyses.consistency.steps import shared_rows
from reportgen.backtest.backtest import Backtest
from reportgen.backtest.covariates import Covariates
from reportgen.data.frequency import DAY, HOUR, MONTH, WEEK, YEAR, day_of_year, local_times, month_of
from reportgen.records import Array, Stream, record
from reportgen.stats.sampling import evenly
from reportgen.stats.summaries import gap_mean

SAMPLED, MOST_STEPS = 6000, 24  # values of each input; steps of each window
SAME = 0.05  # of an input's standard deviation
EXACT, NEARLY = 0.005, 0.06  # shares of training that may be off the clock; holidays are, for a working-day flag
EXPLAINED = 4  # times fewer misses with the calendar than without
FEWEST_VALUES, FEWEST_TURNS, FEWEST_MONTHS = 10, 6, 3
PEERS = (np.arange(5) + 0.5) / 5  # the median of five values stands for all those of their place in a cycle
WINTER, SUMMER, BETWEEN = range(3)


@record
class Readings:
    """A sample of the steps of a stream."""

    times: Array  # local dates
    values: Array  # (readings, features), in training's standard deviations

    def __getitem__(self, kept: Array | tuple[slice, Array]) -> Readings:
        return Readings(self.times[kept[0] if isinstance(kept, tuple) else kept], self.values[kept])


@record
class Clock:
    """One of the calendar's cycles. Lengths are in seconds."""

    period: int
    step: float
    origin: np.datetime64

    def turns_and_places(self, times: Array) -> tuple[Array, Array]:
        if self.period == YEAR and self.step < 28 * DAY:
            return times.astype("M8[Y]").astype(int), day_of_year(times)
        # Months differ in length, and midnight in UTC moves with summer time, so long steps are rounded.
        unit = MONTH if self.period == YEAR else DAY if self.step >= DAY else 1
        return np.divmod(np.round((times - self.origin).astype("f8") / unit).astype(int), self.period // unit)

    def seasons(self, times: Array) -> Array:
        """Clocks change between the two, in either hemisphere."""
        if self.period == YEAR or self.step >= DAY:
            return np.full(len(times), WINTER)
        day = day_of_year(times)
        return np.select([(day < 65) | (day > 312), (day > 98) & (day < 244)], [WINTER, SUMMER], BETWEEN)

    def misses(self, known: Readings, asked: Readings, *, blind: bool = False) -> Array:
        """1 where a value is not the known one for its time, 0 where it is, NaN if unknown. `blind` ignores places."""

        def places(times: Array) -> Array:
            return np.zeros(len(times), int) if blind else self.turns_and_places(times)[1]

        theirs, seasons = self.seasons(known.times), self.seasons(asked.times)[:, None]
        tables = [_usual(places(own.times), own.values) for own in (known[theirs == WINTER], known[theirs == SUMMER])]

        def distances(seconds: int) -> list[Array]:
            wanted = places(asked.times + np.timedelta64(seconds, "s"))
            return [np.abs(_look_up(*table, wanted) - asked.values) for table in tables]

        winter, summer = distances(0)
        found = np.where(seasons == WINTER, winter, np.where(seasons == SUMMER, summer, np.minimum(winter, summer)))
        if self.period < YEAR and self.step < DAY and np.isnan(found).any():
            # In a season that is not known, summer time may have moved the input by an hour either way.
            moved = [np.fmin(winter, summer), *(np.fmin(*distances(seconds)) for seconds in (-HOUR, HOUR))]
            found = np.where(np.isnan(found), np.min(moved, axis=0), found)
        return np.where(np.isnan(found), np.nan, found > SAME)

    def own_misses(self, readings: Readings, *, blind: bool = False) -> Array:
        """Of every other turn of the cycle, against the rest."""
        odd = self.turns_and_places(readings.times)[0] % 2 == 1
        return self.misses(readings[~odd], readings[odd], blind=blind)


def _usual(places: Array, values: Array) -> tuple[Array, Array]:
    order = np.argsort(places, kind="stable")
    distinct, firsts, counts = np.unique(places[order], return_index=True, return_counts=True)
    peers = values[order[firsts + (PEERS[:, None] * counts).astype(int)]]
    return distinct, np.sort(peers, axis=0)[len(PEERS) // 2]


def _look_up(places: Array, usual: Array, wanted: Array) -> Array:
    found = np.searchsorted(places, wanted)
    found[np.append(places, -1)[found] != wanted] = len(places)
    return np.vstack([usual, np.full((1, usual.shape[1]), np.nan, usual.dtype)])[found]


def off_the_clock(backtest: Backtest) -> list[Fault] | Absent:
    covariates, training = backtest.covariates, backtest.training
    if covariates is None:
        return Absent("no-inputs")
    if training is None:
        return Absent("no-train")
    if not (backtest.timeline.dated and training.timeline.dated):
        return Absent("no-dates")
    if not len(rows := shared_rows(backtest, training)):  # other series may lie in other time zones
        return Absent("no-shared-series")
    shares, trained_rows = dict[str, float](), shared_rows(training, backtest)
    for stream in ("future", "dynamic"):
        if names := covariates.windows.names[stream]:
            trained, tested = _read(training, trained_rows, stream), _read(backtest, rows, stream)
            shares |= {names[column]: share for column, share in _shares_off(trained, tested, backtest.step_seconds)}
    shares.pop(covariates.lag_feature or "", None)
    worst = {driver: max(shares.get(name, 0) for name in members) for driver, members in covariates.drivers.items()}
    return [Fault(driver, share, round(share * len(rows))) for driver, share in worst.items() if share]


def _read(split: Backtest, rows: Array, stream: Stream) -> Readings:
    """The stream's last steps. Their times may all be off by the same amount, which changes no comparison."""
    assert isinstance(split.covariates, Covariates)
    assert split.timeline.starts is not None
    values = split.covariates.windows.inputs[stream]
    ahead = min(values.shape[1], split.horizon) if stream == "future" else 0
    if split.frequency:
        steps = np.arange(ahead - values.shape[1], ahead)[-MOST_STEPS:]
    else:  # only the steps beside the cutoff can be dated
        steps = np.array([0 if ahead else -1])
    rows = rows[evenly(len(rows), SAMPLED // len(steps))]
    seconds = steps * (split.frequency.seconds if split.frequency else 0)
    times = local_times((split.timeline.starts[rows, None] + seconds.astype("m8[s]")).ravel(), split.zone)
    return Readings(times, values[rows[:, None], steps - ahead].reshape(len(times), -1))


def _shares_off(trained: Readings, tested: Readings, step: float) -> Iterator[tuple[int, float]]:
    """Each column that is off the shortest cycle that it followed in training, and at what share of the times."""
    deviations = np.sqrt(gap_mean(np.square(trained.values - gap_mean(trained.values, axis=0)), axis=0))
    # A flag that is never on has a search of its own, which allows for the season.
    unused = np.fmax.reduce(tested.values) == np.fmin.reduce(trained.values)
    columns = np.flatnonzero((deviations > 0) & ~unused)
    scales = np.where(deviations > 0, deviations, 1).astype("f4")
    trained, tested = (Readings(own.times, own.values / scales) for own in (trained, tested))
    for clock in (Clock(period, step, trained.times[0]) for period in (DAY, WEEK, YEAR) if period > step):
        misses = clock.own_misses(trained[:, columns])
        usual = gap_mean(misses, axis=0)
        follows = (usual <= NEARLY) & (np.isfinite(misses).sum(axis=0) >= FEWEST_VALUES)
        if follows.any():
            blind = clock.own_misses(trained[:, columns[follows]], blind=True)
            blind[np.isnan(misses[:, follows])] = np.nan
            follows[follows] = gap_mean(blind, axis=0) > EXPLAINED * usual[follows] + EXACT
        if follows.any():
            found = columns[follows]
            shares = _departures(clock, trained[:, found], tested[:, found], usual[follows])
            yield from ((int(column), float(share)) for column, share in zip(found, shares, strict=True) if share)
        columns = columns[~follows]


def _departures(clock: Clock, trained: Readings, tested: Readings, usual: Array) -> Array:
    """Zero unless the test keeps to a clock of its own: a plan that was changed here and there is no fault."""
    misses = clock.misses(trained, tested)
    # Values that training never had are drift, such as a tariff that was raised.
    lowest, highest = np.fmin.reduce(trained.values) - SAME, np.fmax.reduce(trained.values) + SAME
    misses[(misses == 1) & ((tested.values < lowest) | (tested.values > highest))] = 0
    shares = np.nan_to_num(gap_mean(misses, axis=0))
    if not shares.any():
        return shares
    clear = shares > EXPLAINED * np.maximum(np.nan_to_num(gap_mean(clock.own_misses(tested), axis=0)), usual)
    if clock.period == YEAR:  # Easter and leap days move a month or two
        return shares * clear * [len(np.unique(month_of(tested.times[own == 1]))) >= FEWEST_MONTHS for own in misses.T]
    # Over a few weeks, holidays can fall on the same weekday.
    long = len(np.unique(clock.turns_and_places(tested.times)[0])) >= FEWEST_TURNS
    return shares * (clear & ((usual <= EXACT) | long))
