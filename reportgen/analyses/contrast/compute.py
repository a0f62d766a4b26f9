"""The quartiles are of the audited windows, each within its series.

Chance is what the same comparison gives when the labels are rotated along the windows' order. Unlike shuffling,
rotating keeps runs of similar windows together, so overlapping windows do not pass for evidence.
"""

import numpy as np

from reportgen.analyses.analysis import Absent
from reportgen.analyses.attention import Attention
from reportgen.analyses.attention.pooling import pool_rows
from reportgen.analyses.audit import Audit
from reportgen.analyses.contrast import Contrast, FeatureContrast, MapContrast, MapVerdict
from reportgen.records import Array

ROTATIONS = 199
SMALLEST_GROUP = 2
REALIGNED = 0.7  # correlation with the true labels, of either sign


def compute(audit: Audit) -> Contrast | Absent:
    backtest, rows = audit.backtest, audit.sample.rows
    levels = (backtest.forecast.point if backtest.actual is None else backtest.actual).mean(axis=1)
    standing, size = _within_series(audit, levels), len(rows) // 4
    if size < max(SMALLEST_GROUP, audit.config.fewest_windows) or not np.ptp(standing):
        return Absent("too-few-windows")
    # Weights that take the top quartile's mean less the bottom's: first the true ones, then each rotation of them.
    ranked, true = np.argsort(standing, kind="stable"), np.zeros(len(rows), "f4")
    true[ranked[-size:]], true[ranked[:size]] = 1 / size, -1 / size
    shifts = np.linspace(0, len(rows), min(len(rows), ROTATIONS + 1), endpoint=False).astype(int)
    contrasts = np.stack([np.roll(true, shift) for shift in shifts])

    # A rotation that lines the groups up again, as a whole day does, is no test of chance.
    realigned = float(np.mean(np.abs(contrasts @ true) >= REALIGNED * (true @ true)))
    testable = audit.scope.enough and realigned <= audit.config.thresholds["significance"]
    return Contrast(
        ranked_by="forecast" if backtest.actual is None else "target",
        group_size=size,
        high_level=float(levels[rows][true > 0].mean()),
        low_level=float(levels[rows][true < 0].mean()),
        rotations=len(contrasts) - 1,
        realigned=realigned,
        testable=testable,
        features=_features(audit, contrasts),
        maps=_maps(audit, contrasts, testable),
    )


def _within_series(audit: Audit, values: Array) -> Array:
    series = audit.backtest.series
    return (series.standardised(values) if series.several else values)[audit.sample.rows]


def _features(audit: Audit, contrasts: Array) -> tuple[FeatureContrast, ...]:
    covariates, true = audit.covariates, contrasts[0]
    every = [covariates.window_means(name) for name in covariates.columns]
    means = np.column_stack(every)[audit.sample.rows]
    within = np.column_stack([_within_series(audit, column) for column in every])
    # A whole day of hour_sin averages to the same number in every window, give or take rounding.
    varies = (means.std(axis=0) > 1e-4 * np.array(list(covariates.deviations.values()))) & (np.ptp(within, axis=0) > 0)
    differences = contrasts @ ((within - within.mean(axis=0)) / np.where(varies, within.std(axis=0), np.inf))
    largest = np.abs(differences).max(axis=1)  # judging each feature by the largest allows for looking at many
    found = []
    for name, column, difference, shown in zip(covariates.columns, means.T, differences[0], varies, strict=True):
        if shown:
            high, low = (audit.config.units_of(name).real(float(column[own].mean())) for own in (true > 0, true < 0))
            p_value = float(np.mean(largest >= abs(difference))) if audit.scope.enough else None
            clear = p_value is not None and p_value <= audit.config.thresholds["significance"]
            found.append(FeatureContrast(name, high, low, float(difference), p_value, clear))
    return tuple(sorted(found, key=lambda own: -abs(own.difference)))


def _maps(audit: Audit, contrasts: Array, testable: bool) -> MapContrast | None:
    attention, experiment, limits = audit.get(Attention), audit.experiment, audit.config.thresholds
    if attention is None or attention.main is None:
        return None
    main = experiment.model.layers.index(attention.main.layer)
    weights = np.vstack([contrasts[0].clip(0), contrasts])  # the first row takes the top quartile's mean
    batches = experiment.capture(
        audit.sample.rows,
        lambda captured, place: np.tensordot(weights[:, place], pool_rows(captured.attention[main].mean(axis=1)), 1),
    )
    totals = sum(batches, np.zeros(1, "f4"))
    high, differences = totals[0], totals[1:]
    distances = np.abs(differences).sum(axis=2).mean(axis=1) / 2
    p_value = float(np.mean(distances >= distances[0])) if audit.scope.enough else None
    verdict: MapVerdict = "cannot-tell"
    if distances[0] < limits["contrast_distance"]:
        verdict = "negligible"
    elif p_value is not None and p_value <= limits["significance"]:
        verdict = "differs"
    elif testable:
        verdict = "chance"
    return MapContrast(high, high - differences[0], float(distances[0]), p_value, verdict)
