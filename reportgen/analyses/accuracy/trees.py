"""Gradient-boosted trees on a few obvious features: what a forecaster would try first."""

from collections.abc import Callable
from functools import cache

import numpy as np
from sklearn.ensemble import HistGradientBoostingRegressor

from reportgen.analyses.accuracy.naive import season_ago
from reportgen.backtest.backtest import Backtest
from reportgen.records import Array, Inputs

MOST_ROWS = 20_000  # of (window, step)
MOST_CELLS = 2**20
TRIAL_ROWS = 6000
LOSSES = ("absolute_error", "squared_error")

Predict = Callable[[Inputs, Array, Array], Array]
"""Takes windows, and the rows and steps to forecast."""


class Trees:
    """Two choices are made on the last quarter of the windows.

    Absolute loss suits the audit's measure, but can stay at zero for sparse sales. And trees cannot follow a trend,
    unless they forecast the departure from the recent level.
    """

    def __init__(self, backtest: Backtest, fits: int, rng: np.random.Generator) -> None:
        self._backtest, self._rng = backtest, rng
        self._lags = backtest.covariates.lags if backtest.covariates else None
        self._most_rows = MOST_ROWS if fits == 1 else MOST_ROWS // 3
        self._choice: tuple[str, bool] | None = None

    def fit(self, inputs: Inputs, target: Array) -> Callable[[Inputs], Array]:
        """The windows are in order of time."""
        width = sum(values.shape[-1] for values in inputs.values())
        count = min(target.size, self._most_rows, MOST_CELLS // width)
        cells = np.sort(self._rng.choice(target.size, count, replace=False))
        self._choice = self._choice or self._choose(inputs, target, cells[:: int(np.ceil(count / TRIAL_ROWS))])
        predict, horizon = self._fit(inputs, target, cells, *self._choice), target.shape[1]
        return lambda new: predict(new, *np.indices((len(new["dynamic"]), horizon)).reshape(2, -1)).reshape(-1, horizon)

    def _choose(self, inputs: Inputs, target: Array, cells: Array) -> tuple[str, bool]:
        early, late = np.split(cells, [len(cells) * 3 // 4])
        rows, steps = np.divmod(late, target.shape[1])

        @cache
        def error(loss: str, relative: bool) -> float:
            predict = self._fit(inputs, target, early, loss, relative)
            return float(np.abs(predict(inputs, rows, steps) - target[rows, steps]).mean())

        relative = self._lags is not None and error(LOSSES[1], True) < error(LOSSES[1], False)
        return min(LOSSES, key=lambda loss: error(loss, relative)), relative

    def _fit(self, inputs: Inputs, target: Array, cells: Array, loss: str, relative: bool) -> Predict:
        rows, steps = np.divmod(cells, target.shape[1])
        x, anchor = self._features(inputs, rows, steps, relative)
        y = target[rows, steps] - anchor
        level, scale = y.mean(), y.std() or 1.0  # the trees work in float32
        trees = _boost(x, (y - level) / scale, loss)

        def predict(new: Inputs, rows: Array, steps: Array) -> Array:
            x, anchor = self._features(new, rows, steps, relative)
            return anchor + level + scale * trees.predict(x)

        return predict

    def _features(self, inputs: Inputs, rows: Array, steps: Array, relative: bool) -> tuple[Array, Array]:
        """The features, and the level that they and the target are measured from."""
        backtest, past, future = self._backtest, inputs["dynamic"], inputs["future"]
        last, anchor = past[rows, -1].astype("f8"), np.zeros(len(rows))
        columns = [steps, inputs["static"][rows], last]
        if future.shape[1] >= backtest.horizon:
            columns.append(future[rows, steps - backtest.horizon])
        if self._lags:
            own = self._lags.to_target.real(past[:, :, self._lags.column].astype("f8"))
            lookback, season = backtest.lookback, backtest.season or 1
            lags: list[Array | int] = [-2, -3]
            recent, anchoring = max(lookback // 4, 1), 1
            if 1 < season <= lookback:
                lags = [season_ago(backtest, season)[steps] - n * season for n in range(min(lookback // season, 2))]
                recent = anchoring = season
            if relative:
                anchors = own[:, -anchoring:].mean(axis=1)
                own, anchor = own - anchors[:, None], anchors[rows]
            last[:, self._lags.column] = own[rows, -1]
            columns += [own[rows, np.maximum(lag, -lookback)] for lag in lags]
            columns += [own[:, -length:].mean(axis=1)[rows] for length in (lookback, recent)]
        return np.column_stack(columns), anchor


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
