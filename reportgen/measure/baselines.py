"""Simple forecasts that a model worth its complexity should beat."""

from collections.abc import Callable, Iterator

import numpy as np
from scipy import ndimage

from reportgen.measure.naive import repeating_forecasts
from reportgen.measure.trees import Trees
from reportgen.plan.plan import Plan
from reportgen.plan.sampling import stratified
from reportgen.probe.capabilities import batch_places
from reportgen.results.common import Array, Inputs

Predictor = Callable[[Inputs], Array]

FOLDS = 5
MIN_FITTED = 5
MAX_FITTED = 8192
MAX_OPERATIONS = 2**33  # of one ridge fit, which limits the windows used when they are very wide
PREDICTED_CELLS = 2**25
PENALTIES = (1e-6, 1e-3, 1e-2, 1e-1, 1.0, 10.0, 1000.0)  # for each window, on standardised inputs


def forecast_baselines(plan: Plan, blocks: Array) -> tuple[dict[str, Array], bool]:
    """Each baseline's forecasts for every usable window, in real units, and whether they had to be cross-fitted."""
    test, train = plan.held_out, plan.training
    if train and train.target is not None:
        source, folds = train, [(train.timeline.order, np.arange(len(plan.windows)))]
    else:
        source, folds = test, list(_folds(plan, blocks))
    learned: dict[str, Array] = {}
    if source.target is not None and min(len(fitted) for fitted, _ in folds) >= MIN_FITTED:
        affordable = max(MAX_OPERATIONS // plan.cells**2, int((MAX_OPERATIONS / plan.cells) ** 0.5))
        trees = Trees(plan, len(folds))
        for every, tested in folds:
            fitted = every[stratified(len(every), min(MAX_FITTED, affordable), plan.rng("baselines"))]
            inputs, target = source.windows.take(fitted), source.target[fitted].astype("f8")
            for name, predict in (_fit(inputs, target) | {"trees": trees.fit(inputs, target)}).items():
                forecast = learned.setdefault(name, np.empty((len(plan.windows), plan.horizon)))
                for rows in batch_places(len(tested), max(PREDICTED_CELLS // (plan.cells * plan.horizon), 512)):
                    forecast[tested[rows]] = predict(plan.windows.take(tested[rows]))
            if plan.series.several and source.windows.series is not None and plan.windows.series is not None:
                forecast = learned.setdefault("series-median", np.empty((len(plan.windows), plan.horizon)))
                medians = _series_medians(
                    source.windows.series[every], source.target[every], plan.windows.series[tested]
                )
                forecast[tested] = medians[:, None]
    for name, forecast in plan.windows.challengers.items():
        learned[name] = forecast[:, :, min(plan.settings.output_index, forecast.shape[2] - 1)]
    return repeating_forecasts(plan) | {
        name: plan.scale.real(values) for name, values in learned.items()
    }, source is test


def _series_medians(series: Array, target: Array, wanted: Array) -> Array:
    """A series that was never seen gets the median of all."""
    names, codes = np.unique(series, return_inverse=True)
    by_series = np.split(target[np.argsort(codes, kind="stable")], np.cumsum(np.bincount(codes))[:-1])
    medians, nearest = (
        np.array([np.median(own) for own in by_series]),
        np.searchsorted(names, wanted).clip(max=len(names) - 1),
    )
    return np.where(names[nearest] == wanted, medians[nearest], np.median(target))


def _folds(plan: Plan, blocks: Array) -> Iterator[tuple[Array, Array]]:
    """Runs of whole blocks. Windows that overlap the tested ones are kept out of the fit."""
    order = plan.timeline.order
    ranks = np.unique(blocks, return_inverse=True)[1][order]
    folds = ranks * FOLDS // (ranks.max() + 1)
    for fold in np.unique(folds):
        near = ndimage.maximum_filter1d(folds == fold, 2 * plan.timeline.reach - 1, mode="constant")
        yield order[~near], order[folds == fold]


def _fit(inputs: Inputs, target: Array) -> dict[str, Predictor]:
    horizon, means, medians = target.shape[1], target.mean(axis=0), np.median(target, axis=0)

    def flattened(inputs: Inputs) -> Array:
        return np.hstack([values.reshape(len(values), values[0].size) for values in inputs.values()])

    def at_step(inputs: Inputs, step: int) -> Array:
        future = inputs["future"]
        known = [future[:, step - horizon]] if future.shape[1] >= horizon else []
        return np.hstack([inputs["static"], inputs["dynamic"][:, -1], *known])

    whole = _ridge(flattened(inputs), target)
    by_step = [_ridge(at_step(inputs, step), target[:, step]) for step in range(horizon)]
    return {
        "step-mean": lambda new: means,
        "step-median": lambda new: medians,
        "ridge": lambda new: whole(flattened(new)).reshape(-1, horizon),
        "step-ridge": lambda new: np.stack([fit(at_step(new, step)) for step, fit in enumerate(by_step)], axis=1),
    }


def _ridge(x: Array, y: Array) -> Callable[[Array], Array]:
    """The penalty is chosen on the last quarter: leave-one-out would reward memorising overlapping windows."""

    def fitter(x: Array, y: Array) -> Callable[[float], Callable[[Array], Array]]:
        centre, deviation, level = x.mean(axis=0, dtype="f8"), x.std(axis=0, dtype="f8"), y.mean(axis=0)
        deviation[deviation <= 1e-7 * np.abs(centre)] = np.inf  # constant, but for rounding
        standard, wide = (x - centre) / deviation, x.shape[1] > len(x)
        # The smaller of the two products, made once for all penalties.
        gram, right = (standard @ standard.T, y - level) if wide else (standard.T @ standard, standard.T @ (y - level))

        def fit(penalty: float) -> Callable[[Array], Array]:
            solved = np.linalg.solve(gram + penalty * len(x) * np.eye(len(gram)), right)
            weights = ((standard.T @ solved if wide else solved).T / deviation).T
            return lambda new: new @ weights + (level - centre @ weights)

        return fit

    split = len(x) * 3 // 4
    trial = fitter(x[:split], y[:split])
    return fitter(x, y)(min(PENALTIES, key=lambda penalty: np.abs(trial(penalty)(x[split:]) - y[split:]).mean()))
