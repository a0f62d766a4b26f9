"""Section 7: gradient saliency."""

import numpy as np

from reportgen.measure.measurements import Measurements
from reportgen.plan.plan import Plan
from reportgen.results.common import Array
from reportgen.results.saliency import Saliency
from reportgen.summarise.scope import Scope


def summarise_saliency(plan: Plan, measured: Measurements, scope: Scope) -> Saliency:
    if (slopes := measured.slopes) is None:
        return Saliency(0, (None,) * len(plan.features), None, ())
    return Saliency(
        pairs=len(plan.pairs),
        features=scope.pair_means(slopes.by_pair, slopes.measurable),
        past=measurable_past(plan, slopes.past, slopes.measurable),
        random_similarity=measured.random_similarity,
        undefined=tuple(name for name, often in zip(plan.columns, slopes.undefined, strict=True) if often),
        groups=scope.group_means(slopes.by_pair * [f.deviation for f in plan.features], slopes.measurable),
    )


def measurable_past(plan: Plan, past: Array, measurable: Array) -> Array | None:
    """NaN for the past features without a gradient, or None if none has one."""
    shown = measurable[[feature.stream == "dynamic" for feature in plan.features]]
    return np.where(shown, past, np.nan) if shown.any() else None
