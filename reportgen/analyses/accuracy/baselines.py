"""Simple forecasts that a model worth its complexity should beat."""

from collections.abc import Callable, Iterator

import numpy as np
from scipy import ndimage

from reportgen.analyses.accuracy.naive import naive_forecasts
from reportgen.analyses.accuracy.ridge import fit_ridges
from reportgen.analyses.accuracy.trees import Trees
from reportgen.analyses.audit import Audit, shared
from reportgen.backtest.backtest import Backtest
from reportgen.records import Array
from reportgen.stats.sampling import batch_places, generator, stratified
from reportgen.stats.summaries import gap_mean, gap_median

FOLDS = 5
MIN_FITTED = 5
MAX_FITTED = 8192
MAX_OPERATIONS = 2**33  # of one ridge fit, which limits the windows used when they are very wide
PREDICTED_CELLS = 2**25


@shared
def baseline_forecasts(audit: Audit) -> dict[str, Array]:
    """Each baseline's and each challenger's forecasts for every window."""
    backtest = audit.backtest
    challengers = {forecast.name: forecast.point for forecast in backtest.forecasts[1:]}
    return naive_forecasts(backtest) | _fitted_forecasts(backtest, audit.settings.seed) | challengers


def is_cross_fitted(backtest: Backtest) -> bool:
    return backtest.training is None or backtest.training.actual is None


def _fitted_forecasts(test: Backtest, seed: int) -> dict[str, Array]:
    """With covariates, they are fitted on the same scale as the model."""
    source, folds = test, list(_folds(test))
    if test.training and not is_cross_fitted(test):
        source, folds = test.training, [(test.training.timeline.order, np.arange(len(test)))]
    target = source.covariates.target if source.covariates else source.actual
    if target is None or min(len(known) for known, _ in folds) < MIN_FITTED:
        return {}
    cells = test.covariates.windows.cells if test.covariates else 1
    affordable = max(MAX_OPERATIONS // cells**2, int((MAX_OPERATIONS / cells) ** 0.5))
    trees = Trees(test, len(folds), generator(seed, "trees"))
    forecasts: dict[str, Array] = {}

    def store(name: str, rows: Array, values: Array) -> None:
        forecasts.setdefault(name, np.empty((len(test), test.horizon)))[rows] = values

    for known, tested in folds:
        fitted = known[stratified(len(known), min(MAX_FITTED, affordable), generator(seed, "baselines"))]
        wanted = target[fitted].astype("f8")
        store("step-mean", tested, gap_mean(wanted, axis=0))
        store("step-median", tested, gap_median(wanted, axis=0))
        if source.covariates and test.covariates:
            inputs = source.covariates.windows.take(fitted)
            regressions: dict[str, Callable[..., Array]] = fit_ridges(inputs, wanted)
            regressions["trees"] = trees.fit(inputs, wanted)
            for part in batch_places(len(tested), max(PREDICTED_CELLS // (cells * test.horizon), 512)):
                new = test.covariates.windows.take(tested[part])
                for name, predict in regressions.items():
                    store(name, tested[part], predict(new))
        theirs, ours = source.timeline.names, test.timeline.names
        if test.series.several and theirs is not None and ours is not None:
            store("series-median", tested, _series_medians(theirs[known], target[known], ours[tested])[:, None])
    if test.covariates:
        return {name: test.covariates.scale.real(values) for name, values in forecasts.items()}
    return forecasts


def _series_medians(series: Array, target: Array, wanted: Array) -> Array:
    """A series that was never seen gets the median of all."""
    names, codes = np.unique(series, return_inverse=True)
    by_series = np.split(target[np.argsort(codes, kind="stable")], np.cumsum(np.bincount(codes))[:-1])
    medians = np.array([gap_median(own) for own in by_series])
    nearest = np.searchsorted(names, wanted).clip(max=len(names) - 1)
    return np.where(names[nearest] == wanted, medians[nearest], gap_median(target))


def _folds(backtest: Backtest) -> Iterator[tuple[Array, Array]]:
    """The windows to fit on and to test, in runs of whole blocks. Those that overlap the tested ones are left out."""
    order = backtest.timeline.order
    ranks = np.unique(backtest.block_of, return_inverse=True)[1][order]
    folds = ranks * FOLDS // (ranks.max() + 1)
    for fold in np.unique(folds):
        near = ndimage.maximum_filter1d(folds == fold, 2 * backtest.timeline.overlap - 1, mode="constant")
        yield order[~near], order[folds == fold]
