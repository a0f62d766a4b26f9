"""Gradient-boosted trees on a few obvious features: what a forecaster would try first."""

from collections.abc import Callable

import numpy as np
from sklearn.ensemble import HistGradientBoostingRegressor

from reportgen.measure.naive import season_ago
from reportgen.plan.plan import Plan
from reportgen.results.common import Array, Inputs

MOST_ROWS = 20_000  # of (window, step)
MOST_CELLS = 2**20
TRIAL_ROWS = 6000
LOSSES = ("absolute_error", "squared_error")


class Trees:
    """Absolute loss suits the audit's measure, but can stay at zero for sparse sales, so the first fit tries both."""

    def __init__(self, plan: Plan, fits: int) -> None:
        self._plan, self._rng, self._loss = plan, plan.rng("trees"), ""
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
        plan, past, future = self._plan, inputs["dynamic"], inputs["future"]
        columns = [steps, inputs["static"][rows], past[rows, -1]]
        if future.shape[1] >= plan.horizon:
            columns.append(future[rows, steps - plan.horizon])
        if plan.held_out.own_past:
            own, lookback, season = past[:, :, plan.held_out.own_past.column], past.shape[1], plan.rhythm.season or 0
            season = season if 1 < season <= lookback else 0
            lags = (
                [season_ago(plan, season)[steps] - n * season for n in (0, 1) if (n + 1) * season <= lookback]
                if season
                else [-2, -3]
            )
            columns += [own[rows, np.maximum(lag, -lookback)] for lag in lags]
            columns += [own[:, -recent:].mean(axis=1)[rows] for recent in (lookback, season or max(lookback // 4, 1))]
        return np.column_stack(columns)


def _better_loss(x: Array, y: Array) -> str:
    every = -(-len(y) // TRIAL_ROWS)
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
