"""A number with its uncertainty."""

import numpy as np

from reportgen.records import record

LARGEST_RATIO = 999.0  # stands for any larger one, and for one over zero


@record
class Estimate:
    """A mean with its 95% interval. The bounds are None when there are too few windows to tell."""

    value: float
    low: float | None = None
    high: float | None = None

    def bounds(self) -> tuple[float, float]:
        return (-np.inf if self.low is None else self.low, np.inf if self.high is None else self.high)

    def covers(self, value: float) -> bool:
        low, high = self.bounds()
        return low <= value <= high

    def times(self, factor: float) -> Estimate:
        if self.low is None or self.high is None:
            return Estimate(self.value * factor)
        return Estimate(self.value * factor, self.low * factor, self.high * factor)


def capped_ratio(larger: float, smaller: float, both_zero: float) -> float:
    if smaller:
        return min(larger / smaller, LARGEST_RATIO)
    return LARGEST_RATIO if larger else both_zero
