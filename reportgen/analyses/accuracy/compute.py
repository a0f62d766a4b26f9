import numpy as np

from reportgen.analyses.accuracy import Accuracy, Baseline, SeriesAccuracy
from reportgen.analyses.accuracy.baselines import baseline_forecasts, is_cross_fitted
from reportgen.analyses.accuracy.outliers import find_outliers
from reportgen.analyses.accuracy.segments import summarise_segments
from reportgen.analyses.audit import Audit
from reportgen.backtest.backtest import Backtest
from reportgen.records import Array
from reportgen.stats.sampling import batch_places
from reportgen.stats.summaries import gap_mean, group_means

LISTED_SERIES = 12


def compute(audit: Audit) -> Accuracy:
    backtest = audit.backtest
    assert backtest.actual is not None
    errors, blocks = np.abs(backtest.errors), backtest.blocks

    def errors_of(forecast: Array) -> Array:
        """A baseline is scored only where the model is."""
        return np.where(np.isnan(errors), np.nan, np.abs(forecast - backtest.actual))

    baselines = []
    for name, forecast in baseline_forecasts(audit).items():
        theirs = errors_of(forecast)
        if not np.isnan(theirs).all():
            mae, difference = blocks.mean(theirs, floor=0), blocks.mean(errors - theirs)
            baselines.append(Baseline(name, mae, difference, gap_mean(theirs, axis=0)))
    baselines.sort(key=lambda baseline: baseline.mae.value)
    by_series = _by_series(backtest, errors_of(baseline_forecasts(audit)[baselines[0].name]) if baselines else None)
    listed = [row for row in by_series if row.windows >= audit.config.fewest_windows]
    size = gap_mean(errors_of(np.zeros(1)))
    return Accuracy(
        mse=float(gap_mean(np.square(errors))),
        mae=blocks.mean(errors, floor=0),
        bias=blocks.mean(backtest.errors),
        by_step=gap_mean(errors, axis=0),
        baselines=tuple(baselines),
        cross_fitted=is_cross_fitted(backtest),
        worst_series=tuple(listed[:LISTED_SERIES]),
        series_behind=sum(row.baseline_mae is not None and row.baseline_mae < row.mae for row in by_series),
        wape=float(gap_mean(errors) / size) if size else None,
        mase=_mase(backtest),
        segments=summarise_segments(backtest),
        outliers=find_outliers(backtest, audit.config),
    )


def _by_series(backtest: Backtest, baseline_errors: Array | None) -> list[SeriesAccuracy]:
    """The named series that have a scored forecast, worst first."""
    names, codes = backtest.timeline.named_series()
    if len(names) == 1:
        return []
    windows = np.bincount(codes, ~np.isnan(backtest.window_mae)).astype(int)
    mae, bias = group_means(codes, np.abs(backtest.errors)), group_means(codes, backtest.errors)
    theirs = np.full(len(names), np.nan) if baseline_errors is None else group_means(codes, baseline_errors)
    columns = zip(names, windows.tolist(), mae.tolist(), theirs.tolist(), bias.tolist(), strict=True)
    rows = [
        SeriesAccuracy(name, count, error, None if np.isnan(baseline) else baseline, lean)
        for name, count, error, baseline, lean in columns
        if count
    ]
    return sorted(rows, key=lambda row: -row.mae)


def _mase(backtest: Backtest) -> float | None:
    """Each error is scaled by its series' seasonal change, taken from training if the series was there."""
    scales, training = _seasonal_changes(backtest), backtest.training
    if training and (training.timeline.names is None) == (backtest.timeline.names is None):
        scales |= _seasonal_changes(training)
    names, codes = backtest.timeline.named_series()
    scale = np.array([scales.get(name, np.nan) for name in names])[codes, None]
    mase = float(gap_mean(np.abs(backtest.errors) / scale))
    return None if np.isnan(mase) else mase


def _seasonal_changes(backtest: Backtest) -> dict[str, float]:
    """By series, the mean change of the target over one season or, if the windows hold none, over one step."""
    names, codes = backtest.timeline.named_series()
    changes = np.empty(len(codes))
    for rows in batch_places(len(codes), 8192):
        known = [backtest.history(rows)] if backtest.history else []
        if backtest.actual is not None:
            known.append(backtest.actual[rows])
        if sum(part.shape[1] for part in known) < 2:
            return {}
        values = np.hstack(known)
        lag = backtest.season if backtest.season and backtest.season < values.shape[1] else 1
        changes[rows] = gap_mean(np.abs(values[:, lag:] - values[:, :-lag]), axis=1)
    return {name: float(mean) for name, mean in zip(names, group_means(codes, changes), strict=True) if mean > 0}
