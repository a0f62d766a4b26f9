"""Section 9's two groups: the top quarter of the audited windows, and the bottom quarter, each within its series.

Chance is what the same comparison gives when the labels are rotated along the windows' order. Unlike shuffling,
rotating keeps runs of similar windows together, so overlapping windows do not pass for evidence.
"""

import numpy as np

from reportgen.measure.forecasts import Forecasts
from reportgen.plan.plan import Plan
from reportgen.results.common import Array, record
from reportgen.results.privacy import SEVERAL

ROTATIONS = 199
MIN_GROUP = 2


@record
class Quarters:
    levels: Array  # (audited windows,) mean actual value or, lacking it, forecast
    high: Array  # masks
    low: Array
    contrasts: Array  # (1 + rotations, windows) weights that take the top's mean less the bottom's; the true ones first


def split_quarters(plan: Plan, forecasts: Forecasts) -> Quarters | None:
    every = (forecasts.point if plan.actual is None else plan.actual).mean(axis=1)
    levels = every[plan.rows]
    standing = plan.series.standardised(every)[plan.rows] if plan.series.several else levels
    count, size = len(levels), len(levels) // 4
    ranked = np.argsort(standing, kind="stable")
    if size < (MIN_GROUP if plan.config.include_windows else SEVERAL) or not np.ptp(standing):
        return None
    contrast = np.zeros(count, "f4")
    contrast[ranked[-size:]], contrast[ranked[:size]] = 1 / size, -1 / size
    shifts = np.linspace(0, count, min(count, ROTATIONS + 1), endpoint=False).astype(int)
    return Quarters(levels, contrast > 0, contrast < 0, np.stack([np.roll(contrast, shift) for shift in shifts]))
