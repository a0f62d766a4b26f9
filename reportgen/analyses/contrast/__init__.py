"""How do the windows in the top quartile of the target differ from those in the bottom quartile?"""

from typing import Annotated, Literal

from reportgen.analyses.analysis import MODEL, Analysis
from reportgen.config import Threshold
from reportgen.records import Array, record

MapVerdict = Literal["differs", "negligible", "chance", "cannot-tell"]


@record
class FeatureContrast:
    feature: str
    high_mean: float
    low_mean: float
    difference: float  # in standard deviations of the windows' means
    p_value: float | None  # allowing for the number of features
    beyond_chance: bool


@record
class MapContrast:
    """The main attention layer's maps, averaged over windows and heads."""

    high: Annotated[Array, "rows keys"]
    low: Annotated[Array, "rows keys"]
    distance: float  # share of the attention that moves, averaged over rows
    p_value: float | None
    verdict: MapVerdict


@record
class Contrast:
    ranked_by: Literal["target", "forecast"]
    group_size: int
    high_level: float
    low_level: float
    rotations: int  # of the labels, which stand for chance
    realigned: float | None  # share of the rotations that line the groups up again
    testable: bool  # False if windows are too few, or too regular, for "no more than chance" to mean anything
    features: tuple[FeatureContrast, ...]  # largest difference first
    maps: MapContrast | None


ANALYSIS = Analysis(Contrast, requires=(MODEL,), thresholds={"contrast_distance": Threshold(0.02)})
