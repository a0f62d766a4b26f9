"""All of it comes from the forecasts that permutation importance has already made."""

from collections.abc import Callable

import numpy as np

from reportgen.analyses.accuracy.segments import segment_means, segment_rows
from reportgen.analyses.audit import Audit
from reportgen.analyses.importance.compute import permutation_changes
from reportgen.analyses.outputs import DriverEffect, Output, Outputs
from reportgen.backtest.sample import Spreads
from reportgen.experiment.interventions import Change
from reportgen.experiment.permutation import Part, is_between
from reportgen.records import Array

MOST_DRIVERS = 20
MOST_PAIRED = 16  # outputs that a comparison tells apart
FEWEST_APART = 8  # windows that do not overlap
ROUNDING = 1e-5  # of the forecasts' size


def compute(audit: Audit) -> Outputs:
    layout, segments = audit.experiment.layout, segment_rows(audit.backtest)
    experiment, target = audit.experiment, audit.covariates.windows.target
    points = experiment.by_output(experiment.outputs[:, :, layout.quantile_index])
    actual = None if target is None else experiment.by_output(target)
    outputs, errors = [], {}
    for n in range(layout.outputs):
        output, window_mae = _output(audit, n, points[..., n], None if actual is None else actual[..., n])
        outputs.append(output)
        if segments and window_mae is not None and n != layout.output_index:
            errors[f"output {n}"] = segment_means(segments, window_mae)
    if len(errors) > MOST_PAIRED:
        errors = {"other outputs": np.mean(list(errors.values()), axis=0)}

    width_drivers: tuple[DriverEffect, ...] = ()
    if (outer := audit.backtest.forecast.outer_quantiles()) is not None:
        # A width that is the same everywhere still differs in its last digits, of which no share means anything.
        spreads = Spreads(audit.sample, outer[1] - outer[0], ROUNDING * np.abs(outer).mean())
        width_drivers = _drivers(audit, lambda change: change.width_change, spreads)
    return Outputs(tuple(outputs), width_drivers, errors)


def _output(audit: Audit, n: int, point: Array, actual: Array | None) -> tuple[Output, Array | None]:
    """One output's summary, and each window's error in it."""
    series = audit.backtest.series
    drivers = _drivers(audit, lambda change: change.by_output[:, n], Spreads(audit.sample, point))
    if actual is None or np.isnan(actual).all():
        return Output(None, None, None, drivers), None
    medians = np.full(len(series.sizes), np.median(actual))
    # A short series' own median would have seen too much of the answer.
    for code in np.flatnonzero(series.sizes >= FEWEST_APART * audit.backtest.timeline.overlap).tolist():
        medians[code] = np.median(actual[series.rows(code)])
    errors, constant = point - actual, np.abs(actual - medians[series.codes, None]).mean()
    return Output(float(np.abs(errors).mean()), float(errors.mean()), float(constant), drivers), np.abs(errors).mean(1)


def _drivers(audit: Audit, sizes: Callable[[Change], Array], spreads: Spreads) -> tuple[DriverEffect, ...]:
    effects = []
    for name, members in audit.covariates.drivers.items():
        if change := permutation_changes(audit).get(Part(members)):
            between, share = is_between(audit.covariates, Part(members)), None
            if spreads.between if between else spreads.within:
                share = float(spreads.shares(sizes(change), change.trials.places, between=between).mean())
            effects.append(DriverEffect(name, float(sizes(change).mean()), share, between))
    effects.sort(key=lambda own: (own.between, -(own.share or 0), -own.effect))
    return tuple(effects[:MOST_DRIVERS])
