"""How figures look, and how they become PNG files."""

import io
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from typing import Any

import matplotlib as mpl
import numpy as np
from matplotlib import font_manager
from matplotlib.axes import Axes
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure
from matplotlib.text import Text
from PIL import Image

from reportgen.figures.values import ReportFigure
from reportgen.process import BORROWING
from reportgen.text import typeface

WIDTH = 6.85  # inches: the printed width of the text
DPI = 200

INK, MUTED, RULE = "#1c2630", "#55616d", "#dde2e7"
# Each colour means one thing in every figure.
BLUE, SKY = "#0072b2", "#56b4e9"  # the model, and its range
PALE, DATA = "#b4bcc4", "#e3dccf"  # a baseline, and where the data lies
ALARM = "#d55e00"
SIGNED = "PuOr_r"
RAISES, LOWERS = "#e69f00", "#6a51a3"
FORECAST: dict[str, Any] = {"color": BLUE}
ACTUAL: dict[str, Any] = {"color": INK, "linestyle": "--", "linewidth": 1}
NAIVE: dict[str, Any] = {"color": MUTED, "linestyle": ":", "linewidth": 1.2}  # also any level to hold against
# For lines that only their legend tells apart. The dashes keep them apart in greyscale.
LINES: list[dict[str, Any]] = [
    {"color": colour, "linestyle": dashes}
    for colour, dashes in zip(("#009e73", "#cc79a7", "#005a41", "#7d3660"), ("-", "--", ":", "-."), strict=True)
]
SMALL = 0.8  # of the usual height, for attention that is flat
STYLE: dict[Any, Any] = {
    **dict.fromkeys(("font.size", "xtick.labelsize", "ytick.labelsize", "axes.labelsize", "legend.fontsize"), 9),
    **dict.fromkeys(("figure.labelsize", "legend.title_fontsize"), 9),
    **dict.fromkeys(("text.color", "axes.labelcolor", "xtick.labelcolor", "ytick.labelcolor"), INK),
    **dict.fromkeys(("axes.edgecolor", "xtick.color", "ytick.color"), MUTED),
    **dict.fromkeys(("axes.linewidth", "xtick.major.width", "ytick.major.width", "patch.linewidth"), 0.6),
    **dict.fromkeys(("xtick.major.size", "ytick.major.size"), 2.5),
    "text.parse_math": False,  # a name with dollar signs is only a name
    "text.hinting": "no_hinting",
    "axes.titlesize": 9.5,
    "axes.titleweight": 600,
    "axes.titlelocation": "left",
    "axes.titlepad": 4,
    "axes.titley": 1.0,  # a fixed place spares a search that measures every tick label again
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.formatter.useoffset": False,
    "axes.formatter.limits": (-5, 7),
    "lines.linewidth": 1.4,
    "lines.markersize": 3,
    "legend.frameon": False,
    "legend.columnspacing": 1.2,
    "image.interpolation": "nearest",
    "image.interpolation_stage": "data",
}


@contextmanager
def report_style(texts: Iterable[str]) -> Iterator[None]:
    """Our settings and fonts, over matplotlib's defaults, and only for the duration. `texts` is what users wrote."""
    fallbacks = {
        f"Report {font.name}": font for c in typeface.foreign("".join(texts)) if (font := typeface.font_for(c))
    }
    faces = []
    for weight, path in typeface.FACES.items():
        faces.append(font_manager.FontEntry(fname=str(path), name=typeface.FAMILY, weight=weight, size="scalable"))
        faces += [replace(font, name=name, weight=weight) for name, font in fallbacks.items()]
    defaults: dict[Any, Any] = {
        key: value for key, value in mpl.rcParamsDefault.items() if key not in ("backend", "interactive")
    }
    with BORROWING, mpl.rc_context({**defaults, **STYLE, "font.family": [typeface.FAMILY, *sorted(fallbacks)]}):
        font_manager.fontManager.ttflist.extend(faces)
        try:
            yield
        finally:
            for face in faces:
                font_manager.fontManager.ttflist.remove(face)


def new_figure(height: float, *, small: bool = False) -> ReportFigure:
    figure = ReportFigure((WIDTH, SMALL * height if small else height), DPI, layout="constrained")
    FigureCanvasAgg(figure)
    return figure


def new_panels(
    height: float, count: int = 1, *, small: bool = False, **options: Any
) -> tuple[ReportFigure, list[Axes]]:
    """A figure with so many panels side by side."""
    figure = new_figure(height, small=small)
    return figure, list(figure.subplots(1, count, squeeze=False, **options)[0])


def standalone(figure: Figure) -> Figure:
    """For use after `report_style` has ended: the layout is settled, and each text holds its own font file."""
    figure.canvas.draw()
    for text in figure.findobj(Text):
        font = text.get_fontproperties()
        # Several families stand for fallbacks, which one file cannot hold.
        if typeface.foreign(text.get_text()):
            font.set_family([family.removeprefix("Report ") for family in font.get_family()[1:]] or "sans-serif")
        else:
            font.set_file(font_manager.findfont(font))
    return figure


def encode(figure: Figure) -> bytes:
    """A palette PNG, which is a third of the size of a full-colour one."""
    figure.canvas.draw()
    pixels = np.asarray(figure.canvas.buffer_rgba())  # type: ignore[attr-defined]
    image = Image.fromarray(pixels).convert("RGB").quantize(256, Image.Quantize.FASTOCTREE)
    # The octree averages white with its neighbours, which would print as a grey box.
    palette = np.reshape(image.getpalette() or [], (-1, 3))
    palette[palette.min(axis=1) >= 250] = 255
    image.putpalette(palette.ravel().tolist())
    png = io.BytesIO()
    image.save(png, "png", dpi=(DPI, DPI))
    return png.getvalue()
