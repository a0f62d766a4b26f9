"""Charts with one row a driver."""

from collections.abc import Sequence

from matplotlib.axes import Axes

from reportgen.figures import charts
from reportgen.figures.sheets import Plate
from reportgen.figures.style import MUTED, new_figure
from reportgen.views.features import FeatureRows, PastMap
from reportgen.views.labels import STREAM_WORDS, Labels

ROW_HEIGHT = 0.135


def feature_panels(
    rows: FeatureRows, labels: Labels, titles: Sequence[str], **sharing: bool
) -> tuple[Plate, list[Axes], list[str]]:
    """Panels side by side that share their rows, and those rows' names."""
    names = [labels.name(name) for name in rows.names]
    figure = new_figure(0.5 + ROW_HEIGHT * max(len(names), 4))
    panels = list(figure.subplots(1, len(titles), squeeze=False, **sharing)[0])  # type: ignore[call-overload]
    for axes, title in zip(panels, titles, strict=True):
        axes.set(xlabel=title, yticks=[])
    panels[0].set_yticks(range(len(names)), names)
    for row, (streams, expected) in enumerate(zip(rows.streams, rows.expected, strict=True)):
        remark = (STREAM_WORDS[streams[0]] if len(streams) == 1 else "mixed") + (
            f", expected {expected}" if expected else ""
        )
        panels[-1].text(1.01, row, remark, transform=panels[-1].get_yaxis_transform(), va="center", color=MUTED)
    return figure, panels, names


def past_map(figure: Plate, axes: Axes, view: PastMap, labels: Labels) -> None:
    rows, top = [labels.name(name) for name in view.names], max(view.values.max(), view.floor)
    image = charts.heatmap(axes, view.values, labels.lags(), rows, 6, labels.unit, vmin=0, vmax=top)
    charts.colour_bar(figure, image, axes, labels.unit)
    axes.set_xlabel(labels.lags()[1])


def past_map_height(view: PastMap) -> float:
    return 0.5 + ROW_HEIGHT * max(len(view.names), 6)
