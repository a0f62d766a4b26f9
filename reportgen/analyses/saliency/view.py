import numpy as np

from reportgen.analyses.importance import Importance
from reportgen.analyses.importance.rows import DriverRows, PastMap, leader, unscored
from reportgen.analyses.saliency import Saliency
from reportgen.records import Array
from reportgen.results import Results


class View:
    def __init__(self, saliency: Saliency, results: Results) -> None:
        importance, scaled, self.rows = results.need(Importance), saliency.scaled(results.scope), DriverRows(results)
        steady = {feature.name for feature in results.scope.features if not feature.deviation}
        leaders = {stream: found for stream in importance.streams if (found := leader(results, scaled, stream))}
        self.top = leader(results, scaled)
        self.measured = saliency
        self.blind = [name for name in unscored(results, scaled) if name not in saliency.undefined]
        self.constant = [driver.name for driver in importance.ranked() if driver.name in steady]
        self.by_stream = dict(sorted(leaders.items(), key=lambda item: -item[1].score.value))
        self.bars = self.rows.of(scaled)
        self.by_lag = ByLag(saliency.past, results) if self.top and saliency.past is not None else None


class ByLag:
    def __init__(self, past: Array, results: Results) -> None:
        scaled = past * np.array(
            [feature.deviation for feature in results.scope.features if feature.stream == "dynamic"]
        )
        totals = np.nansum(scaled, axis=1)
        used = results.conclusion.history != "ignored" and totals.any()
        self.peak_share = float(totals.max() / totals.sum()) if used else None  # None if the past is ignored
        self.cells = PastMap(results, scaled)
        self.totals = totals  # (lookback,) over all features
        self.peak_lag = len(totals) - int(totals.argmax())
        self.even_share = 1 / len(totals)
