"""A model with one input is explained by stretches of its past, such as the same time a season ago."""

from itertools import pairwise

from reportgen.analyses.accuracy.naive import long_seasons
from reportgen.backtest.backtest import Backtest
from reportgen.experiment.permutation import Part

RECENT = 3  # steps
MOST_SEASONS = 2
WITHOUT_SEASON = (1, 4, 16, 64)


def stretches(backtest: Backtest) -> list[Part]:
    """Newest first. None if the model has any other input that varies within a series."""
    assert backtest.covariates
    covariates, lookback = backtest.covariates, backtest.lookback
    past = covariates.windows.names["dynamic"]
    if len(past) != 1 or set(covariates.columns) - {*past, *covariates.between} or lookback < 2:
        return []
    seasons = [steps - (backtest.gap or 0) for steps in sorted(long_seasons(backtest).values())]
    seasons = [steps for steps in seasons if 1 < steps <= lookback][:MOST_SEASONS]
    edges = {edge for steps in seasons for edge in (max(steps - backtest.horizon, 0), steps)} or set(WITHOUT_SEASON)
    if seasons and min(edges - {0}) > RECENT:
        edges.add(1 if seasons[0] < 4 * RECENT else RECENT)
    ordered = sorted({0, lookback} | {edge for edge in edges if edge < lookback})
    return [Part(past, lookback - high, lookback - low) for low, high in pairwise(ordered)] if ordered[2:] else []
