"""A comparison of two audits."""

from collections import Counter
from collections.abc import Iterable

from reportgen.results.common import record
from reportgen.results.comparison import Comparison, DriverChange, LayerChange, Verdict
from reportgen.results.findings import Check, Status


@record
class FindingRow:
    check: Check
    before: Status | None
    after: Status | None
    subjects: list[str]


@record
class ComparisonView:
    changes: Comparison
    moved: list[str]  # drivers whose tier clearly changed
    comparable: bool  # whether any driver's effect is
    drivers: dict[Verdict, list[str]]
    layers: dict[Verdict, list[str]]
    findings: list[FindingRow]
    became: Counter[Status | None]


def comparison_view(changes: Comparison) -> ComparisonView:
    drivers, rows = _by_verdict(changes.drivers), dict[tuple[Check, Status | None, Status | None], list[str]]()
    for change in sorted(changes.findings, key=lambda change: change.check):
        rows.setdefault((change.check, change.before, change.after), []).extend(filter(None, [change.subject]))
    return ComparisonView(
        changes=changes,
        moved=[driver.name for driver in changes.drivers if driver.changed_tier],
        comparable=bool(drivers.keys() & {"higher", "lower", "within-intervals", "same"}),
        drivers=drivers,
        layers=_by_verdict(changes.layers),
        findings=[FindingRow(*key, subjects) for key, subjects in rows.items()],
        became=Counter(change.after for change in changes.findings),
    )


def _by_verdict(changes: Iterable[DriverChange | LayerChange]) -> dict[Verdict, list[str]]:
    names: dict[Verdict, list[str]] = {}
    for change in changes:
        names.setdefault(change.share.verdict, []).append(change.name)
    return names
