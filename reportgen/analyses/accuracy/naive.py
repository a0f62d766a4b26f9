"""Naive forecasts, which repeat the target's own earlier values."""

import numpy as np

from reportgen.backtest.backtest import Backtest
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
    seasons = {name: steps for name, steps in long_seasons(backtest).items() if name not in forecasts}
    if not forecasts or backtest.gap is None:
        return forecasts
    stand_in = list(forecasts.values())[-1]
    for name, season in seasons.items():
        values = backtest.known.around(slice(None), season_ago(backtest, season) - backtest.gap)
        if np.isfinite(values).mean() >= MOSTLY_KNOWN and (backtest.by_cutoff or season != backtest.gap + 1):
            forecasts[name] = np.where(np.isnan(values), stand_in, values)
    return forecasts


def long_seasons(backtest: Backtest) -> dict[str, int]:
    season, frequency = backtest.season or 1, backtest.frequency
    seasons = {"seasonal": season} if season > 1 else {}
    if frequency:
        year = YEAR if frequency.by_months else 52 * WEEK  # which keeps the weekday
        for name, seconds in (("last-week", WEEK), ("last-year", year)):
            steps, left_over = divmod(seconds, frequency.seconds)
            if not left_over and steps > season:
                seasons[name] = steps
    return seasons
