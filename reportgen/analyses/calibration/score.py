"""The weighted interval score (Bracher et al. 2021), its three parts, and that of a naive forecast with intervals."""

import numpy as np
from scipy import special

from reportgen.analyses.accuracy.baselines import baseline_forecasts
from reportgen.analyses.accuracy.mase import series_changes
from reportgen.analyses.audit import Audit
from reportgen.analyses.calibration import IntervalScore
from reportgen.backtest.backtest import Forecast, pinball
from reportgen.records import Array
from reportgen.stats.summaries import gap_mean

DEVIATIONS = (np.pi / 2) ** 0.5  # of a normal variable, in one of its mean absolute deviations


def interval_score(audit: Audit) -> IntervalScore | None:
    backtest, forecast = audit.backtest, audit.backtest.forecast
    if backtest.actual is None or len(forecast.levels) < 2:
        return None
    actual = backtest.scored(backtest.actual)
    scores = forecast.interval_score(actual)
    if np.isnan(scores).all():
        return None
    actual = np.where(np.isnan(scores), np.nan, actual)
    wis, (width, over) = backtest.blocks.mean(scores, floor=0), _width_and_over(forecast, actual)
    found = {
        name: own for name in ("persistence", "seasonal") if (own := _naive_scores(audit, name, actual)) is not None
    }
    if not found:
        return IntervalScore(wis, width, over, max(wis.value - width - over, 0))
    naive = min(found, key=lambda name: float(gap_mean(found[name]) / gap_mean(found[name] * 0 + scores).clip(1e-300)))
    skill = backtest.blocks.ratio(found[naive] - scores, found[naive])
    return IntervalScore(
        wis, width, over, max(wis.value - width - over, 0), naive, float(gap_mean(found[naive])), skill
    )


def _width_and_over(forecast: Forecast, actual: Array) -> tuple[float, float]:
    """An interval costs its width, and how far the actual value lies outside it. Any other quantile has no width."""
    width = over = 0.0
    unpaired = set(forecast.levels)
    for low, high in forecast.central_intervals():
        unpaired -= {low, high}
        width += low * float(gap_mean(forecast.quantile(high) - forecast.quantile(low) + 0 * actual))
        over += float(gap_mean((forecast.quantile(low) - actual).clip(0)))
    over += sum((1 - level) * float(gap_mean((forecast.quantile(level) - actual).clip(0))) for level in unpaired)
    return 2 * width / len(forecast.levels), 2 * over / len(forecast.levels)


def _naive_scores(audit: Audit, name: str, actual: Array) -> Array | None:
    """Its errors are taken as normal, as large as the series' usual change, and growing as a random walk's do."""
    backtest, point = audit.backtest, baseline_forecasts(audit).get(name)
    lag = 1 if name == "persistence" else backtest.season or 1
    if point is None or (changes := series_changes(audit, lag)) is None:
        return None
    walked = ((backtest.gap or 0) + np.arange(backtest.horizon)) // lag + 1
    deviations = DEVIATIONS * changes[0][backtest.timeline.named_series()[1], None] * np.sqrt(walked)
    floor, levels = 0 if np.nanmin(backtest.known.values) >= 0 else -np.inf, backtest.forecast.levels
    losses = sum(pinball((point + special.ndtri(level) * deviations).clip(floor), actual, level) for level in levels)
    return 2 * np.asarray(losses) / len(levels) if np.nansum(losses) else None
