"""Models in order of their loss, on the forecasts that all of them made."""

from collections.abc import Sequence

import numpy as np

from reportgen.backtest.backtest import Forecast
from reportgen.records import Array, record

FEWEST_SHARED = 0.2  # of the most that any model made. One that would leave the others fewer is not ranked


@record
class Ranking:
    forecasts: list[Forecast]  # best first
    unranked: list[Forecast]
    shared: Array  # (windows, horizon) mask
    levels: tuple[float, ...]  # the quantiles that all those with intervals have
    by_wis: bool
    losses: list[float]  # in that order, if there are several


def rank(forecasts: Sequence[Forecast], actual: Array, keep: Forecast | None = None) -> Ranking:
    made = {forecast: ~np.isnan(forecast.point + actual) for forecast in forecasts}
    counts = {forecast: int(own.sum()) for forecast, own in made.items()}
    ranked = sorted(forecasts, key=lambda own: (own is not keep, -counts[own]))
    least, shared, unranked = FEWEST_SHARED * counts[ranked[0]], made[ranked[0]], []
    for forecast in ranked[1:]:
        if (both := shared & made[forecast]).sum() >= max(least, 1):
            shared = both
        else:
            unranked.append(forecast)
    ranked = [forecast for forecast in forecasts if forecast not in unranked]
    with_intervals = [set(own.levels) for own in ranked if len(own.levels) > 1]
    levels = tuple(sorted(set.intersection(*with_intervals))) if with_intervals else ()
    by_wis = len(levels) > 1 and len(with_intervals) == len(ranked)

    def loss(forecast: Forecast) -> float:
        losses = forecast.interval_score(actual, levels) if by_wis else np.abs(forecast.point - actual)
        return (
            float(np.nan_to_num(np.mean(losses, where=shared & ~np.isnan(losses)), nan=np.inf)) if shared.any() else 0
        )

    losses = {forecast: loss(forecast) for forecast in ranked if ranked[1:]}
    ranked.sort(key=lambda own: losses.get(own, 0))
    return Ranking(ranked, unranked, shared, levels if len(levels) > 1 else (), by_wis, sorted(losses.values()))
