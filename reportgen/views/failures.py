"""Section 1: where and when the model fails."""

from reportgen.results import Results
from reportgen.results.common import record
from reportgen.results.failures import Bound, Failures, Slice, SliceKind
from reportgen.results.findings import Finding
from reportgen.views.checks import having, subjects

PANELS_A_FIGURE, MOST_PANELS = 3, 6
MOST_SERIES = 7
MOST_LISTED = 8


@record
class Panel:
    kind: SliceKind
    by: str
    unit: str
    slices: list[Slice]
    weak: list[bool]


@record
class FailuresView:
    measured: Failures
    weak_spots: Finding
    weak: list[tuple[Slice, Finding]]
    weak_names: list[str]
    figures: list[tuple[list[Panel], Slice | None]]  # each with the slice of its largest error
    stable: Finding
    tail: Slice | None  # the end of the period that decided it
    echo: Finding
    forecast_change: float
    actual_change: float
    possible: Finding
    crossed: Bound | None


def failures_view(results: Results) -> FailuresView | None:
    if (measured := results.failures) is None:
        return None
    first = {found.check: found for found in reversed(results.findings)}
    by_name = {found.name: found for found in measured.slices}
    weak = [(by_name[found.subject], found) for found in having(results, "weak-spots", "warn") if found.subject]
    panels = _panels(results, measured, [found for found, _ in weak])
    stable, echo = first["stable-over-time"], measured.echo
    return FailuresView(
        measured=measured,
        weak_spots=first["weak-spots"],
        weak=weak[:MOST_LISTED],
        weak_names=subjects(results, "weak-spots", "warn"),
        figures=[(row, _largest(row)) for row in (panels[:PANELS_A_FIGURE], panels[PANELS_A_FIGURE:]) if row],
        stable=stable,
        tail=max(measured.lately, key=lambda t: (t.ratio == stable.value, min(t.ratio, t.error_ratio)), default=None),
        echo=first["more-than-echo"],
        forecast_change=float(echo.forecast_change.mean()) if echo else 0.0,
        actual_change=float(echo.actual_change.mean()) if echo else 0.0,
        possible=first["forecasts-possible"],
        crossed=max(measured.bounds, key=lambda bound: bound.crossing, default=None),
    )


def _largest(panels: list[Panel]) -> Slice | None:
    drawn = (found for panel in panels for found in panel.slices if panel.kind != "series")
    return max(drawn, key=lambda found: found.mae, default=None)


def _panels(results: Results, measured: Failures, weak: list[Slice]) -> list[Panel]:
    """Those with a weak spot first; then the series, the calendar and the strongest inputs, as they are stored."""
    slicings: dict[tuple[SliceKind, str], list[Slice]] = {(found.kind, found.by): [] for found in weak}
    for found in measured.slices:
        slicings.setdefault((found.kind, found.by), []).append(found)
    panels = []
    for (kind, by), slices in slicings.items():
        if kind == "series":
            slices = sorted(slices, key=lambda found: (found not in weak, -found.ratio))[:MOST_SERIES]
        if len(slices) > 1 or slices[0] in weak:
            unit = results.config.units_of(by).unit if kind in ("level", "range") else ""
            panels.append(Panel(kind, by, unit, slices, [found in weak for found in slices]))
    return panels[:MOST_PANELS]
