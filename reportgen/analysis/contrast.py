"""Section 9: the top quarter of windows against the bottom quarter.

Chance is what the same comparison gives when the labels are rotated along the windows' order. Unlike shuffling,
rotating keeps runs of similar windows together, so overlapping windows do not pass for evidence.
"""

from typing import Any

import numpy as np

from reportgen.analysis.study import Study
from reportgen.results.common import Array
from reportgen.results.contrast import Contrast, FeatureGap, MapGap

ROTATIONS = 199
MIN_GROUP = 2
REALIGNED = 0.7  # correlation with the true labels, of either sign


def _levels(study: Study) -> Array:
    return np.asarray((study.forecast if study.actual is None else study.actual)[study.rows].mean(axis=1))


def contrast_weightings(study: Study) -> Array | None:
    """(weightings, windows): the top quarter's mean, top minus bottom, then the rotations of that difference."""
    levels = _levels(study)
    count, size = len(levels), len(levels) // 4
    ranked = np.argsort(levels, kind="stable")
    if size < MIN_GROUP or not np.ptp(levels):
        return None
    difference = np.zeros(count, "f4")
    difference[ranked[-size:]], difference[ranked[:size]] = 1 / size, -1 / size
    shifts = np.linspace(0, count, min(count, ROTATIONS + 1), endpoint=False).astype(int)
    return np.stack([difference.clip(0), *(np.roll(difference, shift) for shift in shifts)])


def measure_contrast(study: Study, weightings: Array | None, weighted_maps: Array | None) -> Contrast | None:
    if weightings is None:
        return None
    high, low = weightings[1] > 0, weightings[1] < 0
    levels = _levels(study)
    # A rotation that lines the groups up again, as a whole day does, is no test of chance.
    realigned = np.abs(weightings[1:] @ weightings[1]) >= REALIGNED * (weightings[1] @ weightings[1])
    testable = study.over_audited.enough and bool(realigned.mean() <= study.thresholds.significance)
    return Contrast(
        ranked_by="forecast" if study.actual is None else "target",
        group_size=int(high.sum()),
        high_level=float(levels[high].mean()),
        low_level=float(levels[low].mean()),
        shifts=len(weightings) - 2,
        testable=testable,
        features=_feature_gaps(study, weightings[1:], high, low),
        maps=None if weighted_maps is None else _map_gap(study, weighted_maps[0], weighted_maps[1:], testable),
    )


def _feature_gaps(study: Study, differences: Array, high: Array, low: Array) -> tuple[FeatureGap, ...]:
    means = np.column_stack([study.window_means(name) for name in study.columns])
    # A whole day of hour_sin averages to the same number in every window, give or take rounding.
    varies = means.std(axis=0) > 1e-4 * np.array([feature.deviation for feature in study.features]) + 1e-12
    gaps = differences @ ((means - means.mean(axis=0)) / np.where(varies, means.std(axis=0), np.inf))
    largest = np.abs(gaps).max(axis=1)  # judging each feature by the largest allows for looking at many
    found = []
    for n, name in enumerate(study.columns):
        if varies[n]:
            units = study.config.units_of(name)
            high_mean, low_mean = (units.real(float(means[group, n].mean())) for group in (high, low))
            rare = np.mean(largest >= abs(gaps[0, n])) <= study.thresholds.significance
            found.append(
                FeatureGap(name, high_mean, low_mean, float(gaps[0, n]), bool(rare and study.over_audited.enough))
            )
    return tuple(sorted(found, key=lambda feature: -abs(feature.gap)))


def _map_gap(study: Study, high: Array, differences: Array, testable: bool) -> MapGap:
    distances = np.abs(differences).sum(axis=2).mean(axis=1) / 2
    p_value = float(np.mean(distances >= distances[0])) if study.over_audited.enough else None
    verdict: Any = "differs"
    if distances[0] < study.thresholds.contrast_distance:
        verdict = "negligible"
    elif p_value is None:
        verdict = "cannot-tell"
    elif p_value > study.thresholds.significance:
        verdict = "chance" if testable else "cannot-tell"
    return MapGap(high.copy(), high - differences[0], float(distances[0]), p_value, verdict)
