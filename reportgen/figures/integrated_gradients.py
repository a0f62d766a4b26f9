from functools import partial

import numpy as np
from matplotlib.ticker import EngFormatter

from reportgen.analyses.importance.rows import PastMap
from reportgen.analyses.integrated_gradients.view import View, WaterfallView
from reportgen.analyses.saliency.view import View as SaliencyView
from reportgen.figures import charts, features
from reportgen.figures.style import BLUE, LOWERS, MUTED, PALE, RAISES, new_panels
from reportgen.figures.values import ReportFigure, keep_values
from reportgen.report.labels import Labels
from reportgen.report.report import Report
from reportgen.text.numbers import fixed


def drawings(view: View, report: Report) -> charts.Drawings:
    labels = report.labels
    figures: charts.Drawings = {"10-features": partial(beside_saliency, view, report.views["saliency"], labels)}
    if view.past:
        figures["10-past"] = partial(by_lag, view.past.cells, labels)
    if view.waterfalls:
        figures["10-waterfalls"] = partial(waterfalls, view.waterfalls, labels)
    return figures


def beside_saliency(view: View, saliency: SaliencyView, labels: Labels) -> ReportFigure:
    titles = [f"Integrated gradients\n({labels.unit})", f"Saliency, for one std. deviation\n({labels.unit})"]
    figure, panels, names = features.feature_panels(view.rows, labels, titles, sharex=True)
    for axes, estimates in zip(panels, (view.bars, saliency.bars), strict=True):
        charts.bars(axes, names, estimates, "no gradient")
    return figure


def by_lag(view: PastMap, labels: Labels) -> ReportFigure:
    figure, (axes,) = new_panels(features.past_map_height(view))
    features.past_map(figure, axes, view, labels)
    return figure


def waterfalls(shown: list[WaterfallView], labels: Labels) -> ReportFigure:
    height = 0.65 + 0.135 * (len(shown[0].bars) + (3 if shown[0].others else 2))
    figure, panels = new_panels(height, len(shown), gridspec_kw={"wspace": 0.08})
    for axes, view in zip(panels, shown, strict=True):
        waterfall, parts = view.waterfall, [(labels.name(name, 18), value) for name, value in view.bars]
        if view.others:
            parts.append((f"{view.others} others", view.rest))
        values = np.array([value for _, value in parts])
        edges, rows = waterfall.start + np.cumsum([0, *values]), np.arange(len(parts) + 2)
        axes.use_sticky_edges = False
        axes.barh(rows[1:-1], values, 0.66, edges[:-1], color=np.where(values > 0, RAISES, LOWERS))
        axes.vlines(edges, rows[:-1], rows[1:], MUTED, linewidth=0.6)
        axes.scatter([waterfall.start, waterfall.forecast], rows[[0, -1]], s=16, c=[PALE, BLUE], marker="D")
        names = ["Start", *(name for name, _ in parts), "Forecast"]
        keep_values(axes, (names, ""), {labels.unit: [waterfall.start, *values, waterfall.forecast]})

        size = 5 * np.abs(values).max()
        amounts = [fixed(value, size, "+") for value in values]
        start, end = (fixed(value, size) for value in (waterfall.start, waterfall.forecast))
        room = 6 + 4.5 * max(map(len, [start, *amounts, end]))  # points
        for row, amount in enumerate([start, *amounts, end]):
            axes.annotate(
                amount, (1, row), (room, 0), axes.get_yaxis_transform(), "offset points", ha="right", va="center"
            )
        axes.set_yticks(rows, names)
        axes.tick_params(axis="y", length=0)
        kind, ahead = view.kind, labels.duration(waterfall.step)
        axes.set(ylim=(len(rows) - 0.5, -0.5), xlabel=labels.unit, title=f"{kind.capitalize()}, {ahead} ahead")
        charts.few_ticks(axes.xaxis, 3)
        if np.abs(edges).max() >= 1e4:  # long numbers would run into each other
            axes.xaxis.set_major_formatter(EngFormatter(sep=""))
    return figure
