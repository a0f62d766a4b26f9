"""A comparison of two audits."""

from collections.abc import Iterable

from reportgen.results.common import record
from reportgen.results.comparison import Comparison, DriverChange, FindingChange, LayerChange, Side, Verdict
from reportgen.results.findings import Check, Status
from reportgen.text.numbers import number
from reportgen.views.labels import STREAM_WORDS


@record
class FindingRow:
    check: Check
    before: Status | None
    after: Status | None
    subjects: list[str]
    key: str = ""  # as of an `Outcome`


@record
class ComparisonView:
    changes: Comparison
    moved: list[str]  # drivers whose tier clearly changed
    comparable: bool  # whether any driver's effect is
    drivers: dict[Verdict, list[str]]
    layers: dict[Verdict, list[str]]
    findings: list[FindingRow]
    alarms: list[FindingRow]  # one for each check, failures first
    all_remain: bool
    losses: dict[str, list[str]]  # the range and the other outputs, under "higher" and "lower"
    names: tuple[str, ...]  # the first thing that tells the two audits apart
    digits: int  # that show the change in error


def comparison_view(changes: Comparison) -> ComparisonView:
    drivers, rows = _by_verdict(changes.drivers), dict[tuple[Check, Status | None, Status | None], list[str]]()
    with_subjects = {change.check for change in changes.findings if change.subject}
    for change in sorted(changes.findings, key=lambda change: change.check):
        # That a check was skipped as a whole is already plain from its subjects' rows.
        if change.subject or change.check not in with_subjects or {change.before, change.after} != {"skipped", None}:
            rows.setdefault((change.check, change.before, change.after), []).extend(_subject(changes, change))
    alarms, errors = _alarms(changes), [mae.value for mae in (changes.mae.before, changes.mae.after) if mae]
    return ComparisonView(
        changes=changes,
        moved=[changes.labels.get(driver.name, driver.name) for driver in changes.drivers if driver.changed_tier],
        comparable=bool(drivers.keys() & {"higher", "lower", "within-intervals", "same"}),
        drivers=drivers,
        layers=_by_verdict(changes.layers),
        findings=[FindingRow(*key, subjects) for key, subjects in rows.items()],
        alarms=alarms,
        all_remain=all(row.before == row.after for row in alarms),
        losses={
            way: ["the range" if name == "range" else name for name, own in changes.other_losses.items() if own == way]
            for way in ("higher", "lower")
        },
        names=_names(changes),
        digits=next((n for n in range(3, 7) if len({number(error, n) for error in errors}) > 1), 3),
    )


def _subject(changes: Comparison, found: FindingChange) -> list[str]:
    words = STREAM_WORDS if found.check == "vsn-agrees" else changes.labels
    return [words.get(found.subject, found.subject)] if found.subject else []


def _alarms(changes: Comparison) -> list[FindingRow]:
    rows: dict[Check, FindingRow] = {}
    for found in sorted(changes.alarms, key=lambda found: found.after != "fail"):
        row = FindingRow(found.check, found.before, found.after, [], f"{found.check}:{found.reason or found.after}")
        if rows.setdefault(found.check, row).after == found.after:
            rows[found.check].subjects.extend(_subject(changes, found))
    return list(rows.values())


def _names(changes: Comparison) -> tuple[str, ...]:
    def marks(side: Side) -> list[str | None]:
        origin = side.provenance
        return [
            origin.model.file,
            f"“{side.title}”",
            origin.data.file and f"the audit on {origin.data.file}",
            None if origin.model.file else f"the model {side.model}",
            f"the audit of {origin.created[:16].replace('T', ' ')} UTC",
            f"the model with weights {origin.model.sha256[:8]}",
        ]

    pairs = zip(marks(changes.before), marks(changes.after), strict=True)
    return next(((old, new) for old, new in pairs if old and new and old != new), ("the first audit", "the second"))


def _by_verdict(changes: Iterable[DriverChange | LayerChange]) -> dict[Verdict, list[str]]:
    names: dict[Verdict, list[str]] = {}
    for change in changes:
        names.setdefault(change.share.verdict, []).append(change.name)
    return names
