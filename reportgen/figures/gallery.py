"""Every figure of one audit."""

from collections.abc import Iterable
from contextlib import AbstractContextManager

from reportgen.figures import (
    contrast,
    cross,
    data,
    failures,
    heads,
    hierarchy,
    horizon,
    integrated,
    saliency,
    selection,
    summary,
)
from reportgen.figures.charts import Drawings
from reportgen.figures.labels import DrawnLabels
from reportgen.figures.style import encode, report_style
from reportgen.results import Results
from reportgen.views.report import Report


def drawings(results: Results) -> Drawings:
    report, labels = Report(results), DrawnLabels(results)
    return {
        **data.drawings(report.data, labels),
        **failures.drawings(report.failures, labels),
        **selection.drawings(report.selection, labels),
        **cross.drawings(report.cross, labels),
        **hierarchy.drawings(report.hierarchy, labels),
        **heads.drawings(report.heads, labels),
        **saliency.drawings(report.saliency, labels),
        **horizon.drawings(report.horizon, labels),
        **contrast.drawings(report.contrast, labels),
        **integrated.drawings(report.integrated, labels),
        **summary.drawings(report.summary, labels),
    }


def styled(results: Results) -> AbstractContextManager[None]:
    config = results.config
    return report_style(
        [
            *(feature.name for feature in results.features),
            *config.groups,
            *(found.value for found in (results.failures.slices if results.failures else ())),
            *(found.name for found in (results.data.accuracy.baselines if results.data.accuracy else ())),
            *(units.unit for units in (config.target, *config.features.values())),
        ]
    )


def draw(results: Results, names: Iterable[str] | None = None) -> dict[str, bytes]:
    figures = drawings(results)
    with styled(results):
        return {name: encode(figures[name]()) for name in (figures if names is None else names)}
