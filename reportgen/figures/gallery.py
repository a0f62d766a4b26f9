"""Every figure of one audit."""

from collections.abc import Iterable
from contextlib import AbstractContextManager
from functools import partial

from matplotlib.figure import Figure

from reportgen.analyses.accuracy import Accuracy
from reportgen.analyses.analysis import optional_module
from reportgen.analyses.failures import Failures
from reportgen.errors import InputError, listed
from reportgen.figures import importance
from reportgen.figures.charts import Drawings
from reportgen.figures.style import encode, report_style, standalone
from reportgen.figures.values import FigureValues, kept_values
from reportgen.models.description import failure
from reportgen.records import record
from reportgen.report.labels import Labels
from reportgen.report.report import Report
from reportgen.results import Results, require_audit
from reportgen.text.names import printable, shorten
from reportgen.text.typeface import drawable


@record
class Picture:
    png: bytes | None  # None if it could not be drawn
    values: list[FigureValues]


class DrawnLabels(Labels):
    """The report's labels, in characters that some font can draw."""

    def text(self, words: str, width: int = 28) -> str:
        return shorten(drawable(printable(words)), width)


def drawings(results: Results) -> Drawings:
    """Each analysis's figures come from the module of its name."""
    report, figures = Report(results, DrawnLabels), Drawings()
    for name, view in report.views.items():
        if view and (module := optional_module(f"reportgen.figures.{name}")):
            figures |= module.drawings(view, report)
    return figures


def _users_words(results: Results) -> list[str]:
    config, failures, accuracy = results.config, results.get(Failures), results.get(Accuracy)
    return [
        *(feature.name for feature in results.scope.features),
        *config.groups,
        *config.labels.values(),
        *(name for names in config.categories.values() for name in names.values()),
        *(found.value for found in (failures.slices if failures else ())),
        *(found.name for found in (accuracy.baselines if accuracy else ())),
        *(units.unit for units in (config.target, *config.features.values())),
    ]


def styled(results: Results) -> AbstractContextManager[None]:
    return report_style(_users_words(results))


def draw(results: Results, names: Iterable[str] | None = None, *, strict: bool = False) -> dict[str, Picture]:
    """Unless `strict`, a figure that fails costs only itself."""
    figures, pictures = drawings(results), {}
    with styled(results):
        for name in figures if names is None else names:
            try:
                figure = figures[name]()
                pictures[name] = Picture(encode(figure), list(kept_values(figure)))
            except Exception as error:
                if strict:
                    raise
                failure(error)
                pictures[name] = Picture(None, [])
    return pictures


def figure(results: Results, name: str) -> Figure:
    """Draw one of an audit's figures.

    Parameters
    ----------
    results
        An audit, from `audit`, `fit` or `read`.
    name
        "drivers", or a name that `write(..., figures=folder)` gives a file, such as "accuracy", "responses" or
        "story-2". Without its number, it is the first of its kind. The error for a wrong name lists them all.

    Returns
    -------
    matplotlib.figure.Figure

    Examples
    --------
    >>> reportgen.figure(results, "drivers").savefig("drivers.png")  # doctest: +SKIP
    """
    require_audit(results)
    report, every = Report(results, DrawnLabels), drawings(results)
    if view := report.views["importance"]:
        every = {"drivers": partial(importance.drivers, view, report.labels), **every}
    short = [own for own in every if name in (own.lstrip("0123456789-"), own.lstrip("0123456789-").removesuffix("-1"))]
    if name not in every and len(short) != 1:
        raise InputError(f"No one figure of this audit is called {name!r}. Choose from {listed(short or every, 99)}.")
    with styled(results):
        return standalone(every[name if name in every else short[0]]())
