"""Charts with one row a feature. Wide models show their leading features; the summary's table has them all."""

from collections.abc import Sequence

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.patches import Patch

from reportgen.figures import charts, labels
from reportgen.figures.style import BLUE, MUTED, RULE, TIER_COLOURS, new_figure
from reportgen.results import Results
from reportgen.results.common import Array, Estimate

ROW_HEIGHT = 0.15
MOST_BARS = 20
MOST_MAP_ROWS = 12


def leading(results: Results, names: Sequence[str], most: int) -> list[str]:
    """Those that move the forecast most, in their given order."""
    effects = {driver.name: driver.effect for driver in results.effects.features}
    ranked = sorted(names, key=lambda name: -effect.shift.value if (effect := effects[name]) else 0)
    return [name for name in names if name in ranked[:most]]


def feature_panels(
    results: Results, names: list[str], titles: Sequence[str], **sharing: bool
) -> tuple[Figure, list[Axes]]:
    """Panels side by side that share their rows, with the streams marked off."""
    figure = new_figure(0.55 + ROW_HEIGHT * max(len(names), 4) + 0.25 * bool(results.config.expect))
    panels = list(figure.subplots(1, len(titles), squeeze=False, **sharing)[0])  # type: ignore[call-overload]
    stream_of = {feature.name: feature.stream for feature in results.features}
    streams = [stream_of[name] for name in names]
    firsts = [row for row, stream in enumerate(streams) if stream not in streams[:row]]
    for axes, title in zip(panels, titles, strict=True):
        axes.set(xlabel=title, yticks=[])
        for row in firsts[1:]:
            axes.axhline(row - 0.5, color=RULE, linewidth=0.8)
    panels[0].set_yticks(range(len(names)), [labels.name(results, name) for name in names])
    for row in firsts:
        where = panels[-1].get_yaxis_transform()
        panels[-1].text(1.01, row, labels.STREAM_TITLES[streams[row]], transform=where, va="center", color=MUTED)
    if any(declared := {results.config.expected(name) for name in names}):
        handles = [
            Patch(facecolor=colour, edgecolor=MUTED, label=f"Expected {tier}" if tier else "None declared")
            for tier, colour in TIER_COLOURS.items()
            if tier in declared
        ]
        figure.legend(handles=handles, loc="outside lower center", ncols=len(handles))
    return figure, panels


def colours(results: Results, names: Sequence[str]) -> list[str]:
    declared = [results.config.expected(name) for name in names]
    return [TIER_COLOURS[tier] if any(declared) else BLUE for tier in declared]


def by_name(results: Results, estimates: Sequence[Estimate | None], names: Sequence[str]) -> list[Estimate | None]:
    found = dict(zip((feature.name for feature in results.features), estimates, strict=True))
    return [found[name] for name in names]


def past_map(axes: Axes, results: Results, values: Array, title: str) -> None:
    """`values` is (lookback, dynamic features), in the target's units."""
    every = results.names("dynamic")
    names = leading(results, [n for n, gap in zip(every, np.isnan(values[0]), strict=True) if not gap], MOST_MAP_ROWS)
    shown = values[:, [every.index(name) for name in names]].T
    rows = [labels.name(results, name) for name in names]
    image = charts.heatmap(axes, shown, labels.lags(results), rows, vmin=0, vmax=max(shown.max(), past_floor(results)))
    charts.colour_bar(axes.figure, image, axes, title)  # type: ignore[arg-type]


def past_map_height(results: Results) -> float:
    return ROW_HEIGHT * np.clip(len(results.names("dynamic")), 6, MOST_MAP_ROWS).item()


def past_floor(results: Results) -> float:
    """The top of the scale at the least, so that an ignored past does not look like a pattern."""
    ignored = results.finding("uses-history").reason == "ignored"
    thresholds = results.config.thresholds
    return thresholds.high_tier * results.effects.spread / (4 if ignored else results.data.lookback) or 1.0
