"""Sound jobs: a split by time, windows, a validated model and a config."""

import itertools
import math
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from . import models
from .panels import Panel
from .table import Kind

LONGEST_FILL = 3  # steps for which a missing past value is carried forward; targets are never filled


def carried_forward(values: np.ndarray) -> np.ndarray:
    return pd.DataFrame(values.T).ffill(limit=LONGEST_FILL).to_numpy().T


@dataclass(frozen=True)
class Windows:
    panel: Panel
    series: np.ndarray
    origins: np.ndarray  # the first forecast step
    actuals: np.ndarray | None = None  # (series, times), where they are not the panel's own

    @property
    def ahead(self) -> np.ndarray:
        return self.origins[:, None] + np.arange(self.panel.table.horizon)

    @cached_property
    def actual(self) -> np.ndarray:
        return (self.panel.y if self.actuals is None else self.actuals)[self.series[:, None], self.ahead]

    @cached_property
    def target(self) -> np.ndarray:
        return self.panel.units.encode(self.actual, self.series).astype(np.float32)

    @cached_property
    def streams(self) -> models.Streams:
        panel = self.panel

        def gather(names: tuple[str, ...], steps: np.ndarray) -> np.ndarray:
            values = np.empty((*steps.shape, len(names)), dtype=np.float32)
            for column, name in enumerate(names):
                values[..., column] = carried_forward(panel.scaled(name))[self.series[:, None], steps]
            return values

        static = panel.static[self.series, : 2 * panel.several].astype(np.float32)
        behind = self.origins[:, None] + np.arange(-panel.table.lookback, 0)
        return static, gather(panel.past, behind), gather(panel.future, self.ahead)

    def data(self) -> dict[str, Any]:
        panel, (static, past, future) = self.panel, self.streams
        data = {"dynamic": past, "dynamic_names": list(panel.past), "target": self.target}
        data["time"] = panel.times[self.origins].to_numpy()
        if panel.future:
            data |= {"future": future, "future_names": list(panel.future)}
        if panel.several:
            data |= {"static": static, "static_names": ["size", "variation"], "series": panel.series[self.series]}
            data |= {"target_offset": panel.units.offset[self.series], "target_scale": panel.units.scale[self.series]}
        return {key: np.array(values) for key, values in data.items()}


@dataclass(frozen=True)
class Job:
    kind: Kind
    quantiles: bool
    model: models.Model
    train: Windows
    test: Windows

    @cached_property
    def output(self) -> np.ndarray:
        return self.test.panel.units.decode(self.model(*self.test.streams), self.test.series)

    @property
    def forecast(self) -> np.ndarray:
        return self.output[..., 1] if self.quantiles else self.output

    def points(self, *streams: np.ndarray) -> np.ndarray:
        output = self.model(*streams)
        return output[..., 1] if self.quantiles else output

    def function(self) -> Callable[..., np.ndarray]:
        """The model, as a function of just the streams that the data has."""
        panel = self.test.panel

        def complete(static: np.ndarray | None, dynamic: np.ndarray, future: np.ndarray | None) -> np.ndarray:
            static = np.empty((len(dynamic), 0), np.float32) if static is None else static
            future = np.empty((len(dynamic), panel.table.horizon, 0), np.float32) if future is None else future
            output = self.model(static, dynamic, future)
            return output[..., None] if self.quantiles else output

        if panel.several:
            return complete if panel.future else lambda static, dynamic: complete(static, dynamic, None)
        if panel.future:
            return lambda dynamic, future: complete(None, dynamic, future)
        return lambda dynamic: complete(None, dynamic, None)

    def config(self) -> dict[str, Any]:
        panel = self.test.panel
        table = panel.table

        def units(name: str) -> dict[str, float]:
            return {"offset": float(panel.scales[name].offset[0]), "scale": float(panel.scales[name].scale[0])}

        target = {"name": table.target, "past": table.target} | ({} if panel.several else units(table.target))
        inputs = [name for name in (*panel.past, *panel.future) if panel.scales[name] is not panel.units]
        config = {"step": table.step, "target": target | ({"transform": "log"} if table.log else {})}
        config |= {"features": {name: units(name) for name in inputs}, "groups": panel.groups}
        return config | ({"quantiles": list(models.QUANTILES)} if self.quantiles else {})


def _complete_windows(panel: Panel, first: int, end: int, most: int) -> Windows:
    """The latest `most` windows with targets in [first, end), at a stride that visits every part of the season.

    The stride may leave a quarter too many, of which the oldest are dropped.
    """
    table = panel.table
    origins = np.arange(max(first, table.lookback), end - table.horizon + 1)

    def whole(columns: list[np.ndarray], start: int, stop: int) -> np.ndarray:
        gaps = np.pad(np.isnan(columns).any(axis=0).cumsum(axis=1), ((0, 0), (1, 0)))
        return gaps[:, origins + stop] == gaps[:, origins + start]

    usable = whole([carried_forward(panel.columns[name]) for name in panel.past], -table.lookback, 0)
    usable &= whole([panel.columns[name] for name in (table.target, *panel.future)], 0, table.horizon)
    strides = (k for k in itertools.count(1) if math.gcd(k, math.lcm(*panel.step.seasons)) == 1)
    stride = next(k for k in strides if usable[:, ::k].sum() <= 1.25 * most)
    usable = usable[:, ::stride]
    from_here_on = usable.sum(axis=0)[::-1].cumsum()[::-1]
    series, places = np.nonzero(usable & (from_here_on <= most))
    return Windows(panel, series, origins[::stride][places])


def naive_forecasts(windows: Windows) -> dict[str, np.ndarray]:
    panel, series = windows.panel, windows.series[:, None]
    known, training = pd.DataFrame(panel.y.T).ffill().to_numpy().T, panel.y[:, : panel.cut]
    last = known[series, windows.origins[:, None] - 1]
    forecasts = {"last": last, "mean": np.nanmean(training, 1)[series], "median": np.nanmedian(training, 1)[series]}
    for season in panel.step.seasons:
        then = windows.ahead - season * (1 + np.arange(panel.table.horizon) // season)
        values = known[series, then.clip(min=0)]
        forecasts[f"season-{season}"] = np.where((then >= 0) & np.isfinite(values), values, last)
    return {name: np.broadcast_to(values, windows.actual.shape) for name, values in forecasts.items()}


def validation_errors(train: Windows) -> tuple[dict[Kind, float], float]:
    """MAEs on the last fifth of the training period, after a fit on the rest: each kind's, and the best naive one."""
    panel = replace(train.panel, cut=round(0.8 * train.panel.cut))
    parts = (train.origins + panel.table.horizon <= panel.cut, train.origins >= panel.cut)
    early, late = (Windows(panel, train.series[part], train.origins[part]) for part in parts)
    trials = {kind: models.fit(kind, panel, early.streams, early.target, early.origins) for kind in models.LEARNERS}
    trials["average"] = models.average(list(trials.values()))

    def mae(forecast: np.ndarray) -> float:
        return float(np.abs(forecast - late.actual).mean())

    errors = {kind: mae(panel.units.decode(model(*late.streams), late.series)) for kind, model in trials.items()}
    return errors, min(map(mae, naive_forecasts(late).values()))


def chosen(listed: Kind, errors: dict[Kind, float], naive: float) -> Kind:
    """The listed kind, if within 5% of the best single kind and no worse than naive; else the best, or the average."""
    best = min(errors[kind] for kind in models.LEARNERS)
    return listed if errors[listed] <= min(1.05 * best, naive) else min(errors, key=errors.__getitem__)


def fitted(kind: Kind, quantiles: bool, train: Windows, test: Windows) -> Job:
    fit = models.fit_quantiles if quantiles else models.fit
    return Job(kind, quantiles, fit(kind, train.panel, train.streams, train.target, train.origins), train, test)


def sound_jobs(panel: Panel) -> tuple[Job, Job]:
    """A job that forecasts points, and one that forecasts quantiles, each of a kind chosen in validation."""
    many = len(panel.series) >= 20
    train = _complete_windows(panel, 0, panel.cut, 6000 if many else 4000)
    test = _complete_windows(panel, panel.cut, len(panel.times), 2500 if many else 1000)
    errors, naive = validation_errors(train)
    first, second = (chosen(listed, errors, naive) for listed in panel.table.kinds)
    return fitted(first, False, train, test), fitted(second, True, train, test)
