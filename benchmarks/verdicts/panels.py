"""A table on a regular grid of series and times, with its calendar inputs and the scales of its training period."""

from dataclasses import dataclass, replace
from pathlib import Path
from typing import NamedTuple, Self

import numpy as np
import pandas as pd

from .table import Table


class Step(NamedTuple):
    frequency: str
    seasons: tuple[int, ...]  # in steps, the shortest first
    period: str  # the next longer unit of the calendar
    slip: pd.DateOffset  # a likely error of the clock


STEPS = {
    "1min": Step("min", (10,), "10min", pd.DateOffset(hours=5)),
    "1h": Step("h", (24, 168), "D", pd.DateOffset(hours=5)),
    "1d": Step("D", (7, 364), "W", pd.DateOffset(days=1)),
    "1w": Step("7D", (52,), "M", pd.DateOffset(weeks=4)),
    "1mo": Step("MS", (12,), "Q", pd.DateOffset(months=1)),
    "3mo": Step("QS", (4,), "Y", pd.DateOffset(months=3)),
}


def calendar(cycle: str, times: pd.DatetimeIndex, step: str) -> dict[str, np.ndarray]:
    def waves(turn: pd.Index, harmonics: int) -> dict[str, np.ndarray]:
        return {
            f"{cycle}_{wave.__name__}{k if k > 1 else ''}": wave(2 * np.pi * k * turn.to_numpy())
            for k in range(1, harmonics + 1)
            for wave in (np.sin, np.cos)
        }

    match cycle:
        case "hour":
            return waves(times.hour / 24, 2)
        case "weekday" if step == "1h":
            return waves(times.dayofweek / 7, 1) | {"weekend": 1.0 * (times.dayofweek >= 5)}
        case "weekday":
            return {f"weekday_{day}": 1.0 * (times.dayofweek == day) for day in range(7)}
        case "month":
            return waves(times.month / 12, 2)
        case "quarter":
            return {f"quarter_{quarter}": 1.0 * (times.quarter == quarter) for quarter in range(1, 5)}
        case _:
            return waves(times.dayofyear / 365.25, 1)


@dataclass(frozen=True)
class Scale:
    """Real value = inverse(offset + scale × model value), with an offset and a scale for each series."""

    offset: np.ndarray
    scale: np.ndarray
    log: bool = False

    def encode(self, real: np.ndarray, series: np.ndarray) -> np.ndarray:
        values = np.log(np.maximum(real, 1e-9)) if self.log else real
        return ((values.T - self.offset[series]) / self.scale[series]).T

    def decode(self, values: np.ndarray, series: np.ndarray) -> np.ndarray:
        real = (self.offset[series] + self.scale[series] * values.T).T
        return np.exp(np.minimum(real, 60)) if self.log else real


@dataclass(frozen=True)
class Panel:
    table: Table
    series: np.ndarray
    times: pd.DatetimeIndex
    cut: int  # the first step of the test
    columns: dict[str, np.ndarray]  # each (series, times), in real units, with NaN where nothing was recorded
    scales: dict[str, Scale]
    past: tuple[str, ...]  # the target first
    future: tuple[str, ...]
    static: np.ndarray  # (series, 2): the size and the variation of each series in training
    groups: dict[str, list[str]]

    @property
    def y(self) -> np.ndarray:
        return self.columns[self.table.target]

    @property
    def units(self) -> Scale:
        return self.scales[self.table.target]

    @property
    def step(self) -> Step:
        return STEPS[self.table.step]

    @property
    def several(self) -> bool:
        return len(self.series) > 1

    def scaled(self, name: str) -> np.ndarray:
        return self.scales[name].encode(self.columns[name], np.arange(len(self.series)))

    def edit(self, columns: dict[str, np.ndarray]) -> Self:
        return replace(self, columns=self.columns | columns)


def is_flag(values: np.ndarray) -> bool:
    return bool(np.isin(values[np.isfinite(values)], (0, 1)).all())


def standard_scale(training: np.ndarray) -> Scale:
    ones = np.ones(len(training))
    if is_flag(training):
        return Scale(0 * ones, ones)
    return Scale(np.nanmean(training) * ones, np.nanstd(training) * ones)


def _target_scale(training: np.ndarray, log: bool) -> Scale:
    if log:
        logs = np.log(training)
        return Scale(np.nanmean(logs, axis=1), np.nanstd(logs, axis=1), log=True)
    if len(training) == 1:
        return standard_scale(training)
    return Scale(np.zeros(len(training)), np.nanmean(np.abs(training), axis=1))


def load(table: Table, folder: Path) -> Panel:
    rows = table.read(folder / table.file).reset_index(drop=True)
    rows = rows.assign(series=rows.get("series", "all"))
    times = pd.date_range(rows.time.min(), rows.time.max(), freq=STEPS[table.step].frequency)
    cut = round(len(times) * (1 - table.test))

    def grid(name: str) -> pd.DataFrame:
        return rows.pivot(index="series", columns="time", values=name).reindex(columns=times).astype(float)

    target = grid("y")
    training = target.iloc[:, :cut]
    kept = ((training.count(axis=1) >= cut / 2) & (training.std(axis=1) > 0)).to_numpy()
    y = target.to_numpy()[kept]
    inputs = (*table.past, *table.known, *filter(None, [table.component]))
    columns = {name: grid(name).to_numpy()[kept] for name in inputs}
    scales = {name: standard_scale(values[:, :cut]) for name, values in columns.items()}
    columns[table.target], scales[table.target] = y, _target_scale(y[:, :cut], table.log)

    future, groups = list(table.known), {}
    for cycle in table.cycles:
        for name, values in calendar(cycle, times, table.step).items():
            columns[name], scales[name] = np.tile(values, (len(y), 1)), Scale(np.zeros(len(y)), np.ones(len(y)))
            future.append(name)
            if name != "weekend":
                groups.setdefault(cycle, []).append(name)

    size = np.nanmean(np.abs(y[:, :cut]), axis=1)
    static = np.column_stack([np.log(size), np.nanstd(y[:, :cut], axis=1) / size])
    static = (static - static.mean(axis=0)) / (static.std(axis=0) + 1e-9)
    series, past = target.index.to_numpy(str)[kept], (table.target, *table.past)
    return Panel(table, series, times, cut, columns, scales, past, tuple(future), static, groups)
