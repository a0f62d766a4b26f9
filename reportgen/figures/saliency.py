"""Section 7."""

from functools import partial

from matplotlib.figure import Figure

from reportgen.figures import charts, features, labels
from reportgen.figures.style import new_figure
from reportgen.results import Results


def plan(results: Results) -> charts.Plan:
    if not results.leader(results.scaled_saliency):
        return {}
    figures: charts.Plan = {"07-features": partial(by_feature, results)}
    if results.saliency.past is not None:
        figures["07-past"] = partial(by_lag, results)
    return figures


def by_feature(results: Results) -> Figure:
    names = features.leading(results, [feature.name for feature in results.features], features.MOST_BARS)
    figure, (axes,) = features.feature_panels(
        results, names, [f"Saliency ({labels.unit(results)} per standard deviation)"]
    )
    estimates = features.by_name(results, results.scaled_saliency, names)
    charts.bars(axes, estimates, "no gradient", features.colours(results, names))
    return figure


def by_lag(results: Results) -> Figure:
    height = features.past_map_height(results)
    figure = new_figure(height + 1.3)
    cells, totals = figure.subplots(2, 1, height_ratios=[height, 0.75])
    features.past_map(cells, results, results.scaled_past_saliency, labels.unit(results))
    cells.set_xticks([])
    charts.lines(totals, labels.lags(results), {"": results.saliency_by_lag}, f"All features\n({labels.unit(results)})")
    charts.from_zero(totals, features.past_floor(results))
    charts.few_ticks(totals.yaxis, 2)
    return figure
