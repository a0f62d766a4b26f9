import numpy as np

from reportgen.analyses.analysis import NothingToShowError
from reportgen.analyses.importance.rows import DriverRows, PastMap, leader, unscored
from reportgen.analyses.integrated_gradients import IntegratedGradients, Waterfall
from reportgen.analyses.overview import Overview
from reportgen.records import Array
from reportgen.results import Results

MOST_BARS = 5  # of a waterfall


class View:
    def __init__(self, integrated: IntegratedGradients, results: Results) -> None:
        if (top := leader(results, integrated.scores)) is None:
            raise NothingToShowError
        self.rows = DriverRows(results)
        self.measured = integrated
        self.top = top
        self.blind = unscored(results, integrated.scores)
        self.bars = self.rows.of(integrated.scores)
        self.past = None if integrated.past is None else PastCells(integrated.past, results)
        self.waterfalls = [WaterfallView(waterfall, results) for waterfall in integrated.waterfalls]


class PastCells:
    def __init__(self, past: Array, results: Results) -> None:
        cells = PastMap(results, past)
        row, step = np.unravel_index(cells.values.argmax(), cells.values.shape)
        self.cells = cells
        self.name = cells.names[row]  # of the largest
        self.lag = len(past) - int(step)
        self.size = float(cells.values.max())


class WaterfallView:
    def __init__(self, waterfall: Waterfall, results: Results) -> None:
        example = results.need(Overview).examples[waterfall.example]
        ranked = sorted(waterfall.attributions.items(), key=lambda item: -abs(item[1]))
        shown = MOST_BARS if len(ranked) > MOST_BARS + 1 else len(ranked)
        self.actual = None if example.actual is None else float(example.actual[waterfall.step - 1])
        self.rest = sum(attribution for _, attribution in ranked[shown:])  # their sum
        self.waterfall = waterfall
        self.kind = example.kind
        self.bars = ranked[:shown]  # largest first
        self.others = len(ranked) - shown  # drivers too small to draw singly
