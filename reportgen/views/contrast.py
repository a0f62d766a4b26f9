"""Section 9."""

from reportgen.results import Results
from reportgen.results.common import Array, record
from reportgen.results.contrast import Contrast, FeatureGap
from reportgen.results.judgement import ContrastFlags
from reportgen.results.model import Layer
from reportgen.views.attention import is_flat, relative

MOST_FEATURES = 5


@record
class GapRow:
    driver: str
    gap: FeatureGap  # of a group, that of the member which differs most
    unit: str
    size: float  # in that unit
    beyond_chance: bool


@record
class QuarterRatios:
    layer: Layer
    high: Array  # (rows, keys)
    low: Array
    flat: bool


@record
class ContrastView:
    contrast: Contrast
    flags: ContrastFlags
    level_gap: float
    rows: list[GapRow]
    maps: QuarterRatios | None
    apart: list[str]  # the drivers that differ beyond chance


def contrast_view(results: Results) -> ContrastView | None:
    contrast, flags, main = results.contrast, results.judgement.contrast, results.main_attention
    if contrast is None or flags is None:
        return None
    gaps = {results.effects.owner(gap.feature): gap for gap in reversed(contrast.features)}
    rows = [
        GapRow(
            driver,
            gap,
            results.config.units_of(gap.feature).unit,
            abs(gap.high_mean - gap.low_mean),
            gap.feature in flags.beyond_chance,
        )
        for driver, gap in sorted(gaps.items(), key=lambda item: -abs(item[1].gap))[:MOST_FEATURES]
    ]
    maps = None
    if main and contrast.maps:
        maps = QuarterRatios(
            main.layer,
            relative(main.layer, contrast.maps.high),
            relative(main.layer, contrast.maps.low),
            is_flat(results, main.layer),
        )
    apart = list(dict.fromkeys(map(results.effects.owner, flags.beyond_chance)))
    return ContrastView(contrast, flags, contrast.high_level - contrast.low_level, rows, maps, apart)
