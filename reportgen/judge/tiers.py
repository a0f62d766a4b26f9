"""From an effect to its tier."""

from reportgen.results.common import TIERS, Estimate
from reportgen.results.judgement import Rating
from reportgen.results.thresholds import Thresholds


def rate(share: Estimate | None, limits: Thresholds) -> Rating:
    if share is None:
        return Rating("low", ("low",))

    def rank(share: float) -> int:
        return (share < limits.high_tier) + (share < limits.matters)

    low, high = share.bounds()
    return Rating(TIERS[rank(share.value)], TIERS[rank(high) : rank(low) + 1])
