"""Every figure of one audit."""

from collections.abc import Iterable
from contextlib import AbstractContextManager

from reportgen.figures import contrast, cross, data, heads, hierarchy, horizon, integrated, saliency, selection, summary
from reportgen.figures.charts import Plan
from reportgen.figures.style import encode, report_style
from reportgen.results import Results

SECTIONS = (data, selection, cross, hierarchy, heads, saliency, horizon, contrast, integrated, summary)


def plan(results: Results) -> Plan:
    return {name: draw for section in SECTIONS for name, draw in section.plan(results).items()}


def styled(results: Results) -> AbstractContextManager[None]:
    config = results.config
    return report_style(
        [
            *(feature.name for feature in results.features),
            *config.groups,
            *(units.unit for units in (config.target, *config.features.values())),
        ]
    )


def draw(results: Results, names: Iterable[str] | None = None) -> dict[str, bytes]:
    figures = plan(results)
    with styled(results):
        return {name: encode(figures[name]()) for name in (figures if names is None else names)}
