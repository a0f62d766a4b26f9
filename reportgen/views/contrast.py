"""Section 9."""

from reportgen.results import Results
from reportgen.results.common import Array, record
from reportgen.results.contrast import Contrast, FeatureGap
from reportgen.results.judgement import ContrastFlags
from reportgen.results.model import Layer
from reportgen.views.attention import relative

MOST_FEATURES = 5


@record
class GapRow:
    gap: FeatureGap
    unit: str
    size: float  # in that unit
    beyond_chance: bool


@record
class QuarterRatios:
    layer: Layer
    high: Array  # (rows, keys)
    low: Array


@record
class ContrastView:
    contrast: Contrast
    flags: ContrastFlags
    level_gap: float
    rows: list[GapRow]
    maps: QuarterRatios | None


def contrast_view(results: Results) -> ContrastView | None:
    contrast, flags, main = results.contrast, results.judgement.contrast, results.main_attention
    if contrast is None or flags is None:
        return None
    rows = [
        GapRow(
            gap,
            results.config.units_of(gap.feature).unit,
            abs(gap.high_mean - gap.low_mean),
            gap.feature in flags.beyond_chance,
        )
        for gap in contrast.features[:MOST_FEATURES]
    ]
    maps = None
    if main and contrast.maps:
        maps = QuarterRatios(
            main.layer, relative(main.layer, contrast.maps.high), relative(main.layer, contrast.maps.low)
        )
    return ContrastView(contrast, flags, contrast.high_level - contrast.low_level, rows, maps)
