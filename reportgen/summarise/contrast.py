"""Section 9: the top quarter of windows against the bottom quarter."""

import numpy as np

from reportgen.measure.capture import QuarterMaps
from reportgen.measure.quarters import Quarters
from reportgen.plan.plan import Plan
from reportgen.results.contrast import Contrast, FeatureGap, MapGap
from reportgen.summarise.scope import Scope

REALIGNED = 0.7  # correlation with the true labels, of either sign


def summarise_contrast(plan: Plan, quarters: Quarters, maps: QuarterMaps | None, scope: Scope) -> Contrast:
    true = quarters.contrasts[0]
    return Contrast(
        ranked_by="forecast" if plan.actual is None else "target",
        group_size=int(quarters.high.sum()),
        high_level=float(quarters.levels[quarters.high].mean()),
        low_level=float(quarters.levels[quarters.low].mean()),
        shifts=len(quarters.contrasts) - 1,
        realigned=float(np.mean(np.abs(quarters.contrasts @ true) >= REALIGNED * (true @ true))),
        features=_feature_gaps(plan, quarters, scope),
        maps=_map_gap(maps, scope) if maps else None,
    )


def _feature_gaps(plan: Plan, quarters: Quarters, scope: Scope) -> tuple[FeatureGap, ...]:
    every = [plan.window_means(name) for name in plan.columns]
    means = np.column_stack(every)[plan.rows]
    within = (
        np.column_stack([plan.series.standardised(column) for column in every])[plan.rows]
        if plan.series.several
        else means
    )
    # A whole day of hour_sin averages to the same number in every window, give or take rounding.
    varies = (means.std(axis=0) > 1e-4 * np.array([f.deviation for f in plan.features])) & (np.ptp(within, axis=0) > 0)
    gaps = quarters.contrasts @ ((within - within.mean(axis=0)) / np.where(varies, within.std(axis=0), np.inf))
    largest = np.abs(gaps).max(axis=1)  # judging each feature by the largest allows for looking at many
    found = []
    for name, column, gap, shown in zip(plan.columns, means.T, gaps[0], varies, strict=True):
        if shown:
            units = plan.config.units_of(name)
            high, low = (units.real(float(column[group].mean())) for group in (quarters.high, quarters.low))
            p_value = float(np.mean(largest >= abs(gap))) if scope.enough else None
            found.append(FeatureGap(name, high, low, float(gap), p_value))
    return tuple(sorted(found, key=lambda feature: -abs(feature.gap)))


def _map_gap(maps: QuarterMaps, scope: Scope) -> MapGap:
    distances = np.abs(maps.contrasts).sum(axis=2).mean(axis=1) / 2
    p_value = float(np.mean(distances >= distances[0])) if scope.enough else None
    return MapGap(maps.high, maps.high - maps.contrasts[0], float(distances[0]), p_value)
