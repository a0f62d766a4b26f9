"""Are the audited inputs like those of training, once the calendar is allowed for? And what does the test lack?"""

from collections.abc import Iterator

import numpy as np

from reportgen.plan.plan import Plan
from reportgen.plan.sampling import evenly
from reportgen.plan.timeline import is_dated
from reportgen.plan.track import Track
from reportgen.results.common import Array
from reportgen.results.fairness import Drift, Reference, Unreached
from reportgen.results.steps import DAY, WEEK
from reportgen.summarise.scope import Scope

SAMPLED_WINDOWS, SAMPLED_VALUES = 2048, 20_000
QUANTILES = (np.arange(1000) + 0.5) / 1000
TRIMMED = slice(10, -10)  # of those
STRETCHES = 48
FEWEST_WINDOWS = 8  # of a part of training that the test is held against
SAME_SEASON_DAYS = 3
COVERED = 0.9  # share of the audited windows whose time of year training has seen
CLOSE = 0.1  # standard deviations: no need to look for a closer part of training
SEASONS = 4
CALENDAR_R2 = 0.98
COMMON = 0.1  # share of training's values beyond the test's 1st or 99th percentile
MOST_UNREACHED = 4


def summarise_drift(plan: Plan, train: Track, scope: Scope) -> tuple[Drift, ...]:
    everything = evenly(len(train.windows), SAMPLED_WINDOWS)
    parts, season_seen = _comparable_parts(plan, train)
    found = []
    for name, (stream, column) in plan.columns.items():
        trained = train.windows.inputs[stream][..., column]
        now, then = _quantiles(plan.values_of(name)[plan.rows]), _quantiles(trained[everything])
        # A feature that never varied in training has no yardstick: any other value counts as one deviation.
        varied = bool(np.ptp(trained))
        yardstick = float(trained.std(dtype="f8") if varied else _distance(now, then) or 1)
        if 0 < 2 * (trimmed := float(then[TRIMMED].std())) < yardstick:  # a few wild readings must not set it
            yardstick = trimmed
        candidates: list[tuple[Reference, Array]] = [("all", then)]
        if _distance(now, then) > CLOSE * yardstick:
            candidates += [(reference, _quantiles(trained[rows])) for reference, rows in parts]
        reference, then = min(candidates, key=lambda candidate: _distance(now, candidate[1]))
        if not season_seen and len(candidates) > 1 and _follows_the_calendar(plan, train, name):
            reference = "unseen-season"
        level = scope.audited_mean(plan.window_means(name)[plan.rows])
        noise = float(np.ptp(level.bounds())) / 2 if varied and level.low is not None else 0.0
        then_mean, now_mean = (plan.config.units_of(name).real(float(values.mean())) for values in (then, now))
        distance = _distance(now, then)
        found.append(Drift(name, distance / yardstick, noise / yardstick, then_mean, now_mean, reference))
    return tuple(found)


def _distance(first: Array, second: Array) -> float:
    """Wasserstein's, from quantiles."""
    return float(np.abs(first - second)[TRIMMED].mean())


def _quantiles(values: Array) -> Array:
    flat = values.ravel()
    ordered = np.sort(flat[evenly(len(flat), SAMPLED_VALUES)])
    return ordered[(QUANTILES * len(ordered)).astype(int)].astype("f8")


def _day_of_year(time: Array) -> Array:
    return (time.astype("M8[D]") - time.astype("M8[Y]")).astype(int)


def _comparable_parts(plan: Plan, train: Track) -> tuple[list[tuple[Reference, Array]], bool]:
    """Parts of training that a short test may fairly resemble, and whether training is known to hold its season."""
    parts: list[tuple[Reference, Array]] = []
    now, then, season_seen = plan.windows.time, train.windows.time, True
    if now is not None and then is not None and is_dated(plan.windows) == is_dated(train.windows):
        places, length = then.astype("f8"), float(np.ptp(now.astype("f8")))
        if is_dated(plan.windows):
            apart = np.abs(np.subtract.outer(np.arange(366), np.arange(366)))
            near = np.minimum(apart, 365 - apart) <= SAME_SEASON_DAYS
            tested, trained = (near[np.unique(_day_of_year(time))].any(axis=0) for time in (now, then))
            if season_seen := bool(trained[_day_of_year(now)].mean() >= COVERED):
                parts.append(("same-season", np.flatnonzero(tested[_day_of_year(then)])))
                if length >= 4 * WEEK:  # a shorter test may also lack some days of the week or the month
                    return _sampled(parts), True
            length = max(length, min(DAY, plan.timeline.tick or 0))
    else:
        places, length = _steps_into_run(train, plan), float(np.quantile(_steps_into_run(plan.held_out, plan), 0.99))
    if length < np.ptp(places):
        for start in np.linspace(places.min(), places.max() - length, STRETCHES):
            first = places[places >= start].min()
            parts.append(("closest-stretch", np.flatnonzero((first <= places) & (places <= first + length))))
    return _sampled(parts), season_seen


def _sampled(parts: list[tuple[Reference, Array]]) -> list[tuple[Reference, Array]]:
    return [(kind, rows[evenly(len(rows), 256)]) for kind, rows in parts if len(rows) >= FEWEST_WINDOWS]


def _steps_into_run(track: Track, plan: Plan) -> Array:
    """Undated windows that overlap show their order. Others are taken in the order of their file."""
    if track.timeline.chains:
        return track.timeline.chains.position.astype("f8")
    order, places = track.timeline.order, np.empty(len(track.windows))
    series = track.timeline.series[order]
    places[order] = np.arange(len(order)) - np.searchsorted(series, series)
    return places * (plan.windows.lookback + plan.horizon)


def _follows_the_calendar(plan: Plan, train: Track, name: str) -> bool:
    """Whether the date alone gives it: anything by month, a count of days, a sine of the year, or a season."""
    stream, column = plan.columns[name]
    times, values = [], []
    for windows in (plan.windows, train.windows):
        rows = evenly(len(windows), SAMPLED_WINDOWS)
        own = windows.inputs[stream][rows, ..., column].reshape(len(rows), -1)
        values.append(own[:, -min(plan.horizon, own.shape[1]) if stream == "future" else -1])
        times.append(np.asarray(windows.time)[rows])
    time, wanted = np.concatenate(times), np.concatenate(values).astype("f8")
    in_time = wanted[np.argsort(time, kind="stable")]
    if np.count_nonzero(np.diff(in_time)) <= SEASONS and len(np.unique(wanted)) <= SEASONS:
        return True
    day, month = _day_of_year(time), time.astype("M8[M]").astype(int) % 12
    waves = [wave(2 * np.pi * phase) for phase in (day / 365.25, month / 12) for wave in (np.sin, np.cos)]
    basis = np.column_stack([np.eye(12)[month], day, *waves])
    residuals = wanted - basis @ np.linalg.lstsq(basis, wanted)[0]
    return bool(residuals.var() <= (1 - CALENDAR_R2) * wanted.var())


def find_unreached(plan: Plan, train: Track) -> tuple[Unreached, ...]:
    """Of the target, and of inputs that are measurements: not flags, and not members of a declared group."""
    found: list[Unreached] = []
    if plan.actual is not None and train.actual is not None:
        found += _beyond(None, _quantiles(plan.actual), _quantiles(train.actual))
    grouped = {member for members in plan.config.groups.values() for member in members}
    rows = evenly(len(train.windows), SAMPLED_WINDOWS)
    for name, (stream, column) in plan.columns.items():
        if name != plan.rhythm.past and name not in grouped and plan.levels_of(name) is None:
            now, then = _quantiles(plan.values_of(name)), _quantiles(train.windows.inputs[stream][rows, ..., column])
            found += _beyond(name, *map(plan.config.units_of(name).real, (now, then)))
    return tuple(sorted(found, key=lambda gap: -gap.train_share)[:MOST_UNREACHED])


def _beyond(name: str | None, now: Array, then: Array) -> Iterator[Unreached]:
    low, high = np.quantile(now, [0.01, 0.99])
    if (share := float(np.mean(then < low))) >= COMMON:
        yield Unreached(name, "below", float(low), share)
    if (share := float(np.mean(then > high))) >= COMMON:
        yield Unreached(name, "above", float(high), share)
