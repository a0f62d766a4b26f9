"""The size and shape of a backtest, as an audit records them."""

import numpy as np

from reportgen.backtest.backtest import Backtest
from reportgen.backtest.sample import Sample
from reportgen.backtest.timeline import Timeline
from reportgen.results.scope import Feature, Scope


def describe(sample: Sample) -> Scope:
    backtest, timeline, covariates = sample.backtest, sample.backtest.timeline, sample.backtest.covariates
    windows = covariates.windows if covariates else None
    features = [Feature(n, covariates.stream(n), sd) for n, sd in covariates.deviations.items()] if covariates else []
    absent = windows.absent_series if windows else ()
    return Scope(
        model=backtest.forecast.name,
        given=windows.given if windows else len(backtest),
        usable=len(backtest),
        audited=len(sample),
        train=len(backtest.training) if backtest.training else None,
        series=len(backtest.series.sizes if timeline.names is None else timeline.named_series()[0]),
        blocks=sample.blocks.count,
        enough=sample.blocks.enough,
        spans_dates=backtest.spans_dates,
        horizon=backtest.horizon,
        lookback=backtest.lookback,
        future_steps=windows.inputs["future"].shape[1] if windows and windows.names["future"] else 0,
        step=str(backtest.frequency) if backtest.frequency else None,
        season=backtest.season,
        lag_feature=covariates.lag_feature if covariates else None,
        has_history=backtest.history is not None,
        gap=backtest.gap or 0,
        quantiles=backtest.forecast.levels,
        point_level=backtest.forecast.point_level,
        features=tuple(features),
        within_series=backtest.series.several,
        reordered=any(_reordered(split.timeline) for split in (backtest, backtest.training) if split),
        hidden_overlap=timeline.hidden_overlap,
        own_scales=bool(windows and windows.scaled_by_window and _scales_vary(backtest)),
        cutoffs=None if timeline.hidden_overlap else len(np.unique(timeline.elapsed(1))),
        unused_arrays=windows.unused if windows else (),
        left_out=windows.left_out if windows else {},
        incomplete=int((~windows.complete).sum()) if windows else 0,
        ahead="by-cutoff" if backtest.by_cutoff else "unknown" if backtest.gap is None else "at-most",
        scored=int(np.sum(~np.isnan(backtest.errors))),
        unscored=backtest.unscored,
        absent_series=len(absent),
        first_absent=absent[:3],
    )


def _scales_vary(backtest: Backtest) -> bool:
    assert backtest.covariates
    levels = backtest.covariates.scale.real(np.tile([0.0, 1.0], (len(backtest), 1)))
    return bool(np.ptp(levels, axis=0).any() and not backtest.series.only_between(levels))


def _reordered(timeline: Timeline) -> bool:
    return timeline.unnamed_series or bool(timeline.starts is None and timeline.chains and timeline.chains.by_shape)
