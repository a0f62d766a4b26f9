"""Charts with one row a driver."""

from collections.abc import Sequence

from matplotlib.axes import Axes

from reportgen.analyses.importance.rows import DriverRows, PastMap
from reportgen.figures import charts
from reportgen.figures.style import MUTED, new_panels
from reportgen.figures.values import ReportFigure
from reportgen.report.labels import Labels
from reportgen.text.names import STREAM_WORDS

ROW_HEIGHT = 0.135


def feature_panels(
    rows: DriverRows, labels: Labels, titles: Sequence[str], *, sharex: bool = False
) -> tuple[ReportFigure, list[Axes], list[str]]:
    """Panels side by side that share their rows, and those rows' names."""
    names = [labels.name(name) for name in rows.names]
    figure, panels = new_panels(0.5 + ROW_HEIGHT * max(len(names), 4), len(titles), sharex=sharex)
    for axes, title in zip(panels, titles, strict=True):
        axes.set(xlabel=title, yticks=[])
    panels[0].set_yticks(range(len(names)), names)
    for row, (streams, expected) in enumerate(zip(rows.streams, rows.expected, strict=True)):
        remark = STREAM_WORDS[streams[0]] if len(streams) == 1 else "mixed"
        if expected:
            remark += f", expected {expected}"
        panels[-1].text(1.01, row, remark, transform=panels[-1].get_yaxis_transform(), va="center", color=MUTED)
    return figure, panels, names


def past_map(figure: ReportFigure, axes: Axes, view: PastMap, labels: Labels) -> None:
    rows, top = [labels.name(name) for name in view.names], max(view.values.max(), view.floor)
    image = charts.heatmap(axes, view.values, labels.lags(), rows, 6, labels.unit, vmin=0, vmax=top)
    charts.colour_bar(figure, image, axes, labels.unit)
    axes.set_xlabel(labels.lags()[1])


def past_map_height(view: PastMap) -> float:
    return 0.5 + ROW_HEIGHT * max(len(view.names), 6)
