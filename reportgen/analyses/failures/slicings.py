"""The ways in which the forecasts are sliced: each step at its own time, and a past input by its last value."""

from collections.abc import Callable, Iterator, Sequence
from itertools import pairwise

import numpy as np

from reportgen.analyses.audit import Audit
from reportgen.analyses.failures import SliceKind
from reportgen.analyses.failures.slices import Slicing
from reportgen.analyses.importance import Importance
from reportgen.backtest.backtest import Backtest
from reportgen.backtest.covariates import Covariates
from reportgen.backtest.cycles import find_waves
from reportgen.config import Units
from reportgen.data.frequency import DAY, MONTHS, WEEK, WEEKDAYS, YEAR, hour_of, month_of, weekday_of
from reportgen.records import Array
from reportgen.stats.sampling import evenly
from reportgen.stats.summaries import pooled_quantiles

MOST_RANGED, MOST_LEVELLED = 24, 48  # inputs
MOST_LEVELS = 64  # of one input
RANGE_EDGES = (0.05, 0.25, 0.5, 0.75, 0.95)
SIZES_WITHIN_SERIES = (
    *("very low for their series", "low for their series", "a little low for their series"),
    *("a little high for their series", "high for their series", "very high for their series"),
)
LAST_PARTS = {2: "the last half", 4: "the last quarter", 8: "the last eighth"}


def every_slicing(audit: Audit) -> Iterator[Slicing]:
    """Only so many inputs are sliced. If a model has ranked them, the strongest go first."""
    backtest, importance = audit.backtest, audit.get(Importance)
    drivers = [driver.name for driver in importance.drivers()] if importance else None
    if backtest.series.several:
        yield Slicing("series", "series", backtest.series.codes[:, None], backtest.series_names())
    yield from _by_calendar(backtest)
    if covariates := backtest.covariates:
        yield from _by_inputs(covariates, drivers or list(covariates.drivers), dated=backtest.timeline.dated)
    yield _by_size(backtest, audit.config.fewest_windows)


def last_parts(backtest: Backtest) -> Iterator[Slicing]:
    """The end of the period, against all before it."""
    positions = backtest.timeline.positions()
    if positions is not None and np.ptp(positions):
        for parts, words in LAST_PARTS.items():
            late = positions >= positions.max() - np.ptp(positions) / parts
            yield Slicing("since", "period", late.astype(int)[:, None], (None, words))


def _by_size(backtest: Backtest, fewest_windows: int) -> Slicing:
    """By the forecast, which is known in time. Sliced by the actual value, every forecast would seem biased."""
    forecast, series = np.nan_to_num(backtest.forecast.point), backtest.series
    if series.several:
        forecast = (forecast - series.means(forecast)[:, None]) / series.deviations(forecast)[:, None].clip(1e-300)
    edges = _edges(forecast, fewest_windows)
    if series.several:
        return Slicing("size", "forecasts", np.searchsorted(edges, forecast), SIZES_WITHIN_SERIES)
    edges = np.unique(edges)
    return Slicing("size", "forecasts", np.searchsorted(edges, forecast), _range_words(Units(), edges))


def _edges(values: Array, fewest_windows: int) -> Array:
    return pooled_quantiles(values[evenly(len(values), 4096)], RANGE_EDGES, fewest_windows)


def _by_calendar(backtest: Backtest) -> Iterator[Slicing]:
    if (times := backtest.times) is None:
        return
    # The series of a panel share their times.
    _, firsts, places = np.unique(np.asarray(backtest.timeline.starts), return_index=True, return_inverse=True)
    calendar: tuple[tuple[SliceKind, float, Callable[[Array], Array], Sequence[str]], ...] = (
        ("hour", DAY, hour_of, [f"{hour:02}:00" for hour in range(24)]),
        ("weekday", WEEK, weekday_of, WEEKDAYS),
        ("month", YEAR / 2, month_of, MONTHS),
    )
    for kind, longest_step, codes_of, words in calendar:
        if backtest.step_seconds < longest_step:
            codes = codes_of(times[firsts])[places]
            yield Slicing(kind, kind, codes, words, first_step_only=times.shape[1] < backtest.horizon)


def _by_inputs(covariates: Covariates, drivers: list[str], *, dated: bool) -> Iterator[Slicing]:
    """An input that the model ignores may be just where it fails, so those are tried too."""
    levelled = ranged = 0
    waves = find_waves(covariates) if dated else set()  # the calendar's slices say it in words
    for driver in drivers:
        members = [name for name in covariates.drivers[driver] if name not in waves]
        for name in members[:1] if driver in covariates.found_groups else members:
            values, levels = covariates.at_each_step(name), covariates.levels(name)
            units = covariates.config.units_of(name)
            if levels is not None and 1 < len(levels) <= MOST_LEVELS and levelled < MOST_LEVELLED:
                levelled += 1
                words: list[str | None] = [*(covariates.category_names(name) or _level_words(units, levels))]
                if driver in covariates.config.groups and len(levels) == 2:
                    words[0] = None  # "not this category" is no slice
                yield Slicing("level", name, *_with_missing(covariates, name, np.searchsorted(levels, values), words))
            elif levels is None and ranged < MOST_RANGED:
                ranged += 1
                edges = np.unique(_edges(values, covariates.config.fewest_windows))
                codes = np.searchsorted(edges, values)
                yield Slicing("range", name, *_with_missing(covariates, name, codes, [*_range_words(units, edges)]))


def _with_missing(
    covariates: Covariates, name: str, codes: Array, words: list[str | None]
) -> tuple[Array, list[str | None]]:
    """Where the input is missing is a slice of its own."""
    missing = covariates.missing(name)[:, -codes.shape[1] :]
    return (np.where(missing, len(words), codes), [*words, "missing"]) if missing.any() else (codes, words)


def _distinct_words(values: Array) -> list[str]:
    for digits in range(3, 10):
        words = [np.format_float_positional(value, digits, fractional=False, trim="-") for value in values]
        if len(set(words)) == len(words):
            break
    return words


def _real(units: Units, values: Array) -> Array:
    """Real values, without the rounding error that would print a zero as 0.00000012."""
    real = units.real(values.astype("f8"))
    return np.where(np.abs(real) < 1e-6 * max(abs(units.offset), np.abs(real).max()), 0.0, real)


def _level_words(units: Units, levels: Array) -> list[str]:
    """Two values that are not whole numbers have been scaled, and would tell a reader nothing."""
    real = _real(units, levels)
    whole = np.allclose(real, np.round(real), atol=1e-3)
    return ["low", "high"] if len(levels) == 2 and not whole else _distinct_words(real)


def _range_words(units: Units, edges: Array) -> list[str]:
    words = _distinct_words(_real(units, edges))
    return [f"up to {words[0]}", *(f"{low} to {high}" for low, high in pairwise(words)), f"above {words[-1]}"]
