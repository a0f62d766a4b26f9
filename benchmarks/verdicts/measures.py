"""What a job's forecasts are worth, calculated without reportgen."""

import numpy as np

from . import models
from .jobs import Job, Windows
from .mistakes import Mistake

MATERIAL = 0.1


def errors(forecast: np.ndarray, actual: np.ndarray) -> dict[str, float]:
    return {"mae": float(np.abs(forecast - actual).mean()), "rmse": float(np.square(forecast - actual).mean() ** 0.5)}


def covered(job: Job) -> np.ndarray:
    slack = 1e-6 * np.abs(job.test.actual).mean()  # a quantile clipped at zero covers zero, despite rounding
    return (job.output[..., 0] - slack <= job.test.actual) & (job.test.actual <= job.output[..., -1] + slack)


def summary(job: Job, series: int | None = None) -> dict[str, float]:
    rows = slice(None) if series is None else job.test.series == series
    forecast, actual = job.forecast[rows], job.test.actual[rows]
    figures = errors(forecast, actual) | {"total": float(forecast.sum()), "actual_total": float(actual.sum())}
    figures |= {"windows": len(actual), "dates": len(np.unique(job.test.origins[rows]))}
    return figures | ({"coverage": float(covered(job)[rows].mean())} if job.quantiles else {})


def moves(sound: Job, mistake: Mistake) -> dict[str, float]:
    """Changes from the sound job: relative for the MAE and the total, and absolute for coverage."""
    before, after = summary(sound, mistake.series), summary(mistake.job, mistake.series)
    changes = {key: after[key] / before[key] - 1 for key in ("mae", "total")}
    return changes | ({"coverage": after["coverage"] - before["coverage"]} if sound.quantiles else {})


def fitted_forecasts(train: Windows, test: Windows) -> dict[str, np.ndarray]:
    """A ridge regression on the flattened windows, and boosted trees for the mean and for the median."""

    def flat(windows: Windows) -> np.ndarray:
        return np.hstack([stream.reshape(len(windows.series), -1) for stream in windows.streams])

    ridge = models.ridge(flat(train), train.target, models.early_part(train.origins))
    forecasts = {"ridge": ridge(flat(test))}
    for kind in ("trees", "median-trees"):
        forecasts[kind] = models.fit(kind, train.panel, train.streams, train.target, train.origins)(*test.streams)
    return {name: test.panel.units.decode(values, test.series) for name, values in forecasts.items()}
