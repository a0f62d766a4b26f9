"""Simple forecasts that a model worth its complexity should beat."""

from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
from scipy import ndimage
from sklearn.linear_model import ridge_regression

from reportgen.plan.plan import Plan
from reportgen.plan.sampling import stratified
from reportgen.plan.scale import TargetScale
from reportgen.plan.timeline import arrange
from reportgen.results.common import Array, Inputs

Predictor = Callable[[Inputs], Array]

FOLDS = 5
MIN_FITTED = 5
MAX_FITTED = 8192
MAX_OPERATIONS = 2**33  # of one ridge fit, which limits the windows used when they are very wide
PENALTIES = (1e-6, 1e-3, 1e-2, 1e-1, 1.0, 10.0, 1000.0)  # for each window, on standardised inputs


def forecast_baselines(plan: Plan, actual: Array, blocks: Array) -> tuple[dict[Any, Array], bool]:
    """Each baseline's forecasts for every usable window, and whether they had to be cross-fitted."""
    forecasts = _naive(plan)
    train = plan.train
    target = TargetScale(plan.config.target, train).actual(plan.settings.output_index) if train else None
    if train and target is not None:
        source, folds = train, [(arrange(train, plan.horizon, plan.config.step).order, np.arange(len(actual)))]
    else:
        source, target, folds = plan.windows, actual, list(_folds(plan, blocks))
    if min(len(fitted) for fitted, _ in folds) >= MIN_FITTED:
        affordable = max(MAX_OPERATIONS // plan.cells**2, int((MAX_OPERATIONS / plan.cells) ** 0.5))
        for fitted, tested in folds:
            fitted = fitted[stratified(len(fitted), min(MAX_FITTED, affordable), plan.rng("baselines"))]
            for name, predict in _fit(source.take(fitted), target[fitted]).items():
                forecast = forecasts.setdefault(name, np.empty_like(actual))
                for rows in plan.chunks(len(tested)):
                    forecast[tested[rows]] = predict(plan.windows.take(tested[rows]))
    return forecasts, source is plan.windows


def _naive(plan: Plan) -> dict[Any, Array]:
    if (past := plan.past_target(slice(None))) is None:
        return {}
    steps, season = np.arange(plan.horizon), plan.config.target.season
    forecasts = {"persistence": past[:, np.full_like(steps, -1)]}
    if season and 1 < season <= past.shape[1]:
        forecasts["seasonal"] = past[:, steps % season - season]
    return forecasts


def _folds(plan: Plan, blocks: Array) -> Iterator[tuple[Array, Array]]:
    """Runs of whole blocks. Windows that overlap the tested ones are kept out of the fit."""
    order = plan.timeline.order
    ranks = np.unique(blocks, return_inverse=True)[1][order]
    folds = ranks * FOLDS // (ranks.max() + 1)
    for fold in np.unique(folds):
        near = ndimage.maximum_filter1d(folds == fold, 2 * plan.timeline.reach - 1, mode="constant")
        yield order[~near], order[folds == fold]


def _fit(inputs: Inputs, target: Array) -> dict[str, Predictor]:
    horizon, means = target.shape[1], target.mean(axis=0)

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
        "ridge": lambda new: whole(flattened(new)).reshape(-1, horizon),
        "step-ridge": lambda new: np.stack([fit(at_step(new, step)) for step, fit in enumerate(by_step)], axis=1),
    }


def _ridge(x: Array, y: Array) -> Callable[[Array], Array]:
    """The penalty is chosen on the last quarter: leave-one-out would reward memorising overlapping windows."""

    def fitter(x: Array, y: Array) -> Callable[[float], Callable[[Array], Array]]:
        centre, deviation, level = x.mean(axis=0, dtype="f8"), x.std(axis=0, dtype="f8"), y.mean(axis=0)
        deviation[deviation < 1e-9] = np.inf
        standard = (x - centre) / deviation

        def fit(penalty: float) -> Callable[[Array], Array]:
            weights = ridge_regression(standard, y - level, penalty * len(x), solver="cholesky", check_input=False)
            weights = (weights.reshape(*y.shape[1:], -1) / deviation).T
            return lambda new: new @ weights + (level - centre @ weights)

        return fit

    split = len(x) * 3 // 4
    trial = fitter(x[:split], y[:split])
    return fitter(x, y)(min(PENALTIES, key=lambda penalty: np.abs(trial(penalty)(x[split:]) - y[split:]).mean()))
