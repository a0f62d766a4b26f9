from reportgen.analyses.attention import Attention
from reportgen.analyses.attention.grids import is_flat, relative
from reportgen.analyses.contrast import Contrast, FeatureContrast, MapContrast
from reportgen.analyses.importance import Importance
from reportgen.models.description import Layer
from reportgen.records import record
from reportgen.results import Results

MOST_FEATURES = 5


@record
class ContrastRow:
    driver: str
    member: FeatureContrast  # the one that differs most
    unit: str
    size: float  # of its difference, in that unit


class QuartileMaps:
    def __init__(self, maps: MapContrast, layer: Layer, results: Results) -> None:
        self.layer, self.flat = layer, is_flat(results, layer)
        self.high, self.low = relative(layer, maps.high), relative(layer, maps.low)  # (rows, keys) ratios


class View:
    def __init__(self, contrast: Contrast, results: Results) -> None:
        owner, rows = results.need(Importance).owner, dict[str, ContrastRow]()
        for own in contrast.features:
            driver, unit = owner(own.feature), results.config.units_of(own.feature).unit
            rows.setdefault(driver, ContrastRow(driver, own, unit, abs(own.high_mean - own.low_mean)))
        self.maps = None
        if contrast.maps and (main := results.need(Attention).main):
            self.maps = QuartileMaps(contrast.maps, main.layer, results)
        apart = list(dict.fromkeys(owner(own.feature) for own in contrast.features if own.beyond_chance))
        self.measured = contrast
        self.level_difference = contrast.high_level - contrast.low_level
        self.rows = [*rows.values()][:MOST_FEATURES]
        self.apart = apart  # the drivers that differ beyond chance
