"""Simple forecasts that a model worth its complexity should beat. None knows more than the model did."""

from collections.abc import Callable, Iterator

import numpy as np

from reportgen.analyses.accuracy import NAIVE
from reportgen.analyses.accuracy.naive import from_own_history, naive_forecasts
from reportgen.analyses.accuracy.ridge import fit_ridges
from reportgen.analyses.audit import Audit, shared
from reportgen.backtest.backtest import Backtest
from reportgen.data.keys import BUILT_IN_BASELINES
from reportgen.records import Array
from reportgen.stats.sampling import batch_places, generator, stratified
from reportgen.stats.summaries import gap_mean, gap_median

REFITS = (1 / 8, 1 / 4, 1 / 2, 3 / 4)  # of the way through the test, when there are no training targets
AVERAGED_SEASONS, FEWEST_AVERAGED, MOST_AVERAGED = 8, 52, 1000  # the last two in steps
MIN_FITTED = 5
MAX_FITTED = 8192
MAX_OPERATIONS = 2**33  # of one ridge fit, which limits the windows used when they are very wide
PREDICTED_CELLS = 2**25
AVERAGES = {"mean": gap_mean, "median": gap_median}


@shared
def baseline_forecasts(audit: Audit) -> dict[str, Array]:
    """Each baseline's and each challenger's forecasts for every window."""
    backtest = audit.backtest
    others = backtest.forecasts[1:]
    challengers = {f"{own.name} (stored)" if own.name in BUILT_IN_BASELINES else own.name: own.point for own in others}
    fitted = _averages_before(backtest) or _fitted_forecasts(backtest, audit.settings.seed)
    return naive_forecasts(backtest) | fitted | challengers


@shared
def best_naive(audit: Audit) -> tuple[str, Array] | None:
    """The naive forecast with the least error, and its name."""
    backtest, baselines = audit.backtest, baseline_forecasts(audit)
    assert backtest.actual is not None
    actual = backtest.scored(backtest.actual)
    errors = {name: float(gap_mean(np.abs(baselines[name] - actual))) for name in NAIVE if name in baselines}
    best = min((name for name in errors if not np.isnan(errors[name])), key=errors.__getitem__, default=None)
    return None if best is None else (best, baselines[best])


def _averages_before(test: Backtest) -> dict[str, Array]:
    """Where a table gives the history: each series' mean and median in the stretch before its first cutoff."""
    if test.observed is None:
        return {}
    codes = test.timeline.named_series()[1]
    firsts = test.timeline.order[np.flatnonzero(np.diff(codes[test.timeline.order], prepend=-1))]
    steps = min(max(AVERAGED_SEASONS * (test.season or 1), test.horizon, FEWEST_AVERAGED), MOST_AVERAGED)
    offsets = np.arange(-steps, 0) - (test.gap or 0)
    if np.isnan(test.observed.around(firsts, offsets[-2:])).any(axis=1).mean() > 0.5:
        return {}
    past = test.observed.around(firsts, offsets)
    averages = {"mean": gap_mean(past, axis=1), "median": gap_median(past, axis=1)}
    kind, shape = "series" if codes.any() else "step", (len(test), test.horizon)
    return {f"{kind}-{word}": np.broadcast_to(own[codes, None], shape) for word, own in averages.items()}


def labelled_training(backtest: Backtest) -> Backtest | None:
    return backtest.training if backtest.training and backtest.training.actual is not None else None


def _fitted_forecasts(test: Backtest, seed: int) -> dict[str, Array]:
    """With covariates, they are fitted on the same scale as the model."""
    source = labelled_training(test) or test
    folds = _earlier_folds(test) if source is test else [(source.in_time, np.arange(len(test)))]
    folds = [(known, tested) for known, tested in folds if len(known) >= MIN_FITTED]
    target = source.covariates.target if source.covariates else source.actual
    assert target is not None
    cells = test.covariates.windows.cells if test.covariates else 1
    affordable = max(MAX_OPERATIONS // cells**2, int((MAX_OPERATIONS / cells) ** 0.5))
    trees = None
    if test.covariates:
        from reportgen.analyses.accuracy.trees import Trees  # scikit-learn is slow to import

        trees = Trees(test, len(folds), generator(seed, "trees"))
    (names, theirs), matched = source.timeline.named_series(), None
    if test.series.several and source.timeline.names is not None and test.timeline.names is not None:
        codes, (own_names, ours) = {name: code for code, name in enumerate(names)}, test.timeline.named_series()
        matched = np.array([codes.get(name, len(names)) for name in own_names])[ours]
    forecasts: dict[str, Array] = {}

    def store(name: str, rows: Array, values: Array) -> None:
        if name not in forecasts:
            forecasts[name] = np.full((len(test), test.horizon), np.nan)
        forecasts[name][rows] = values

    for known, tested in folds:
        fitted = known[stratified(len(known), min(MAX_FITTED, affordable), generator(seed, "baselines"))]
        wanted = target[fitted].astype("f8")
        for word, average in AVERAGES.items():
            store(f"step-{word}", tested, average(wanted, axis=0))
            if matched is not None:
                store(f"series-{word}", tested, _by_series(average, theirs[known], target[known], matched[tested]))
        if source.covariates and test.covariates and trees:
            inputs = source.covariates.windows.take(fitted)
            regressions: dict[str, Callable[..., Array]] = fit_ridges(inputs, wanted)
            regressions["trees"] = trees.fit(inputs, wanted)
            for part in batch_places(len(tested), max(PREDICTED_CELLS // (cells * test.horizon), 512)):
                new = test.covariates.windows.take(tested[part])
                for name, predict in regressions.items():
                    store(name, tested[part], predict(new))
    if test.covariates:
        forecasts = {name: test.covariates.scale.real(values) for name, values in forecasts.items()}
    return _with_stand_ins(test, forecasts)


def _by_series(average: Callable[..., Array], series: Array, target: Array, wanted: Array) -> Array:
    """Series of one length are averaged together. One that was never seen gets the average of all."""
    order, sizes = np.argsort(series, kind="stable"), np.bincount(series, minlength=wanted.max() + 1)
    averages = np.full(len(sizes), np.nan if sizes[wanted].all() else average(target))
    for size in np.unique(sizes[sizes > 0]):
        alike = sizes == size
        averages[alike] = average(target[order[alike[series[order]]]].reshape(alike.sum(), -1), axis=1)
    return averages[wanted, None]


def _earlier_folds(backtest: Backtest) -> Iterator[tuple[Array, Array]]:
    """Stretches of the test, each with the windows whose targets were all known at its first cutoff."""
    if backtest.timeline.hidden_overlap:
        return
    order = backtest.in_time
    steps = backtest.timeline.elapsed(backtest.lookback + backtest.horizon)[order]
    edges = np.unique(np.quantile(np.unique(steps), REFITS, method="higher"))
    wait = backtest.horizon + (backtest.lookback if backtest.gap is None else backtest.gap)
    for first, end in zip(edges, [*edges[1:], np.inf], strict=True):
        yield order[steps + wait - 0.5 <= first], order[(first <= steps) & (steps < end)]  # months differ in length


def _with_stand_ins(test: Backtest, forecasts: dict[str, Array]) -> dict[str, Array]:
    """Until there is anything to fit on, a window's own past serves: its mean, its median, or its last season."""
    for name, values in forecasts.items():
        early = np.flatnonzero(np.isnan(values).all(axis=1))
        if test.history and test.covariates and len(early):
            average = AVERAGES.get(name.partition("-")[2])
            repeated = list(from_own_history(test, early).values())[-1]
            values[early] = average(test.history(early), axis=1)[:, None] if average else repeated
    return forecasts
