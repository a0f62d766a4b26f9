"""Section 9: when believable attention departed from its usual pattern."""

import numpy as np

from reportgen.results import Results
from reportgen.results.common import Array, record

MOST_PERIODS = 4


@record
class Period:
    first: float
    last: float
    distance: float
    mae: float | None


@record
class DeparturesView:
    layer: str
    dated: bool
    middles: Array
    distances: Array
    usual: float
    periods: list[Period]
    listed: list[Period]  # the furthest, in order of time


def departures_view(results: Results) -> DeparturesView | None:
    measured, conclusion = results.departures, results.conclusion
    believed = sorted(conclusion.believed_layers, key=lambda name: name != conclusion.cited_layer)
    if measured is None or not believed:
        return None
    name = believed[0]
    distances = measured.layers[name][list(results.judgement.layers[name].faithful_heads)].mean(axis=0)
    periods = [
        Period(
            float(measured.firsts[first]),
            float(measured.lasts[last]),
            float(distances[first : last + 1].mean()),
            None if measured.mae is None else float(measured.mae[first : last + 1].mean()),
        )
        for first, last in results.judgement.unusual[name]
    ]
    furthest = sorted(periods, key=lambda period: -period.distance)[:MOST_PERIODS]
    middles, listed = (measured.firsts + measured.lasts) / 2, [period for period in periods if period in furthest]
    return DeparturesView(name, measured.dated, middles, distances, float(np.median(distances)), periods, listed)
