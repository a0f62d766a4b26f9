"""Naive forecasts, which repeat the target's own earlier values."""

import numpy as np

from reportgen.backtest.backtest import Backtest
from reportgen.backtest.timeline import series_step_key, step_keys
from reportgen.data.frequency import WEEK, YEAR
from reportgen.records import Array, Rows

MOSTLY_KNOWN = 0.5  # share of its values that the windows must hold for a longer season to be a baseline


def season_ago(backtest: Backtest, season: int) -> Array:
    """For each forecast step, the latest past step of the same phase, counting back from -1."""
    return ((backtest.gap or 0) + np.arange(backtest.horizon)) % season - season


def from_own_history(backtest: Backtest, rows: Rows) -> dict[str, Array]:
    """Those that need only each window's own history, shortest reach first."""
    if backtest.history is None:
        return {}
    past, season = backtest.history(rows), backtest.season
    forecasts = {"persistence": past[:, np.full(backtest.horizon, -1)]}
    if season and 1 < season <= past.shape[1] and backtest.gap is not None:
        forecasts["seasonal"] = past[:, season_ago(backtest, season)]
    return forecasts


def naive_forecasts(backtest: Backtest) -> dict[str, Array]:
    """Seasons longer than the lookback come from other windows. Where those lack a value, the shorter one stands in."""
    forecasts = from_own_history(backtest, slice(None))
    seasons = {name: steps for name, steps in _seasons(backtest).items() if name not in forecasts}
    if not forecasts or not seasons or backtest.gap is None or not (splits := _keyed_splits(backtest)):
        return forecasts
    keys, values = _known_values(splits, backtest.gap)
    stand_in, starts = list(forecasts.values())[-1], splits[0][1]
    for name, season in seasons.items():
        wanted = starts[:, None] + season_ago(backtest, season) - backtest.gap
        nearest = np.searchsorted(keys, wanted).clip(max=len(keys) - 1)
        found = (keys[nearest] == wanted) & ~np.isnan(values[nearest])
        if found.mean() >= MOSTLY_KNOWN:
            forecasts[name] = np.where(found, values[nearest], stand_in)
    return forecasts


def _seasons(backtest: Backtest) -> dict[str, int]:
    season, frequency = backtest.season or 1, backtest.frequency
    seasons = {"seasonal": season} if season > 1 else {}
    if frequency:
        year = YEAR if frequency.by_months else 52 * WEEK  # which keeps the weekday
        for name, seconds in (("last-week", WEEK), ("last-year", year)):
            steps, left_over = divmod(seconds, frequency.seconds)
            if not left_over and steps > season:
                seasons[name] = steps
    return seasons


def _keyed_splits(test: Backtest) -> list[tuple[Backtest, Array]]:
    """The test and, if its times are of the same kind, training: each with the key of every window's first step."""
    timeline, train = test.timeline, test.training
    if timeline.step_length and not timeline.unnamed_series:
        splits = [test]
        if (
            train
            and train.timeline.dated
            and timeline.dated
            and (train.timeline.names is None) == (timeline.names is None)
        ):
            splits.append(train)
        starts = step_keys([split.timeline for split in splits], timeline.step_length)
        told_apart = len(np.unique(starts[0])) == len(test)  # several series with no names are not
        return list(zip(splits, starts, strict=True)) if told_apart else []
    return [(test, series_step_key(timeline.chains.chain, timeline.chains.position))] if timeline.chains else []


def _known_values(splits: list[tuple[Backtest, Array]], gap: int) -> tuple[Array, Array]:
    """The key of every moment at which the target is known, in order, and its value."""
    keys, values = [], []
    for split, starts in splits:
        order = np.argsort(starts)
        history = split.history(slice(None)) if split.history else None
        for part, offset in ((history, -split.lookback - gap), (split.actual, 0)):
            if part is not None:
                width = part.shape[1]
                fresh = np.diff(starts[order], prepend=starts.min() - width)  # each window adds only its last steps
                rows, steps = np.nonzero(np.arange(width) >= width - fresh[:, None])
                keys.append(starts[order[rows]] + offset + steps)
                values.append(part[order[rows], steps])
    distinct, first = np.unique(np.concatenate(keys), return_index=True)
    return distinct, np.concatenate(values)[first]
