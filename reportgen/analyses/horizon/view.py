import numpy as np

from reportgen.analyses.attention import Attention, LayerAttention
from reportgen.analyses.attention.grids import RowProfiles, is_flat
from reportgen.analyses.horizon import Horizon
from reportgen.analyses.importance import Importance
from reportgen.analyses.partial_dependence import PartialDependence
from reportgen.records import Array
from reportgen.results import Results

MOST_DRIVERS = 10


class View:
    def __init__(self, horizon: Horizon, results: Results) -> None:
        importance = results.need(Importance)
        drivers = [(driver.name, driver.effect.by_step) for driver in importance.drivers() if driver.effect]
        shares = {block: block.effect.share.value for block in importance.lags if block.effect and block.effect.share}
        ranked = sorted(shares, key=shares.__getitem__)
        compared = len(ranked) > 1 and results.conclusion.history != "ignored"
        self.swinging = [swing.driver for swing in horizon.swings]
        reversing = [
            curve.grid.driver
            for curve in (results.get(PartialDependence) or PartialDependence()).curves
            if curve.reversal
        ]
        self.swing = horizon.swings[0] if horizon.swings else None  # of the strongest driver that has one
        self.changing = list(dict.fromkeys(self.swinging + reversing))  # in size or in sign
        # Each one's effect by step; empty if there is one step.
        self.drivers = dict(drivers[:MOST_DRIVERS]) if results.scope.horizon > 1 else {}
        self.cut_short = len(drivers) > MOST_DRIVERS
        self.lags = [block for block in importance.lags if block.effect]  # those that could be tested
        self.weakest_lags = ranked[0] if compared else None  # None unless the past is used
        self.strongest_lags = ranked[-1] if compared else None
        self.by_row = None
        if horizon.row_entropy is not None and (main := results.need(Attention).main) and main.layer.rows > 1:
            self.by_row = ByRow(main, horizon.row_entropy, results)


class ByRow:
    def __init__(self, main: LayerAttention, entropy: Array, results: Results) -> None:
        self.layer = main.layer.name
        self.entropy_range = float(np.nanmin(entropy)), float(np.nanmax(entropy))
        self.chosen_rows = RowProfiles(main, 4)
        self.entropy = entropy  # (rows,)
        self.mean_hides_pattern = main.mean_hides_pattern
        self.flat = is_flat(results, main.layer)
