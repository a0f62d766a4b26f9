"""What each flag does while it is on. All windows are drawn on, since the audited ones may hardly hold a rare flag."""

import numpy as np

from reportgen.analyses.partial_dependence import Flag
from reportgen.experiment.experiment import Experiment
from reportgen.experiment.interventions import forecast_with
from reportgen.records import Inputs
from reportgen.stats.sampling import stratified

WINDOWS = 128
GROUPED_WINDOWS = 32  # a group's curve says more than its members do


def measure_flags(experiment: Experiment) -> dict[str, Flag]:
    flags = {name: _flag(experiment, name) for name in experiment.covariates.columns}
    return {name: flag for name, flag in flags.items() if flag}


def _flag(experiment: Experiment, name: str) -> Flag | None:
    covariates, backtest = experiment.covariates, experiment.backtest
    if (levels := covariates.off_and_on(name)) is None:
        return None
    stream, column = covariates.columns[name]
    ahead, on = covariates.is_known_ahead(name), covariates.own_steps(name) == levels[1]
    on &= ~covariates.missing(name)[:, -on.shape[1] :]
    having = backtest.timeline.order[on.any(axis=1)[backtest.timeline.order]]
    if len(having) < covariates.config.fewest_windows:
        return None
    alone = name in covariates.drivers or any(name in parts for parts in covariates.variables.values())
    wanted = WINDOWS if alone else GROUPED_WINDOWS
    rows = having[stratified(len(having), wanted, experiment.rng("flags"))]

    def switch_off(inputs: Inputs, _: slice) -> None:
        steps = inputs[stream][:, -backtest.horizon :] if ahead else inputs[stream]
        np.copyto(steps[..., column], levels[0], where=~np.isnan(steps[..., column]))

    changes = backtest.forecast.point[rows] - forecast_with(experiment, rows, switch_off)
    if ahead:
        changes = changes[on[rows]]
    if not np.isfinite(changes).all():
        return None
    return Flag(
        float(changes.mean()), float(np.abs(changes).mean()), float(on.mean()), len(having) / len(on), len(rows)
    )
