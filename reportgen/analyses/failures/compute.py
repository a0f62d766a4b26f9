import numpy as np

from reportgen.analyses.accuracy.baselines import baseline_forecasts, best_naive
from reportgen.analyses.accuracy.mase import trained_changes
from reportgen.analyses.audit import Audit
from reportgen.analyses.failures import Bound, BySize, Echo, Failures, Histogram, OverTime, SeriesBreak, Slice
from reportgen.analyses.failures.bounds import find_bounds
from reportgen.analyses.failures.slices import Slicer
from reportgen.analyses.failures.slicings import every_slicing, last_parts
from reportgen.backtest.backtest import Backtest
from reportgen.config import SEVERAL
from reportgen.records import Array
from reportgen.stats.estimate import capped_ratio
from reportgen.stats.sampling import evenly
from reportgen.stats.summaries import gap_mean, gap_median, group_means, group_totals, pooled_quantiles

KEPT_SERIES, FEWEST_SERIES = 24, 3
NOTICEABLE = 0.05  # share of the whole error
TIME_POINTS, SIZE_BINS, HISTOGRAM_BINS = 120, 16, 40
SAMPLED_CELLS = 200_000


def compute(audit: Audit) -> Failures:
    backtest, baselines = audit.backtest, baseline_forecasts(audit)
    assert backtest.actual is not None
    # Forecasts and actual values are compared only where there are both.
    forecast, actual = backtest.scored(backtest.forecast.point), backtest.scored(backtest.actual)
    best, naive = best_naive(audit) or ("step-median", gap_median(actual, 0))
    slicer = Slicer(backtest, naive - actual, audit.config.fewest_windows)
    slices = [found for slicing in every_slicing(audit) for found in slicer.slices(slicing)]

    bounds = tuple(find_bounds(backtest, audit.config.target.unit))
    crossed = max(bounds, key=lambda bound: bound.crossing, default=None)
    rows = evenly(len(actual), max(SAMPLED_CELLS // backtest.horizon, 1))
    scored = ~np.isnan(actual[rows])
    sampled = forecast[rows][scored], actual[rows][scored]
    judged = sum(found.kind == "series" and found.p_worse is not None for found in slices)
    echo = None
    if (last := baselines.get("persistence")) is not None:
        echo = Echo(gap_mean(np.abs(forecast - last), axis=0), gap_mean(np.abs(actual - last), axis=0))
    return Failures(
        naive=best,
        slices=(*_worst_series(slices), *(found for found in slices if found.kind != "series")),
        slices_tried=sum(found.p_worse is not None for found in slices),
        lately=tuple(found for slicing in last_parts(backtest) for found in slicer.slices(slicing)),
        over_time=_over_time(backtest, forecast, actual, naive),
        by_size=_by_size(*sampled, int(scored.any(axis=1).sum()), audit.config.fewest_windows),
        echo=echo,
        bounds=bounds,
        histogram=_histogram(*sampled, crossed) if crossed and crossed.crossing else None,
        series_break=_series_break(audit),
        untested_series=audit.scope.series - judged if audit.scope.series > 1 else 0,
    )


def _worst_series(slices: list[Slice]) -> list[Slice]:
    """Those that clearly differ come first, and among them those that differ most."""

    def standing(found: Slice) -> tuple[bool, float]:
        unclear = min(found.p_worse or 1, found.p_bias or 1) > 1 / len(slices)
        return unclear, -max(min(found.ratio, found.error_ratio), 1 + abs(found.excess_bias))

    return sorted((found for found in slices if found.kind == "series"), key=standing)[:KEPT_SERIES]


def _series_break(audit: Audit) -> SeriesBreak | None:
    """A series that changes its nature fails the naive forecast too, so that no slice would stand out."""
    backtest = audit.backtest
    if backtest.training is None or not backtest.series.several:
        return None
    names, codes = backtest.timeline.named_series()
    totals, counts = group_totals(codes, np.abs(backtest.errors))
    scaled = totals / counts.clip(1) / trained_changes(backtest, backtest.season or 1)
    judged = np.isfinite(scaled) & (np.bincount(codes) >= audit.config.fewest_windows)
    if judged.sum() < FEWEST_SERIES or not (usual := np.median(scaled[judged])):
        return None
    if not (noticeable := judged & (totals >= NOTICEABLE * totals.sum())).any():
        return None
    worst = int(np.where(noticeable, scaled, -1).argmax())
    return SeriesBreak(
        names[worst], capped_ratio(float(scaled[worst]), float(usual), 1), float(totals[worst] / totals.sum())
    )


def _over_time(backtest: Backtest, forecast: Array, actual: Array, naive: Array) -> OverTime | None:
    if (positions := backtest.local_positions()) is None:
        return None
    distinct, ranks = np.unique(positions, return_inverse=True)
    points = min(TIME_POINTS, len(distinct), len(positions) // SEVERAL)
    bins = ranks * points // len(distinct)
    kept = np.bincount(bins, ~np.isnan(backtest.window_mae)) >= SEVERAL
    if kept.sum() < 3:
        return None
    curves = (positions, forecast, actual, np.abs(forecast - actual), np.abs(naive - actual))
    middles, *means = (group_means(bins, values)[kept] for values in curves)
    return OverTime(middles, backtest.timeline.dated, *means)


def _by_size(forecast: Array, actual: Array, windows: int, fewest: int) -> BySize | None:
    bins = min(SIZE_BINS, windows // (SEVERAL * fewest))
    if bins < 3 or not np.ptp(forecast):
        return None
    parts = np.array_split(np.argsort(forecast, kind="stable"), bins)
    ranges = [
        np.insert(pooled_quantiles(actual[part], (0.1, 0.9), max(fewest, 2)), 1, actual[part].mean()) for part in parts
    ]
    return BySize(np.array([forecast[part].mean() for part in parts]), np.transpose(ranges))


def _histogram(forecast: Array, actual: Array, bound: Bound) -> Histogram:
    low, high = np.quantile([forecast, actual], [0.002, 0.998 if bound.side == "above" else 0.99])
    width = (high - low) / HISTOGRAM_BINS or 1.0
    # One edge lies just outside the bound, so that no bar of actual values reaches across it.
    origin = bound.value + width * (1e-3 if bound.side == "above" else -1e-3)
    edges = origin + width * (np.floor((low - origin) / width) + np.arange(HISTOGRAM_BINS + 2))
    return Histogram(edges, *(np.histogram(values, edges)[0] / values.size for values in (forecast, actual)))
