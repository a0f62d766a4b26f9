import numpy as np

from reportgen.analyses.failures import Failures, Slice, SliceKind
from reportgen.records import record
from reportgen.results import Results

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


class View:
    def __init__(self, failures: Failures, results: Results) -> None:
        by_name, echo = {found.name: found for found in failures.slices}, failures.echo
        alarms = results.findings_of("weak-spots", "warn")
        weak = [(by_name[own.subject], own) for own in alarms if own.subject and own.reason != "break"]
        panels = _panels(results, failures, [found for found, _ in weak])
        deciding = results.finding("stable-over-time").facts.get("period")
        last_parts = [part for part in failures.lately if part.value == deciding] or failures.lately
        tested = [found for found in failures.slices if found.size is not None and found.p_bias is not None]
        by_kind = ([found for found in tested if found.kind == kind] for kind in ("month", "size"))
        self.measured = failures
        self.leaning = [max(same, key=lambda found: abs(found.bias)) for same in by_kind if same]  # the most biased
        self.level = results.config.thresholds["significance"] / max(failures.slices_tried, 1) / 2
        self.broken = failures.series_break if any(own.reason == "break" for own in alarms) else None
        self.weak = weak[:MOST_LISTED]
        # Each with the slice of its largest error.
        self.figures = [(row, _largest(row)) for row in (panels[:PANELS_A_FIGURE], panels[PANELS_A_FIGURE:]) if row]
        # Of the period: the one that decided whether the error grows.
        self.last_part = max(last_parts, key=lambda part: min(part.ratio, part.error_ratio), default=None)
        self.forecast_change = float(np.nanmean(echo.forecast_change)) if echo else 0.0
        self.actual_change = float(np.nanmean(echo.actual_change)) if echo else 0.0
        self.crossed = max(failures.bounds, key=lambda bound: bound.crossing, default=None)


def _largest(panels: list[Panel]) -> Slice | None:
    drawn = (found for panel in panels for found in panel.slices if panel.kind != "series")
    return max(drawn, key=lambda found: found.mae, default=None)


def _panels(results: Results, failures: Failures, weak: list[Slice]) -> list[Panel]:
    """Those with a weak spot come first; then the series, the calendar and the strongest inputs, as they are stored."""
    slicings: dict[tuple[SliceKind, str], list[Slice]] = {(found.kind, found.by): [] for found in weak}
    for found in failures.slices:
        slicings.setdefault((found.kind, found.by), []).append(found)
    panels = []
    for (kind, by), slices in slicings.items():
        if kind == "series":
            slices = sorted(slices, key=lambda found: (found not in weak, -found.ratio))[:MOST_SERIES]
        if len(slices) > 1 or slices[0] in weak:
            unit = results.config.units_of(by).unit if kind in ("level", "range") else ""
            panels.append(Panel(kind, by, unit, slices, [found in weak for found in slices]))
    return panels[:MOST_PANELS]
