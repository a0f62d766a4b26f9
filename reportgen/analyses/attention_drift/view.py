import numpy as np

from reportgen.analyses.analysis import NothingToShowError
from reportgen.analyses.attention import Attention
from reportgen.analyses.attention_drift import AttentionDrift
from reportgen.records import record
from reportgen.results import Results

MOST_LISTED = 4


@record
class Period:
    first: float
    last: float
    distance: float
    mae: float | None


class View:
    """Only attention that can be believed is followed over time."""

    def __init__(self, drift: AttentionDrift, results: Results) -> None:
        if not (believed := results.conclusion.believed_in_order()):
            raise NothingToShowError
        name, periods = believed[0], []
        distances = drift.distances[name][list(results.need(Attention).by_name()[name].faithful_heads)].mean(axis=0)
        for first, last in drift.unusual[name]:
            run = slice(first, last + 1)
            mae = None if drift.mae is None else float(drift.mae[run].mean())
            periods.append(
                Period(float(drift.firsts[first]), float(drift.lasts[last]), float(distances[run].mean()), mae)
            )
        furthest = sorted(periods, key=lambda period: -period.distance)[:MOST_LISTED]
        self.middles, listed = (drift.firsts + drift.lasts) / 2, [period for period in periods if period in furthest]
        self.layer = name
        self.dated = drift.dated
        self.distances = distances
        self.usual = float(np.median(distances))
        self.periods = periods  # the unusual ones
        self.listed = listed  # the furthest, in order of time
