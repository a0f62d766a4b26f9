"""Every figure of one audit."""

from collections.abc import Iterable
from contextlib import AbstractContextManager
from functools import partial

from matplotlib.figure import Figure

from reportgen.errors import InputError, listed
from reportgen.figures import (
    behaviour,
    contrast,
    cross,
    data,
    departures,
    failures,
    heads,
    hierarchy,
    horizon,
    integrated,
    saliency,
    selection,
    stories,
    summary,
)
from reportgen.figures.charts import Drawings
from reportgen.figures.labels import DrawnLabels
from reportgen.figures.sheets import Sheet, sheets
from reportgen.figures.style import encode, new_figure, report_style, standalone
from reportgen.results import Results
from reportgen.results.common import record
from reportgen.views.behaviour import behaviour_view
from reportgen.views.report import Report


@record
class Picture:
    png: bytes
    sheets: list[Sheet]


def drawings(results: Results) -> Drawings:
    report, labels = Report(results), DrawnLabels(results)
    return {
        **data.drawings(report.data, report.range, labels),
        **failures.drawings(report.failures, labels, roomy=report.front.fill in ("roomy", "usual")),
        **behaviour.drawings(report.behaviour, labels),
        **stories.drawings(report.stories, results.data, labels),
        **selection.drawings(report.selection, labels),
        **cross.drawings(report.cross, labels),
        **hierarchy.drawings(report.hierarchy, labels),
        **heads.drawings(report.heads, labels),
        **saliency.drawings(report.saliency, labels),
        **horizon.drawings(report.horizon, labels),
        **contrast.drawings(report.contrast, labels),
        **departures.drawings(report.departures),
        **integrated.drawings(report.integrated, labels),
        **summary.drawings(report.summary, labels),
    }


def _users_words(results: Results) -> list[str]:
    config = results.config
    return [
        *(feature.name for feature in results.features),
        *config.groups,
        *config.labels.values(),
        *(found.value for found in (results.failures.slices if results.failures else ())),
        *(found.name for found in (results.data.accuracy.baselines if results.data.accuracy else ())),
        *(units.unit for units in (config.target, *config.features.values())),
    ]


def styled(results: Results) -> AbstractContextManager[None]:
    return report_style(_users_words(results))


def draw(results: Results, names: Iterable[str] | None = None) -> dict[str, Picture]:
    figures, pictures = drawings(results), {}
    with styled(results):
        for name in figures if names is None else names:
            plate = figures[name]()
            pictures[name] = Picture(encode(plate), list(sheets(plate)))
    return pictures


def warm_up() -> None:
    with report_style(()):
        plate = new_figure(1)
        plate.subplots().set(title="Ready", xlabel="Ready")
        encode(plate)


def figure(results: Results, name: str) -> Figure:
    """One of the report's figures, or "drivers". A name's number may be left out where that is unambiguous."""
    every: Drawings = {
        "drivers": partial(behaviour.drivers, behaviour_view(results), DrawnLabels(results)),
        **drawings(results),
    }
    short = [own for own in every if name in (own.lstrip("0123456789-"), own.lstrip("0123456789-").removesuffix("-1"))]
    if name not in every and len(short) != 1:
        raise InputError(f"No one figure of this audit is called {name!r}. Choose from {listed(short or every, 99)}.")
    with styled(results):
        return standalone(every[name if name in every else short[0]]())
