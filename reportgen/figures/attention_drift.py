from functools import partial

import numpy as np

from reportgen.analyses.attention_drift.view import View
from reportgen.figures import charts
from reportgen.figures.style import ALARM, FORECAST, NAIVE, new_panels
from reportgen.figures.values import ReportFigure, keep_values
from reportgen.report.report import Report


def drawings(view: View, report: Report) -> charts.Drawings:
    return {"09-departures": partial(over_time, view)}


def over_time(view: View) -> ReportFigure:
    figure, (axes,) = new_panels(1.5)
    times = charts.time_axis(axes, view.middles, 9, dated=view.dated)
    axes.plot(times, view.distances, label="Departure from the usual pattern", **FORECAST)
    axes.axhline(view.usual, label="Its median", **NAIVE)
    for n, period in enumerate(view.periods):
        ends = np.array([period.first, period.last]).astype(times.dtype)
        axes.axvspan(*ends, color=ALARM, alpha=0.25, label="" if n else "Unusual")
    axes.set_ylabel("Departure\n(0 to 1)")
    charts.from_zero(axes, 0.1)
    charts.few_ticks(axes.yaxis, 3)
    charts.legend_below(figure, axes)
    keep_values(axes, (times, "Time"), {"Departure": view.distances})
    return figure
