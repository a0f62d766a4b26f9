"""Why this forecast?"""

from functools import partial

import numpy as np
from matplotlib.axes import Axes
from matplotlib.patches import Patch

from reportgen.figures import charts, maps
from reportgen.figures.data import one_window
from reportgen.figures.sheets import Plate, note
from reportgen.figures.style import SIGNED, new_figure
from reportgen.results.data import Data
from reportgen.views.labels import Labels
from reportgen.views.stories import Look, StoryView

STRIP = 0.07  # of the panel's height


def drawings(views: list[StoryView], data: Data, labels: Labels) -> charts.Drawings:
    return {f"story-{n}": partial(story, view, data, labels) for n, view in enumerate(views, 1) if view.rows}


def story(view: StoryView, data: Data, labels: Labels) -> Plate:
    figure = new_figure(2.15)
    window, parts = figure.subplots(1, 2, width_ratios=[3, 2])
    one_window(window, view.story.example, data, labels, view.story.reference)
    window.set(title="What was forecast", ylabel=labels.unit)
    handles = window.get_legend_handles_labels()[0]
    if view.look:
        _attention_strip(window, view.look, data.rhythm.lead, labels)
        handles.append(Patch(color="#fde725", label="Most attention"))
    figure.legend(handles=handles, loc="outside lower center", ncols=len(handles))

    values = np.array([row.by_step for row in view.rows])
    names = [labels.name(row.driver, 20) if row.driver else f"{view.others} others" for row in view.rows]
    limit, steps = float(np.abs(values).max()) or 1.0, labels.steps()
    image = charts.heatmap(parts, values, steps, names, 4, labels.unit, cmap=SIGNED, vmin=-limit, vmax=limit)
    charts.mark_signs(parts, values, steps[0], np.arange(len(values)), limit)
    charts.colour_bar(figure, image, parts, labels.unit)
    parts.set(title="Each driver’s part", xlabel=steps[1])
    return figure


def _attention_strip(axes: Axes, look: Look, lead: int, labels: Labels) -> None:
    low, high = axes.get_ylim()
    order, step = np.argsort(-look.lags), labels.steps()[0][0]
    x = step * (1 - lead - look.lags[order])
    top = max(maps.MIN_RANGE, look.peak)
    edges = np.linspace(*charts.edges(x), len(x) + 1)
    axes.pcolormesh(edges, [0, STRIP], look.ratios[None, order], vmin=0, vmax=top, transform=axes.get_xaxis_transform())
    axes.set_ylim(low - 1.3 * STRIP * (high - low), high)
    note(axes, (x, labels.steps()[1]), {"Attention ÷ even share": look.ratios[order]})
