"""What a drifted input does to the forecasts: they are made again with it moved back to training's values."""

import numpy as np

from reportgen.analyses.drift import Response
from reportgen.experiment.experiment import Experiment
from reportgen.experiment.interventions import forecast_with
from reportgen.records import Array, Inputs
from reportgen.stats.sampling import evenly

WINDOWS = 128


def measure_response(experiment: Experiment, name: str, trained: Array) -> Response | None:
    """`trained` has training's quantiles. None if the model cannot take them."""
    covariates, backtest = experiment.covariates, experiment.backtest
    rows = experiment.sample.rows[evenly(len(experiment.sample), WINDOWS)]
    (stream, column), values = covariates.columns[name], covariates.values(name)[rows].astype("f8")
    if name == covariates.lag_feature:  # only its level moves, so that it keeps its shape
        moved = values + trained.mean() - values.mean()
    else:  # each value keeps its rank. Ties are broken at random, or an input that is stuck would seem unused
        order = np.lexsort((experiment.rng("drift").random(values.size), values.ravel()))
        moved = trained[np.argsort(order) * len(trained) // values.size].reshape(values.shape)

    def overwrite(inputs: Inputs, place: slice) -> None:
        inputs[stream][..., column] = moved[place].reshape(inputs[stream].shape[:-1])

    before, after = backtest.forecast.point[rows], forecast_with(experiment, rows, overwrite)
    if not np.isfinite(after).all():
        return None
    change, error = after - before, None if backtest.actual is None else float(backtest.window_mae[rows].mean())
    if name == covariates.lag_feature and covariates.lags:
        # A model that takes the level out passes it on whole, and only what it does beyond that counts.
        to_target, scale = covariates.lags.to_target, covariates.scale
        passed_on = (to_target.real(moved) - to_target.real(values)).mean(axis=1, keepdims=True)
        change = scale.real(scale.scaled(after, rows) - passed_on, rows) - before
    return Response(float(np.abs(change).mean()), error)
