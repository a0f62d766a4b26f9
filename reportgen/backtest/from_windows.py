"""A backtest from a model's windows. What the config leaves open is read from their values."""

from dataclasses import replace

import numpy as np

from reportgen.backtest.backtest import Backtest
from reportgen.backtest.covariates import Covariates
from reportgen.backtest.series import Series
from reportgen.backtest.target_lags import TargetLags, find_target_lags
from reportgen.backtest.timeline import Timeline, arrange, is_dated
from reportgen.config import Config, Units
from reportgen.data.frequency import DAY, Frequency, season_length
from reportgen.data.windows import Windows
from reportgen.records import Array
from reportgen.stats.sampling import evenly

SEASONAL_DIP = 0.8  # of the change over some shorter lag
LONGEST_SEASON = 400  # steps


def backtest_of(
    windows: Windows, train: Windows | None, config: Config, horizon: int, output: int = 0
) -> tuple[Backtest, Config]:
    """The backtest of one output, as yet without forecasts, and the config with what the windows add to it."""
    frequency = Frequency.parse(config.step) if config.step else None

    def timeline_of(split: Windows, step_length: float | None) -> Timeline:
        if frequency and is_dated(split.time):
            step_length = frequency.seconds
        past = split.inputs["dynamic"]
        if "dynamic" in split.missing:  # overlapping windows must agree, which their stand-ins need not
            past = np.where(split.missing["dynamic"], 0, past)
        return arrange(len(split), horizon, names=split.series, starts=split.time, step_length=step_length, past=past)

    timeline = timeline_of(windows, None)
    declared = windows.names["dynamic"].index(config.target.past) if config.target.past else None
    lags = find_target_lags(windows, timeline, output, declared)
    if lags and lags.step_length and not timeline.step_length:
        timeline = timeline_of(windows, lags.step_length)
    if lags is None and declared is not None:
        lags = TargetLags(declared, Units())
    train_timeline = None
    if train:
        train_timeline = timeline_of(train, timeline.step_length if is_dated(train.time) == timeline.dated else None)

    if frequency is None and timeline.dated and timeline.step_length and timeline.step_length >= 1:
        frequency = Frequency.from_seconds(round(timeline.step_length))
    starts = timeline.starts
    if frequency and frequency.seconds >= DAY and is_dated(starts) and np.all(starts == np.asarray(starts, "M8[D]")):
        config = replace(config, timezone=None)  # a date is the same day everywhere
    # The config is stored and the windows are not, so it records that they had scales of their own.
    config = replace(config, target=replace(config.target, by_window=windows.scaled_by_window))
    if lags:
        config = _with_units_of_lags(config, windows.names["dynamic"][lags.column], lags)

    def backtest(split: Windows, own_timeline: Timeline) -> Backtest:
        target = None if split.target is None else split.target[:, :, output]
        covariates = Covariates(split, config, horizon, Series(own_timeline), target, lags)
        return Backtest(
            timeline=own_timeline,
            horizon=horizon,
            actual=None if target is None else covariates.scale.real(target),
            frequency=frequency,
            zone=config.timezone,
            history=covariates.history if lags else None,
            lookback=split.lookback,
            gap=lags.gap if lags else 0,
            covariates=covariates,
        )

    test = backtest(windows, timeline)
    season = config.target.season or _season(test)
    training = replace(backtest(train, train_timeline), season=season) if train and train_timeline else None
    return replace(test, season=season, training=training), config


def _with_units_of_lags(config: Config, name: str, lags: TargetLags) -> Config:
    """The input that holds the target's history has the target's real units, however it was scaled."""
    target, way = config.target, lags.to_target
    if name in config.features or target.by_window or not isinstance(way, Units):
        return config
    if name == target.past and (way.offset, way.scale) == (0, 1):
        return config
    units = Units(target.unit, target.offset + target.scale * way.offset, target.scale * way.scale, target.transform)
    return replace(config, features=config.features | {name: units})


def _season(backtest: Backtest) -> int | None:
    """The calendar's shortest cycle or, with no frequency, the lag at which the target repeats itself best."""
    covariates = backtest.covariates
    if covariates is None or covariates.lags is None:
        return None
    if backtest.frequency:
        return season_length(backtest.frequency.seconds)
    rows = evenly(len(backtest), 256)
    return _best_lag(covariates.trajectory(rows) if backtest.gap == 0 else covariates.scaled_history(rows))


def _best_lag(values: Array) -> int | None:
    if values.shape[1] < 4:
        return None
    lags = np.arange(1, min(values.shape[1] - 1, LONGEST_SEASON) + 1)
    change = np.array([np.abs(values[:, lag:] - values[:, :-lag]).mean() for lag in lags])
    dips = change < SEASONAL_DIP * np.maximum.accumulate(change)
    if not dips.any():
        return None
    # A multiple of the season dips as deep, so the first dip that comes close to the deepest is taken.
    # The longest lag is none, as the dip may go on beyond it.
    lowest_nearby = (change <= np.append(change[1:], -np.inf)) & (change <= np.append(np.inf, change[:-1]))
    found = lags[dips & lowest_nearby & (change <= 1.1 * change[dips].min())]
    return int(found[0]) if len(found) else None
