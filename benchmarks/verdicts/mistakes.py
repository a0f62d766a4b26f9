"""Mistakes, each planted in a sound job, with the alarms that would name it.

A planter returns None if the table cannot carry its mistake. The table's place in the manifest, `turn`, picks
between variants.
"""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from .jobs import Job, Windows, carried_forward, fitted
from .panels import Panel, calendar, is_flag, standard_scale


@dataclass(frozen=True)
class Mistake:
    variant: str
    job: Job
    names: dict[str, tuple[str, ...] | None]  # check: its subjects, where "" is none and None is any
    leak: bool = False
    series: int | None = None  # the series by which it is judged, if not all

    def named_by(self, check: str, subject: str) -> bool:
        if check not in self.names:
            return False
        subjects = self.names[check]
        return subjects is None or any(mentions(subject, name) if name else not subject for name in subjects)


def mentions(text: str, name: str) -> bool:
    return re.search(rf"(?<!\w){re.escape(name)}(?!\w)", text) is not None


def _on(job: Job, panel: Panel) -> Job:
    return replace(job, train=replace(job.train, panel=panel), test=replace(job.test, panel=panel))


def _in_test(job: Job, columns: dict[str, np.ndarray]) -> Job:
    """The job, with these columns changed from the start of the test."""
    panel = job.test.panel
    testing = np.arange(len(panel.times)) >= panel.cut
    return _on(job, panel.edit({name: np.where(testing, new, panel.columns[name]) for name, new in columns.items()}))


def _leak(job: Job, variant: str, name: str, scaled: np.ndarray, stream: str, like_target: bool = True) -> Mistake:
    """Refit with one more input, given in the target's model units unless it has a scale of its own."""
    panel = job.test.panel
    values = pd.DataFrame(scaled.T).ffill().bfill().to_numpy().T
    scale = panel.units if like_target else standard_scale(values[:, : panel.cut])
    values = scale.decode(values, np.arange(len(values))) if like_target else values
    panel = replace(panel.edit({name: values}), scales=panel.scales | {name: scale})
    job = _on(job, replace(panel, **{stream: (*getattr(panel, stream), name)}))
    names = {"target-leak": (name, ""), "known-in-time": (name,)}
    return Mistake(variant, fitted(job.kind, job.quantiles, job.train, job.test), names, leak=True)


def _rewritten(job: Job, change: Callable[[np.ndarray, np.ndarray], np.ndarray]) -> Job:
    """The job, with `change(real forecasts, series)` applied. A window's static inputs tell its series."""
    panel = job.test.panel

    def model(static: np.ndarray, past: np.ndarray, future: np.ndarray) -> np.ndarray:
        known = panel.static[:, : static.shape[1]]
        series = (np.square(known).sum(axis=1) - 2 * static @ known.T).argmin(axis=1)
        return panel.units.encode(change(panel.units.decode(job.model(static, past, future), series), series), series)

    return replace(job, model=model)


def _scaled_target(job: Job) -> np.ndarray:
    return job.test.panel.scaled(job.test.panel.table.target)


def _target_subjects(panel: Panel) -> tuple[str, ...]:
    return (panel.table.target, "target", "", *panel.series)


def near_copy(job: Job, turn: int) -> Mistake:
    panel = job.test.panel
    if part := panel.table.component:
        if panel.several:
            return _leak(job, "component", part, panel.units.encode(panel.columns[part], slice(None)), "future")
        return _leak(job, "component", part, panel.columns[part], "future", like_target=False)
    error = np.abs(job.points(*job.train.streams) - job.train.target).mean()
    noise = np.random.default_rng(turn).normal(0, 0.4 * error, panel.y.shape)
    return _leak(job, "noisy copy", "estimate", _scaled_target(job) + noise, "future")


def period_mean(job: Job, turn: int) -> Mistake:
    panel = job.test.panel
    period = panel.step.period
    periods = panel.times.floor(period) if period.endswith("min") else panel.times.to_period(period)
    means = pd.DataFrame(_scaled_target(job).T).groupby(periods).transform("mean").to_numpy().T
    return _leak(job, period, "period_mean", means, "future")


def smoothed_past(job: Job, turn: int) -> Mistake:
    values = pd.DataFrame(_scaled_target(job).T)
    if turn % 2:
        return _leak(
            job, "centred", "smooth", values.rolling(5, center=True, min_periods=1).mean().to_numpy().T, "past"
        )
    whole = values.ffill().bfill().to_numpy().T
    spectrum = np.fft.rfft(np.hstack([whole, whole[:, ::-1]]))
    spectrum[:, spectrum.shape[1] // 3 :] = 0
    return _leak(job, "denoised", "smooth", np.fft.irfft(spectrum)[:, : whole.shape[1]], "past")


def ungrouped_shift(job: Job, turn: int) -> Mistake | None:
    if not job.test.panel.several:
        return None
    by_time = _scaled_target(job).T
    shifted = pd.Series(by_time.ravel()).shift().to_numpy().reshape(by_time.shape).T
    return _leak(job, "", "lag_1", shifted, "future")


def shuffled_split(job: Job, turn: int) -> Mistake:
    series, origins = (
        np.concatenate([getattr(job.train, key), getattr(job.test, key)]) for key in ("series", "origins")
    )
    parts = np.split(np.random.default_rng(turn).permutation(len(series)), [len(job.train.series)])
    train, test = (Windows(job.test.panel, series[part], origins[part]) for part in parts)
    return Mistake("", fitted(job.kind, job.quantiles, train, test), {"held-out": None}, leak=True)


def step_late(job: Job, turn: int) -> Mistake:
    def model(static: np.ndarray, past: np.ndarray, future: np.ndarray) -> np.ndarray:
        return np.hstack([past[:, -1:, 0], job.model(static, past, future)[:, :-1]])

    return Mistake("", replace(job, model=model), {"forecasts-aligned": None})


def forecast_units(job: Job, turn: int) -> Mistake:
    names = {"forecasts-aligned": None}
    if turn % 3 == 0:
        return Mistake("thousands", _rewritten(job, lambda real, _: real / 1000), names)
    if turn % 3 == 1:  # a factor this small is also fairly described as a bias
        return Mistake("times 1.8", _rewritten(job, lambda real, _: real * 1.8), names | {"unbiased": None})
    return Mistake("logarithm", _rewritten(job, lambda real, _: np.log1p(real.clip(min=0))), names)


def biased_total(job: Job, turn: int) -> Mistake:
    factor = 1.25 if turn % 2 else 0.8
    names = {"unbiased": None, "forecasts-aligned": None}
    return Mistake(f"times {factor}", _rewritten(job, lambda real, _: real * factor), names)


def one_series(job: Job, turn: int) -> Mistake | None:
    panel = job.test.panel
    if not panel.several:
        return None
    tested = np.unique(job.test.series)
    by_size = tested[np.argsort(panel.static[tested, 0])]
    large, small = int(by_size[3 * len(tested) // 4]), int(by_size[len(tested) // 4])
    if turn % 2:
        third = _rewritten(job, lambda real, series: real / np.where(series == large, 3, 1)[:, None])
        return Mistake(
            "a third", third, dict.fromkeys(("weak-spots", "unbiased"), (panel.series[large],)), series=large
        )
    actuals = panel.y.copy()
    actuals[[large, small]] = pd.DataFrame(panel.y[[small, large]].T).ffill().to_numpy().T
    pair = tuple(panel.series[[large, small]])
    names = {"weak-spots": pair, "data-consistent": (*pair, panel.table.target)}
    return Mistake("exchanged", replace(job, test=replace(job.test, actuals=actuals)), names, series=large)


def interpolated(job: Job, turn: int) -> Mistake:
    panel = job.test.panel
    length = 12 if panel.table.step in ("1min", "1h") else 6 if panel.table.step == "1d" else 4
    places = np.arange(len(panel.times)) + np.random.default_rng(turn).integers(0, 99, (len(panel.series), 1))
    gaps = places % (4 * length + 1) < length
    filled = pd.DataFrame(np.where(gaps, np.nan, panel.y).T).interpolate(limit_direction="both").to_numpy().T
    job = _on(job, panel.edit({panel.table.target: filled}))
    return Mistake(f"gaps of {length}", job, {"data-consistent": _target_subjects(panel)})


def sentinel(job: Job, turn: int) -> Mistake:
    panel = job.test.panel
    name = panel.past[-1] if turn % 2 else panel.table.target
    is_target, values = name == panel.table.target, panel.columns[name]
    code = 10 ** np.ceil(np.log10(np.nanmax(values)) + 1) - 1 if is_target and panel.table.log else -999
    rng, marked = np.random.default_rng(turn), values.copy()
    tested = marked[:, panel.cut :]
    tested.flat[rng.choice(tested.size, max(2, tested.size // 50), replace=False)] = code
    subjects = _target_subjects(panel) if is_target else (name,)
    return Mistake(f"{code:.0f} in {name}", _in_test(job, {name: marked}), {"data-consistent": subjects})


def clock_off(job: Job, turn: int) -> Mistake | None:
    panel = job.test.panel
    if not panel.table.cycles:
        return None
    cycle = panel.table.cycles[0]
    slip = pd.DateOffset(months=2) if cycle == "year" else panel.step.slip
    wrong = calendar(cycle, panel.times + slip, panel.table.step)
    return Mistake(cycle, _in_test(job, wrong), {"data-consistent": (cycle, *wrong)})


def flag_stopped(job: Job, turn: int) -> Mistake | None:
    panel = job.test.panel
    for name in (*panel.table.known, "weekend"):
        values = panel.columns.get(name)
        if values is not None and is_flag(values) and np.nansum(values[:, panel.cut :]):
            names = dict.fromkeys(("data-consistent", "drift"), (name,))
            return Mistake(name, _in_test(job, {name: np.zeros_like(values)}), names)
    return None


def input_units(job: Job, turn: int) -> Mistake | None:
    panel = job.test.panel
    if not panel.table.past:
        return None
    name = panel.table.past[0]
    values = carried_forward(panel.columns[name])
    variant, wrong = ("Fahrenheit", 1.8 * values + 32) if name == "temperature" else ("times 10", 10 * values)
    return Mistake(variant, _in_test(job, {name: wrong}), dict.fromkeys(("data-consistent", "drift"), (name,)))


def repeated_windows(job: Job, turn: int) -> Mistake:
    test = job.test
    times = 1 + (test.origins >= np.quantile(test.origins, 0.75))
    test = replace(test, series=test.series.repeat(times), origins=test.origins.repeat(times))
    return Mistake("last quarter", replace(job, test=test), {"data-consistent": _target_subjects(test.panel)})


def narrow_intervals(job: Job, turn: int) -> Mistake:
    def model(static: np.ndarray, past: np.ndarray, future: np.ndarray) -> np.ndarray:
        quantiles = job.model(static, past, future)
        return 0.35 * quantiles + 0.65 * quantiles[..., 1:2]

    return Mistake("", replace(job, model=model), {"quantiles-calibrated": None})


PLANTERS = (
    near_copy,
    period_mean,
    smoothed_past,
    ungrouped_shift,
    shuffled_split,
    step_late,
    forecast_units,
    biased_total,
    one_series,
    interpolated,
    sentinel,
    clock_off,
    flag_stopped,
    input_units,
    repeated_windows,
    narrow_intervals,
)
KINDS = {planter.__name__.replace("_", "-"): planter for planter in PLANTERS}


def plant(points: Job, quantiles: Job, turn: int, kinds: list[str]) -> Iterator[tuple[str, Job, Mistake]]:
    """Each of these kinds that the table can carry: its name, the sound job, and the mistake."""
    for kind in kinds:
        sound = quantiles if KINDS[kind] is narrow_intervals else points
        if mistake := KINDS[kind](sound, turn):
            yield kind, sound, mistake
