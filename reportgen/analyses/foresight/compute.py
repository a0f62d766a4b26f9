"""The target and each input are first freed of the controls. What is left of the input then forecasts what is left of
the target, on windows that were not used to fit it. That is done for the first, middle and last step.
"""

import numpy as np

from reportgen.analyses.accuracy.baselines import labelled_training
from reportgen.analyses.audit import Audit
from reportgen.analyses.foresight import Foresight, Foretelling
from reportgen.analyses.foresight.controls import calendar, calendar_inputs, own_past, repeats_old_target
from reportgen.backtest.backtest import Backtest
from reportgen.records import Array
from reportgen.stats.estimate import Estimate
from reportgen.stats.jackknife import Blocks
from reportgen.stats.sampling import evenly
from reportgen.stats.summaries import gap_mean

MOST_WINDOWS, FEWEST_WINDOWS = 2000, 40
ROWS_PER_CONTROL = 4
CELLS = 4  # of an input, nearest in time to the target
ROUNDING = 1e-8  # of a variance
EXTREME = 4  # root mean squares, at which a residual is cut off, so that one spike decides nothing
WORTH_TRACING = 0.1  # share of the variance


def compute(audit: Audit) -> Foresight:
    backtest, covariates = audit.backtest, audit.covariates
    flags = calendar_inputs(covariates)
    untested = (*flags, covariates.lag_feature, *covariates.between, *covariates.windows.names["static"])
    names = [name for name in covariates.columns if name not in untested]
    # A leak is built into the inputs, so training shows it too, and a short test need not.
    train = labelled_training(backtest)
    larger = train if train and len(backtest) < min(len(train), MOST_WINDOWS) else backtest
    if len(larger) < FEWEST_WINDOWS:
        return Foresight((), tested=False)
    rows = larger.in_time[evenly(len(larger), MOST_WINDOWS)]
    steps = sorted({0, backtest.horizon // 2, backtest.horizon - 1}) if names else []
    by_step = [_explained(larger, rows, step, names, flags) for step in steps]
    found = []
    for name in names:
        explained = max((own[name] for own in by_step), key=lambda own: own.value)
        old = explained.value >= WORTH_TRACING and repeats_old_target(larger, name)
        found.append(Foretelling(name, explained, old))
    return Foresight(tuple(sorted(found, key=lambda own: -own.explained.value)), tested=True)


def _explained(split: Backtest, rows: Array, step: int, names: list[str], flags: list[str]) -> dict[str, Estimate]:
    covariates = split.covariates
    assert covariates
    assert covariates.target is not None
    target = covariates.target[rows, step].astype("f8")
    past = covariates.scale.scaled(own_past(split, rows, step), rows)
    past = past[:, np.isfinite(past).mean(axis=0) >= 0.5]
    # A value that no window holds is taken to be like the others of its own window.
    past = np.where(np.isfinite(past), past, np.nan_to_num(gap_mean(past, axis=1))[:, None])
    controls = np.column_stack([np.ones(len(rows)), past, calendar(split, rows, step, flags)])
    basis = _basis(controls[:, controls.any(axis=0)][:, : len(rows) // ROWS_PER_CONTROL])

    def freed(values: Array) -> Array:
        left = values - basis @ (basis.T @ values)
        size = np.sqrt(np.square(left).mean(axis=0))
        return np.where(size**2 > ROUNDING * values.var(axis=0), left, 0).clip(-EXTREME * size, EXTREME * size)

    left, blocks, explained = freed(target), Blocks(split.block_of[rows]), {}
    for name in names:
        values = covariates.own_steps(name)
        first = max(step - CELLS // 2, 0) if covariates.is_known_ahead(name) else max(values.shape[1] - CELLS, 0)
        cells = values[rows, first : first + CELLS].astype("f8")
        cells = freed(np.nan_to_num(cells - gap_mean(cells, axis=0)))
        gain = np.square(left) - np.square(_held_out_residuals(cells, left))
        explained[name] = blocks.ratio(gain, np.square(left)) if left.any() else Estimate(0.0)
    return explained


def _basis(columns: Array) -> Array:
    """Orthonormal columns that span those."""
    vectors, sizes, _ = np.linalg.svd(columns / np.linalg.norm(columns, axis=0), full_matrices=False)
    return vectors[:, sizes > 1e-7 * sizes[0]]


def _held_out_residuals(x: Array, y: Array) -> Array:
    """Each half of the period is forecast from a fit to the other."""
    early, residuals = np.arange(len(y)) < len(y) / 2, np.empty(len(y))
    for fitted in (early, ~early):
        residuals[~fitted] = y[~fitted] - x[~fitted] @ np.linalg.lstsq(x[fitted], y[fitted], rcond=1e-6)[0]
    return residuals
