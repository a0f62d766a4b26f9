"""Three kinds of forecaster. Each learns the departure from a recent level, and is tuned on the end of training."""

import copy
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import numpy as np
from sklearn.ensemble import HistGradientBoostingRegressor
from sklearn.neural_network import MLPRegressor

from .panels import Panel
from .table import Kind

type Streams = tuple[np.ndarray, np.ndarray, np.ndarray]  # static, past and future; an absent one has no columns
type Model = Callable[[np.ndarray, np.ndarray, np.ndarray], np.ndarray]
type Predictor = Callable[[np.ndarray], np.ndarray]

LEARNERS: tuple[Kind, ...] = ("ridge", "trees", "network")
QUANTILES = (0.1, 0.5, 0.9)
MOST_ROWS = 12_000


@dataclass(frozen=True)
class Features:
    panel: Panel

    def level(self, past: np.ndarray) -> np.ndarray:
        steps = 1 if self.panel.table.level == "walk" else min(self.panel.step.seasons[0], 24)
        return past[:, -steps:, 0].mean(axis=1, keepdims=True)

    def parts(self, static: np.ndarray, past: np.ndarray, future: np.ndarray) -> Streams:
        """The target's history, what else is known at the cutoff, and the future, as departures from the level."""
        panel, level = self.panel, self.level(past)

        def departures(values: np.ndarray, names: tuple[str, ...]) -> np.ndarray:
            like_target = np.array([panel.scales[name] is panel.units for name in names], dtype=np.float32)
            return values - level[:, :, None] * like_target

        recent = departures(past[:, -6:], panel.past)[:, :, 1:]
        known = [static, recent[:, -1], recent[:, -2], recent.mean(axis=1)]
        known += [level] if panel.table.level == "steady" else []
        return past[:, :, 0] - level, np.hstack(known), departures(future, panel.future)

    def rows(self, *streams: np.ndarray) -> np.ndarray:
        """(windows, horizon, features), for a model that shares its weights between steps."""
        history, known, future = self.parts(*streams)
        (count, lookback), horizon = history.shape, future.shape[1]
        steps, seasons = np.arange(horizon), [s for s in self.panel.step.seasons if s <= lookback]
        lags = {*seasons, *(k * s for s in seasons[:1] for k in (2, 3) if k * s <= lookback)}
        by_step = [history[:, lookback - lag + steps % lag] for lag in sorted(lags)]
        by_step.append(np.broadcast_to(steps.astype(np.float32), (count, horizon)))
        season_ago = [history[:, -lag - 1] for lag in sorted(lags) if lag < lookback]
        shared = np.column_stack([history[:, -3:], history.mean(axis=1), *season_ago, known])
        shared = np.broadcast_to(shared[:, None], (count, horizon, shared.shape[1]))
        return np.concatenate([np.stack(by_step, axis=2), shared, future], axis=2)


def ridge(x: np.ndarray, y: np.ndarray, early: np.ndarray) -> Predictor:
    """Ridge regression, with the penalty under which the early rows best predict the others."""
    centre, spread = x.mean(axis=0, dtype=float), x.std(axis=0, dtype=float)
    spread = np.where(spread > 1e-6, spread, np.inf)
    z, mean = (x - centre) / spread, y.mean(axis=0)
    gram, moment = z[early].T @ z[early], z[early].T @ (y[early] - mean)
    late, wanted, identity = z[~early], y[~early] - mean, np.eye(x.shape[1])

    def loss(penalty: float) -> float:
        return np.square(late @ np.linalg.solve(gram + penalty * identity, moment) - wanted).mean()

    penalty = min(10.0 ** np.arange(-1, 6), key=loss)
    weights = np.linalg.solve(gram + late.T @ late + penalty * identity, moment + late.T @ wanted)
    weights = (weights.T / spread).T
    return lambda x: (x - centre) @ weights + mean


def _trees(x: np.ndarray, y: np.ndarray, early: np.ndarray, loss: str = "squared_error") -> Predictor:
    settings = {"loss": loss, "learning_rate": 0.12, "max_leaf_nodes": 15, "max_bins": 63, "random_state": 0}
    trial = HistGradientBoostingRegressor(max_iter=70, early_stopping=True, **settings)
    trial.fit(x[early], y[early], X_val=x[~early], y_val=y[~early])
    rounds = max(5, int(np.argmax(trial.validation_score_)))
    return HistGradientBoostingRegressor(max_iter=rounds, early_stopping=False, **settings).fit(x, y).predict


def _network(x: np.ndarray, y: np.ndarray, early: np.ndarray) -> Predictor:
    centre, spread, size = x.mean(axis=0), x.std(axis=0), y.std()
    spread = np.where(spread > 1e-6, spread, np.inf).astype(np.float32)
    z, wanted, batch = (x - centre) / spread, y / size, int(np.clip(early.sum() // 40, 16, 128))
    network = MLPRegressor(
        hidden_layer_sizes=(32, 16),
        alpha=0.05,
        batch_size=batch,
        learning_rate_init=0.004,
        random_state=np.random.RandomState(0),
    )
    best, least = network, np.inf
    for _ in range(25):
        network.partial_fit(z[early], wanted[early])
        if (loss := np.square(network.predict(z[~early]) - wanted[~early]).mean()) < least:
            best, least = copy.deepcopy(network), loss
    best.partial_fit(z, wanted)  # one last pass takes in the latest rows
    return lambda x: size * best.predict((x - centre) / spread)


def _floor(panel: Panel) -> float:
    """Zero in the model's units, if the target never went below it in training."""
    if panel.table.log or np.nanmin(panel.y[:, : panel.cut]) < 0:
        return -np.inf
    return float(-panel.units.offset[0] / panel.units.scale[0])


def early_part(origins: np.ndarray) -> np.ndarray:
    return origins <= np.quantile(origins, 0.8)


def average(members: list[Model]) -> Model:
    return lambda *streams: np.mean([member(*streams) for member in members], axis=0)


def fit(kind: Kind, panel: Panel, streams: Streams, target: np.ndarray, origins: np.ndarray) -> Model:
    if kind == "average":
        return average([fit(member, panel, streams, target, origins) for member in LEARNERS])
    features, floor, early = Features(panel), _floor(panel), early_part(origins)
    wanted, horizon = target - features.level(streams[1]), target.shape[1]

    if kind == "ridge":

        def columns(*streams: np.ndarray) -> list[np.ndarray]:
            history, known, future = features.parts(*streams)
            return [np.hstack([history, known, future[:, step]]) for step in range(horizon)]

        fits = [ridge(x, y, early) for x, y in zip(columns(*streams), wanted.T, strict=True)]

        def departure(*streams: np.ndarray) -> np.ndarray:
            return np.column_stack([one(x) for one, x in zip(fits, columns(*streams), strict=True)])

    else:
        rows = features.rows(*streams).reshape(wanted.size, -1)
        some = np.random.default_rng(0).permutation(len(rows))[:MOST_ROWS]
        learn = {"trees": _trees, "median-trees": partial(_trees, loss="absolute_error"), "network": _network}[kind]
        predict = learn(rows[some], wanted.ravel()[some], early.repeat(horizon)[some])

        def departure(*streams: np.ndarray) -> np.ndarray:
            return predict(features.rows(*streams).reshape(-1, rows.shape[1])).reshape(-1, horizon)

    return lambda static, past, future: np.maximum(features.level(past) + departure(static, past, future), floor)


def fit_quantiles(kind: Kind, panel: Panel, streams: Streams, target: np.ndarray, origins: np.ndarray) -> Model:
    """Split conformal quantiles, from errors on the last fifth of training over their expected size; then a refit."""
    early, floor = early_part(origins), _floor(panel)
    trial = fit(kind, panel, tuple(s[early] for s in streams), target[early], origins[early])
    late = tuple(s[~early] for s in streams)
    forecast = trial(*late)
    errors = target[~early] - forecast
    by_step = np.abs(errors).mean(axis=0)

    def signs_of_trouble(forecast: np.ndarray, past: np.ndarray) -> np.ndarray:
        unrest = np.abs(np.diff(past[:, :, 0])).mean(axis=1, keepdims=True)
        size = forecast - floor if np.isfinite(floor) else 0 * forecast
        return np.stack(np.broadcast_arrays(1.0, unrest, size), axis=2)

    signs = signs_of_trouble(forecast, late[1]).reshape(-1, 3)
    weights = np.linalg.lstsq(signs, (np.abs(errors) / by_step).ravel())[0].clip(min=0)
    weights /= (signs @ weights).mean()

    def expected(forecast: np.ndarray, past: np.ndarray) -> np.ndarray:
        return by_step * np.maximum(signs_of_trouble(forecast, past) @ weights, 0.1)

    scores = np.quantile(errors / expected(forecast, late[1]), QUANTILES)
    point = fit(kind, panel, streams, target, origins)

    def model(static: np.ndarray, past: np.ndarray, future: np.ndarray) -> np.ndarray:
        forecast = point(static, past, future)
        return np.maximum(forecast[..., None] + expected(forecast, past)[..., None] * scores, floor)

    return model
