"""Section 9: windows with the highest values against those with the lowest."""

from typing import Literal

from reportgen.results.common import Array, record


@record
class FeatureGap:
    feature: str
    high_mean: float
    low_mean: float
    gap: float  # in standard deviations of the windows' means
    p_value: float | None  # allowing for the number of features


@record
class MapGap:
    high: Array  # (rows, keys) over windows and heads
    low: Array
    distance: float  # share of the attention that moves, averaged over rows
    p_value: float | None


@record
class Contrast:
    ranked_by: Literal["target", "forecast"]
    group_size: int
    high_level: float
    low_level: float
    shifts: int  # rotations of the labels that stand for chance
    realigned: float | None  # share of the rotations that line the groups up again
    features: tuple[FeatureGap, ...]  # largest gap first
    maps: MapGap | None
