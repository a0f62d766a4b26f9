"""Ridge regressions: one on all inputs, and one for each forecast step."""

from collections.abc import Callable

import numpy as np

from reportgen.records import Array, Inputs

PENALTIES = (1e-6, 1e-3, 1e-2, 1e-1, 1.0, 10.0, 1000.0)  # for each window, on standardised inputs
Regression = Callable[[Array], Array]


def fit_ridges(inputs: Inputs, target: Array) -> dict[str, Callable[[Inputs], Array]]:
    horizon = target.shape[1]

    def flattened(inputs: Inputs) -> Array:
        return np.hstack([values.reshape(len(values), values[0].size) for values in inputs.values()])

    def at_step(inputs: Inputs, step: int) -> Array:
        future = inputs["future"]
        known = [future[:, step - horizon]] if future.shape[1] >= horizon else []
        return np.hstack([inputs["static"], inputs["dynamic"][:, -1], *known])

    whole = _ridge(flattened(inputs), target)
    by_step = [_ridge(at_step(inputs, step), target[:, step]) for step in range(horizon)]
    return {
        "ridge": lambda new: whole(flattened(new)).reshape(-1, horizon),
        "step-ridge": lambda new: np.stack([fit(at_step(new, step)) for step, fit in enumerate(by_step)], axis=1),
    }


def _ridge(x: Array, y: Array) -> Regression:
    """The penalty is chosen on the last quarter: leave-one-out would reward memorising overlapping windows."""
    split = len(x) * 3 // 4
    trial = _fitter(x[:split], y[:split])
    return _fitter(x, y)(min(PENALTIES, key=lambda penalty: np.abs(trial(penalty)(x[split:]) - y[split:]).mean()))


def _fitter(x: Array, y: Array) -> Callable[[float], Regression]:
    centre, deviation, level = x.mean(axis=0, dtype="f8"), x.std(axis=0, dtype="f8"), y.mean(axis=0)
    deviation[deviation <= max(np.finfo(x.dtype).eps, 1e-13) * np.abs(centre)] = np.inf  # constant, but for rounding
    standard, wide = (x - centre) / deviation, x.shape[1] > len(x)
    # The smaller of the two products, made once for all penalties.
    gram, right = (standard @ standard.T, y - level) if wide else (standard.T @ standard, standard.T @ (y - level))

    def fit(penalty: float) -> Regression:
        solved = np.linalg.solve(gram + penalty * len(x) * np.eye(len(gram)), right)
        weights = ((standard.T @ solved if wide else solved).T / deviation).T
        return lambda new: new @ weights + (level - centre @ weights)

    return fit
