"""How the forecast responds as one driver, or two, move across their positions; and to a flag being on."""

from collections.abc import Sequence
from math import prod

import numpy as np

from reportgen.measure.altered import forecast_altered
from reportgen.measure.forecasts import Forecasts
from reportgen.plan.dials import Dial
from reportgen.plan.plan import Plan
from reportgen.plan.sampling import stratified
from reportgen.probe.capabilities import Probe
from reportgen.results.behaviour import Flag, Positions
from reportgen.results.common import Array, Inputs, record
from reportgen.results.privacy import SEVERAL

TRIALS = 528  # of one curve
FEWEST_WINDOWS, MOST_WINDOWS = 24, 64
FLAG_WINDOWS = 128


@record
class Sweep:
    positions: tuple[Positions, ...]
    rows: Array  # among the audited windows
    forecasts: Array  # (each one's positions..., windows, horizon)
    reached: Array  # (windows, horizon) mask of the steps that were set


def sweep(plan: Plan, probe: Probe, dials: Sequence[Dial]) -> Sweep | None:
    """None if the model cannot forecast some of the settings."""
    turns = [dial.turns for dial in dials]
    wanted = int(np.clip(TRIALS // prod(turns), FEWEST_WINDOWS, MOST_WINDOWS))
    audited = stratified(len(plan.rows), wanted, plan.rng("responses"))
    *settings, places = np.indices((*turns, len(audited))).reshape(len(dials) + 1, -1)
    windows = plan.rows[audited]
    rows, reached = windows[places], _reached(dials, len(windows), plan.horizon)

    def alter(inputs: Inputs, place: slice) -> None:
        padded = {stream: (inputs[stream] == value).all(axis=-1) for stream, value in probe.model.padding.items()}
        ahead = inputs["future"][:, -plan.horizon :]
        for dial, own in zip(dials, settings, strict=True):
            before = ahead.copy()
            dial.turn(inputs, rows[place], own[place])
            if dial.stretch:
                np.copyto(ahead, before, where=~reached[places[place], :, None])
        for stream, steps in padded.items():
            inputs[stream][steps] = probe.model.padding[stream]

    found = forecast_altered(plan, probe, rows, alter).reshape(*turns, len(windows), plan.horizon)
    for axis, dial in enumerate(dials):
        found = np.moveaxis(dial.by_position(np.moveaxis(found, axis, -3), windows), -3, axis)
    return Sweep(tuple(dial.positions for dial in dials), audited, found, reached) if np.isfinite(found).all() else None


def _reached(dials: Sequence[Dial], windows: int, horizon: int) -> Array:
    """A promotion that lasts a day is set for a day: at another step in each window, so that every step is read."""
    stretch = min((dial.stretch for dial in dials if dial.stretch), default=horizon)
    period = min(horizon, windows * stretch)
    return (np.arange(horizon) - np.arange(windows)[:, None] * period // windows) % period < stretch


def measure_flags(plan: Plan, probe: Probe, forecasts: Forecasts) -> dict[str, Flag]:
    """From all usable windows, since the audited ones may hardly hold a rare flag."""
    found = {
        name: _flag(plan, probe, forecasts, name, levels) for name in plan.columns if (levels := _off_on(plan, name))
    }
    return {name: flag for name, flag in found.items() if flag}


def _off_on(plan: Plan, name: str) -> tuple[float, float] | None:
    """A flag's two values: 0 and 1, or what standardising makes of them."""
    levels = plan.levels_of(name)
    if levels is None or len(levels) != 2:
        return None
    is_flag = np.allclose(plan.config.units_of(name).real(levels), (0, 1), atol=1e-4)
    is_flag |= name not in plan.config.features and levels[0] <= 0 < levels[1]
    return (float(levels[0]), float(levels[1])) if is_flag else None


def _flag(plan: Plan, probe: Probe, forecasts: Forecasts, name: str, levels: tuple[float, float]) -> Flag | None:
    (stream, column), ahead = plan.columns[name], plan.is_known_ahead(name)
    on = (plan.at_each_step(name) if ahead else plan.values_of(name).reshape(len(plan.windows), -1)) == levels[1]
    having = plan.timeline.order[on.any(axis=1)[plan.timeline.order]]
    if len(having) < (1 if plan.config.include_windows else SEVERAL):
        return None
    grouped = name not in plan.drivers  # a group's response says more, so its members get a smaller sample
    rows = having[stratified(len(having), FLAG_WINDOWS // 4 if grouped else FLAG_WINDOWS, plan.rng("flags"))]

    def switch_off(inputs: Inputs, _: slice) -> None:
        (inputs[stream][:, -plan.horizon :] if ahead else inputs[stream])[..., column] = levels[0]

    moves = forecasts.point[rows] - forecast_altered(plan, probe, rows, switch_off)
    moves = moves[on[rows]] if ahead else moves
    if not np.isfinite(moves).all():
        return None
    return Flag(float(moves.mean()), float(np.abs(moves).mean()), float(on.mean()), len(having) / len(on), len(rows))
