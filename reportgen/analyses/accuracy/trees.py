"""Gradient-boosted trees on a few obvious features: what a forecaster would try first."""

from collections.abc import Callable

import numpy as np
from sklearn.ensemble import HistGradientBoostingRegressor

from reportgen.analyses.accuracy.naive import season_ago
from reportgen.backtest.backtest import Backtest
from reportgen.records import Array, Inputs

MOST_ROWS = 20_000  # of (window, step)
MOST_CELLS = 2**20
TRIAL_ROWS = 6000
LOSSES = ("absolute_error", "squared_error")


class Trees:
    """Absolute loss suits the audit's measure, but can stay at zero for sparse sales, so the first fit tries both."""

    def __init__(self, backtest: Backtest, fits: int, rng: np.random.Generator) -> None:
        self._backtest, self._rng = backtest, rng
        self._loss = ""
        self._most_rows = MOST_ROWS if fits == 1 else MOST_ROWS // 3

    def fit(self, inputs: Inputs, target: Array) -> Callable[[Inputs], Array]:
        """The windows are in order of time."""
        width = sum(values.shape[-1] for values in inputs.values())
        count = min(target.size, self._most_rows, MOST_CELLS // width)
        rows, steps = np.divmod(np.sort(self._rng.choice(target.size, count, replace=False)), target.shape[1])
        level, scale = target.mean(), target.std() or 1.0  # the trees work in float32
        x, y = self._features(inputs, rows, steps), (target[rows, steps] - level) / scale
        self._loss = self._loss or _better_loss(x, y)
        trees = _boost(x, y, self._loss)

        def predict(new: Inputs) -> Array:
            shape = (len(new["dynamic"]), target.shape[1])
            return level + scale * trees.predict(self._features(new, *np.indices(shape).reshape(2, -1))).reshape(shape)

        return predict

    def _features(self, inputs: Inputs, rows: Array, steps: Array) -> Array:
        backtest, past, future = self._backtest, inputs["dynamic"], inputs["future"]
        columns = [steps, inputs["static"][rows], past[rows, -1]]
        if future.shape[1] >= backtest.horizon:
            columns.append(future[rows, steps - backtest.horizon])
        if backtest.covariates and backtest.covariates.lags:
            own, lookback, season = past[:, :, backtest.covariates.lags.column], backtest.lookback, backtest.season or 1
            lags: list[Array | int] = [-2, -3]
            recent = max(lookback // 4, 1)
            if 1 < season <= lookback:
                lags = [season_ago(backtest, season)[steps] - n * season for n in range(min(lookback // season, 2))]
                recent = season
            columns += [own[rows, np.maximum(lag, -lookback)] for lag in lags]
            columns += [own[:, -length:].mean(axis=1)[rows] for length in (lookback, recent)]
        return np.column_stack(columns)


def _better_loss(x: Array, y: Array) -> str:
    every = int(np.ceil(len(y) / TRIAL_ROWS))
    x, y = x[::every], y[::every]
    split = len(y) * 3 // 4
    return min(
        LOSSES, key=lambda loss: np.abs(_boost(x[:split], y[:split], loss).predict(x[split:]) - y[split:]).mean()
    )


def _boost(x: Array, y: Array, loss: str) -> HistGradientBoostingRegressor:
    """Few rows get fewer and smaller trees, which they could not support anyway."""
    rounds = 100 if len(y) > MOST_ROWS // 2 else 40
    trees = HistGradientBoostingRegressor(
        loss=loss,
        max_iter=rounds,
        learning_rate=10 / rounds,
        max_leaf_nodes=int(np.clip(len(y) // 250, 4, 31)),
        early_stopping=False,
        random_state=0,
    )
    return trees.fit(x, y)
