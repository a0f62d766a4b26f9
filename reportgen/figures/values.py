"""The numbers behind a figure, kept by the code that plots them."""

import io
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import matplotlib as mpl
import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from reportgen.records import Array, record
from reportgen.text.numbers import fixed

MOST_CELLS = 5000  # of one figure
Rows = tuple[Sequence[Any] | Array, str]  # what each row is for, and that column's heading


@record
class FigureValues:
    title: str
    headings: list[str]
    rows: list[list[str]]
    thinned: bool


class ReportFigure(Figure):
    """A figure that keeps the numbers behind it."""

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.kept: list[tuple[Axes, str, Rows, Mapping[str, Any]]] = []

    def savefig(self, *args: Any, **kwargs: Any) -> None:
        with mpl.rc_context({"text.parse_math": False}):  # ticks are made as they are drawn, and may be users' names
            super().savefig(*args, **kwargs)

    def _repr_png_(self) -> bytes:
        """IPython shows a figure as a picture only after pyplot has been used, unless it can show itself."""
        png = io.BytesIO()
        self.savefig(png, format="png")
        return png.getvalue()


def keep_values(axes: Axes, rows: Rows, columns: Mapping[str, Any], what: str = "") -> None:
    """`what` says what the cells hold, where the columns' headings do not."""
    assert isinstance(axes.figure, ReportFigure)
    axes.figure.kept.append((axes, what, rows, columns))


def kept_values(figure: ReportFigure) -> Iterator[FigureValues]:
    for axes, what, (places, heading), columns in figure.kept:
        values = np.array(list(columns.values()), "f8").T
        excess = values.size * len(figure.kept) / MOST_CELLS
        across = max(int(np.sqrt(excess)), 1) if values.shape[1] > 12 else 1
        down = max(int(np.ceil(excess / across)), 1)
        size = _size(values)
        rows = [
            [_place(place), *("–" if np.isnan(value) else fixed(value, size) for value in row[::across].tolist())]
            for place, row in zip(places[::down], values[::down], strict=True)
        ]
        title = ": ".join(filter(None, (axes.get_title("left") or axes.get_title("right"), what)))
        yield FigureValues(title, [heading, *list(columns)[::across]], rows, thinned=across * down > 1)


def _size(values: Array) -> float:
    finite = values[np.isfinite(values)]
    return float(np.ptp(finite) or np.abs(finite).max()) / 2 if finite.size else 1.0


def _place(place: Any) -> str:
    if isinstance(place, np.datetime64):
        return str(place.astype("M8[m]")).replace("T", " ")
    return place if isinstance(place, str) else f"{place:.6g}".replace("-", "−")
