"""The mean forecast as one driver, or two, are set to each point of their grids."""

from collections.abc import Sequence
from dataclasses import replace
from math import prod

import numpy as np

from reportgen.analyses.audit import Audit
from reportgen.analyses.importance import STEP_NOISE, Driver
from reportgen.analyses.partial_dependence import Curve, Grid, Reversal, Rise, Shape, TwoWay
from reportgen.analyses.partial_dependence.setters import Setter
from reportgen.experiment.interventions import forecast_with
from reportgen.records import Array, Inputs, record
from reportgen.stats.sampling import stratified

TRIALS = 528  # of one curve
FEWEST_WINDOWS, MOST_WINDOWS = 24, 64
MOST_LINES = 3
TURN = 0.15  # of a curve's range: a smaller wiggle is no change of direction
CANCELLED = 0.75  # of a driver's effect: a mean curve with less range is flat
SHAPES: dict[tuple[str, ...], Shape] = {
    ("up",): "rises",
    ("down",): "falls",
    ("down", "up"): "valley",
    ("up", "down"): "peak",
}


@record
class _Ice:
    """Individual conditional expectations: each window's own curve, as a level and a departure from it."""

    level: Array  # (horizon,) mean forecast
    departures: Array  # (each grid's points..., windows, horizon), weighted so that a plain mean is right
    reached: Array  # (windows, horizon) mask of the steps that were set


def curve(audit: Audit, setter: Setter, driver: Driver) -> Curve | None:
    """None if the model cannot forecast some of the settings."""
    if (ice := _ice(audit, [setter], between=driver.between)) is None:
        return None
    spreads, forecast = audit.sample.spreads, ice.level + ice.departures.mean(axis=1)
    least = audit.config.thresholds["matters"] * (spreads.between if driver.between else spreads.within)
    if driver.by_error and driver.effect:  # the spread is no measure of what matters for this one
        least = min(least, TURN * driver.effect.change.value)
    rise = _rise(ice, *setter.grid.usual_ends()) if setter.grid.ordered else None
    shape = _shape(setter.grid, forecast.mean(axis=1), least, driver.effect.change.value if driver.effect else 0)
    return Curve(setter.grid, forecast, rise, shape, _reversal(rise, least) if rise and driver.tier != "low" else None)


def two_way(audit: Audit, across: Setter, along: Setter) -> TwoWay | None:
    if (ice := _ice(audit, [across, along], between=False)) is None:
        return None
    means = ice.level.mean() + ice.departures.mean(axis=(2, 3))
    lines = list(range(len(means)))
    if len(lines) > MOST_LINES:  # the two whose curves differ most in shape
        shapes = means - means.mean(axis=1, keepdims=True)
        gaps = np.abs(shapes[:, None] - shapes).mean(axis=2)
        lines = sorted({int(line) for line in np.unravel_index(gaps.argmax(), gaps.shape)})
    return TwoWay(along.grid, replace(across.grid, values=across.grid.values[lines], shares=None), means[lines])


def _ice(audit: Audit, setters: Sequence[Setter], *, between: bool) -> _Ice | None:
    sample = audit.sample
    wanted = int(np.clip(TRIALS // prod(setter.settings for setter in setters), FEWEST_WINDOWS, MOST_WINDOWS))
    places = stratified(len(sample), wanted, audit.experiment.rng("responses"))
    reached = _reached(setters, len(places), audit.backtest.horizon)
    forecasts = _forecast_each_setting(audit, setters, sample.rows[places], reached)
    if not np.isfinite(forecasts).all():
        return None
    middle = forecasts.mean(axis=tuple(range(len(setters))))
    weights = reached / reached.mean(axis=0).clip(1e-9)
    departures = (forecasts - middle) * weights
    if sample.spreads.within and not between:  # or the largest series would decide for all
        departures *= sample.spreads.within * sample.spreads.shares(np.ones(len(places)), places)[:, None]
    return _Ice(_level(middle, weights, audit.backtest.forecast.point[sample.rows], places), departures, reached)


def _reached(setters: Sequence[Setter], windows: int, horizon: int) -> Array:
    """A promotion that lasts a day is set for a day: at another step in each window, so that every step is read."""
    duration = min((setter.duration for setter in setters if setter.duration), default=horizon)
    period = min(horizon, windows * duration)
    return (np.arange(horizon) - np.arange(windows)[:, None] * period // windows) % period < duration


def _forecast_each_setting(audit: Audit, setters: Sequence[Setter], windows: Array, reached: Array) -> Array:
    """(each grid's points..., windows, horizon)."""
    horizon, padding = audit.backtest.horizon, audit.experiment.model.description.padding
    counts = [setter.settings for setter in setters]
    *settings, window_of = np.indices((*counts, len(windows))).reshape(len(setters) + 1, -1)
    rows = windows[window_of]

    def overwrite(inputs: Inputs, place: slice) -> None:
        padded = {stream: (inputs[stream] == value).all(axis=-1) for stream, value in padding.items()}
        ahead = inputs["future"][:, -horizon:]
        for setter, own in zip(setters, settings, strict=True):
            before = ahead.copy()
            _fill(audit, setter.grid.driver, inputs, rows[place])
            setter.set(inputs, rows[place], own[place])
            for feature in audit.covariates.drivers[setter.grid.driver]:
                audit.covariates.keep_to_values(feature, inputs)
            if setter.duration:
                np.copyto(ahead, before, where=~reached[window_of[place], :, None])
        for stream, steps in padded.items():
            inputs[stream][steps] = padding[stream]

    forecasts = forecast_with(audit.experiment, rows, overwrite).reshape(*counts, len(windows), horizon)
    for axis, setter in enumerate(setters):
        forecasts = np.moveaxis(setter.by_point(np.moveaxis(forecasts, axis, -3), windows), -3, axis)
    return forecasts


def _fill(audit: Audit, driver: str, inputs: Inputs, rows: Array) -> None:
    """A driver that is given a value is no longer missing. The others keep their gaps."""
    windows = audit.covariates.windows
    for stream, column in (audit.covariates.columns[name] for name in audit.covariates.drivers[driver]):
        if stream in windows.missing:
            inputs[stream][..., column] = windows.inputs[stream][rows, ..., column]


def _level(middle: Array, weights: Array, audited: Array, places: Array) -> Array:
    """A curve's few windows may be high or low by chance, as their unchanged forecasts among all `audited` show."""
    unchanged = audited[places]
    level, usual = np.mean(middle * weights, axis=0), np.mean(unchanged * weights, axis=0)
    variance = np.sum(weights * (unchanged - usual) ** 2)
    slope = np.sum(weights * (middle - level) * (unchanged - usual)) / variance if variance else 0
    return np.asarray(level + np.clip(slope, 0, 1) * (audited.mean(axis=0) - usual))


def _rise(ice: _Ice, low: int, high: int) -> Rise:
    rises, counts = ice.departures[high] - ice.departures[low], ice.reached.sum(axis=0)
    by_step = rises.mean(axis=0)
    scatter = (rises * counts / len(rises) - by_step) * ice.reached
    errors = np.sqrt(np.square(scatter).sum(axis=0) / (counts * (counts - 1)).clip(1))
    return Rise(low, high, by_step, np.where(counts > 1, errors, np.abs(by_step)))  # one window shows no sign


def _shape(grid: Grid, means: Array, least: float, effect: float) -> Shape:
    if np.ptp(means) <= max(least, CANCELLED * effect):
        return "flat"
    if not grid.ordered:
        return "places"
    low, high = grid.usual_ends()  # a long tail must not hide which way it goes where the data lies
    return SHAPES.get(_legs(means, max(least, TURN * np.ptp(means[low : high + 1]))), "wavy")


def _legs(means: Array, least: float) -> tuple[str, ...]:
    """Which way each stretch of a curve goes. A turn counts once the curve has gone back by `least`."""
    legs = [""]
    low = high = means[0]
    for value in means:
        low, high = min(low, value), max(high, value)
        if value - low > least and legs[-1] != "up":
            legs.append("up")
            low = high = value
        elif high - value > least and legs[-1] != "down":
            legs.append("down")
            low = high = value
    return tuple(legs[1:])


def _reversal(rise: Rise, least: float) -> Reversal | None:
    at_least = np.abs(rise.by_step) - STEP_NOISE * rise.error
    clear = np.where(at_least > max(least, TURN * np.abs(rise.by_step).max()), rise.by_step, 0)
    return Reversal(int(clear.argmax()) + 1, int(clear.argmin()) + 1) if clear.min() < 0 < clear.max() else None
