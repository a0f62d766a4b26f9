"""The ways in which the forecasts are sliced: each step at its own time, and a past input by its last value."""

from collections.abc import Iterator
from itertools import pairwise

import numpy as np

from reportgen.plan.cycles import find_circle
from reportgen.plan.plan import Plan
from reportgen.plan.sampling import evenly
from reportgen.plan.timeline import is_dated
from reportgen.results.common import Array
from reportgen.results.config import Units
from reportgen.results.effects import Effects
from reportgen.results.steps import DAY, MONTHS, WEEK, WEEKDAYS, YEAR, step_seconds
from reportgen.summarise.slices import Slicing

MOST_RANGED, MOST_LEVELLED = 24, 48  # inputs
RANGE_EDGES = (0.05, 0.25, 0.5, 0.75, 0.95)
TAILS = {2: "the last half", 4: "the last quarter", 8: "the last eighth"}


def every_slicing(plan: Plan, effects: Effects) -> Iterator[Slicing]:
    if plan.series.several:
        yield Slicing("series", "series", plan.series.codes[:, None], series_names(plan))
    yield from _by_calendar(plan)
    yield from _by_inputs(plan, effects)


def series_names(plan: Plan) -> list[str]:
    """Series without names go by the number of their first window."""
    if plan.windows.series is not None:
        return np.unique(plan.windows.series).tolist()
    firsts = (plan.series.rows(code)[0] for code in range(len(plan.series.sizes)))
    return [f"series of window {plan.windows.numbers[row] + 1}" for row in firsts]


def tails(plan: Plan) -> Iterator[Slicing]:
    """The end of the period, against all before it."""
    if (moments := plan.timeline.moments()) is not None and np.ptp(moments):
        for parts, words in TAILS.items():
            late = moments >= moments.max() - np.ptp(moments) / parts
            yield Slicing("since", "period", late.astype(int)[:, None], (None, words))


def month_numbers(times: Array) -> Array:
    """From 0."""
    return times.astype("M8[M]").astype(int) % 12


def _by_calendar(plan: Plan) -> Iterator[Slicing]:
    step = plan.rhythm.step
    if (times := plan.held_out.step_times(step, plan.horizon)) is None:
        return
    length, seconds = step_seconds(step) if step else plan.timeline.gap or 0, times.astype("i8")
    partial = times.shape[1] < plan.horizon
    if length < DAY:
        yield Slicing("hour", "hour", seconds % DAY // 3600, [f"{hour:02}:00" for hour in range(24)], partial)
    if length < WEEK:
        yield Slicing("weekday", "weekday", (seconds // DAY + 3) % 7, WEEKDAYS, partial)  # 1970 began on a Thursday
    if length < YEAR / 2:
        yield Slicing("month", "month", month_numbers(times), MONTHS, partial)


def _by_inputs(plan: Plan, effects: Effects) -> Iterator[Slicing]:
    """The strongest first. One that the model ignores may be just where it fails, so those are tried too."""
    room = {"level": MOST_LEVELLED, "range": MOST_RANGED}
    for driver in effects.drivers():
        declared = bool(driver.members) and not driver.found
        if is_dated(plan.windows) and find_circle(plan, driver.members):  # the calendar's slices say it in words
            continue
        for name in driver.members[:1] if driver.found else driver.members or (driver.name,):
            values, levels, units = plan.at_each_step(name), plan.levels_of(name), plan.config.units_of(name)
            if levels is not None and len(levels) > 1 and room["level"]:
                room["level"] -= 1
                words: list[str | None] = [*_level_words(units, levels)]
                if declared and len(levels) == 2:
                    words[0] = None  # "not this category" is no slice
                yield Slicing("level", name, np.searchsorted(levels, values), words)
            elif levels is None and room["range"]:
                room["range"] -= 1
                edges = np.unique(np.quantile(values[evenly(len(values), 4096)], RANGE_EDGES, method="lower"))
                yield Slicing("range", name, np.searchsorted(edges, values), _range_words(units, edges))


def _distinct_words(values: Array) -> list[str]:
    for digits in range(3, 10):
        words = [np.format_float_positional(value, digits, fractional=False, trim="-") for value in values]
        if len(set(words)) == len(words):
            break
    return words


def _real(units: Units, values: Array) -> Array:
    """Without the rounding error that would print a zero as 0.00000012."""
    real = units.real(values.astype("f8"))
    return np.where(np.abs(real) < 1e-6 * abs(units.offset), 0.0, real)


def _level_words(units: Units, levels: Array) -> list[str]:
    real = _real(units, levels)
    standardised_flag = len(levels) == 2 and not np.allclose(real, np.round(real), atol=1e-3)
    return ["low", "high"] if standardised_flag else _distinct_words(real)


def _range_words(units: Units, edges: Array) -> list[str]:
    words = _distinct_words(_real(units, edges))
    return [f"up to {words[0]}", *(f"{low} to {high}" for low, high in pairwise(words)), f"above {words[-1]}"]
