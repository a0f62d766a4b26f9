import numpy as np

from reportgen.analyses.accuracy import Accuracy, Baseline, SeriesAccuracy
from reportgen.analyses.accuracy.baselines import baseline_forecasts, labelled_training
from reportgen.analyses.accuracy.mase import measure_mase
from reportgen.analyses.accuracy.outliers import find_outliers
from reportgen.analyses.accuracy.segments import summarise_segments
from reportgen.analyses.audit import Audit
from reportgen.backtest.backtest import Backtest
from reportgen.records import Array
from reportgen.stats.summaries import gap_mean, group_means

LISTED_SERIES = 12
ONE_SIGNED = 0.9  # the total over the total size, from which values of the other sign are strays


def compute(audit: Audit) -> Accuracy:
    backtest = audit.backtest
    assert backtest.actual is not None
    errors, blocks, actual = backtest.absolute_errors, backtest.blocks, backtest.scored(backtest.actual)

    def errors_of(forecast: Array) -> Array:
        """A baseline is scored only where the model is."""
        return np.abs(forecast - actual)

    baselines = []
    for name, forecast in baseline_forecasts(audit).items():
        theirs = errors_of(forecast)
        if not np.isnan(theirs).all():
            mae, difference = blocks.mean(theirs, floor=0), blocks.mean(errors - theirs)
            squared = float(gap_mean(theirs**2)), blocks.mean(errors**2 - theirs**2)
            baselines.append(Baseline(name, mae, difference, gap_mean(theirs, axis=0), *squared))
    # One that could not forecast the first windows is ranked as the model stands to it on the rest.
    baselines.sort(key=lambda own: own.mae.value / (own.mae.value + own.difference.value or 1))
    by_series = _by_series(backtest, errors_of(baseline_forecasts(audit)[baselines[0].name]) if baselines else None)
    sizes = errors_of(np.zeros(1))
    size, (mase, mase_scale) = gap_mean(sizes), measure_mase(audit)
    return Accuracy(
        mse=float(gap_mean(np.square(errors))),
        mae=blocks.mean(errors, floor=0),
        bias=blocks.mean(backtest.errors),
        by_step=gap_mean(errors, axis=0),
        baselines=tuple(baselines),
        cross_fitted=labelled_training(backtest) is None,
        worst_series=tuple(by_series[:LISTED_SERIES]),
        series_behind=sum(row.baseline_mae is not None and row.baseline_mae < row.mae for row in by_series),
        wape=float(gap_mean(errors) / size) if size else None,
        mase=mase,
        segments=summarise_segments(backtest),
        outliers=find_outliers(backtest),
        mase_scale=mase_scale,
        relative_bias=blocks.ratio(backtest.errors, sizes) if size else None,
        signed=bool(abs(gap_mean(backtest.actual)) < ONE_SIGNED * size),
    )


def _by_series(backtest: Backtest, baseline_errors: Array | None) -> list[SeriesAccuracy]:
    """The named series that have a scored forecast, worst first."""
    names, codes = backtest.timeline.named_series()
    if len(names) == 1:
        return []
    windows = np.bincount(codes, ~np.isnan(backtest.window_mae)).astype(int)
    mae, bias = group_means(codes, backtest.absolute_errors), group_means(codes, backtest.errors)
    theirs = np.full(len(names), np.nan) if baseline_errors is None else group_means(codes, baseline_errors)
    columns = zip(names, windows.tolist(), mae.tolist(), theirs.tolist(), bias.tolist(), strict=True)
    rows = [
        SeriesAccuracy(name, count, error, None if np.isnan(baseline) else baseline, lean)
        for name, count, error, baseline, lean in columns
        if count
    ]
    return sorted(rows, key=lambda row: -row.mae)
