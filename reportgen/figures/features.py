"""Charts with one row a feature."""

from collections.abc import Sequence

from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.patches import Patch

from reportgen.figures import charts
from reportgen.figures.style import BLUE, MUTED, RULE, TIER_COLOURS, new_figure
from reportgen.views.features import FeatureRows, PastMap
from reportgen.views.labels import STREAM_WORDS, Labels

ROW_HEIGHT = 0.15


def feature_panels(
    rows: FeatureRows, labels: Labels, titles: Sequence[str], **sharing: bool
) -> tuple[Figure, list[Axes]]:
    """Panels side by side that share their rows, with the streams marked off."""
    names, streams = rows.names, rows.streams
    figure = new_figure(0.55 + ROW_HEIGHT * max(len(names), 4) + 0.25 * any(rows.expected))
    panels = list(figure.subplots(1, len(titles), squeeze=False, **sharing)[0])  # type: ignore[call-overload]
    firsts = [row for row, stream in enumerate(streams) if stream not in streams[:row]]
    for axes, title in zip(panels, titles, strict=True):
        axes.set(xlabel=title, yticks=[])
        for row in firsts[1:]:
            axes.axhline(row - 0.5, color=RULE, linewidth=0.8)
    panels[0].set_yticks(range(len(names)), [labels.name(name) for name in names])
    for row in firsts:
        where = panels[-1].get_yaxis_transform()
        panels[-1].text(1.01, row, STREAM_WORDS[streams[row]].capitalize(), transform=where, va="center", color=MUTED)
    if any(rows.expected):
        handles = [
            Patch(facecolor=colour, edgecolor=MUTED, label=f"Expected {tier}" if tier else "None declared")
            for tier, colour in TIER_COLOURS.items()
            if tier in rows.expected
        ]
        figure.legend(handles=handles, loc="outside lower center", ncols=len(handles))
    return figure, panels


def colours(rows: FeatureRows) -> list[str]:
    return [TIER_COLOURS[tier] if any(rows.expected) else BLUE for tier in rows.expected]


def past_map(axes: Axes, view: PastMap, labels: Labels) -> None:
    rows = [labels.name(name) for name in view.names]
    image = charts.heatmap(axes, view.values, labels.lags(), rows, vmin=0, vmax=max(view.values.max(), view.floor))
    charts.colour_bar(axes.figure, image, axes, labels.unit)  # type: ignore[arg-type]


def past_map_height(view: PastMap) -> float:
    return ROW_HEIGHT * max(len(view.names), 6)
