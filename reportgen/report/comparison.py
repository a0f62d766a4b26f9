"""The view of a comparison of two audits."""

from collections.abc import Iterable

from reportgen.comparison import Comparison, Direction, DriverChange, FindingChange, LayerChange
from reportgen.records import record
from reportgen.results import Results
from reportgen.results.findings import Status
from reportgen.text.names import STREAM_WORDS
from reportgen.text.numbers import number


@record
class FindingRow:
    check: str
    before: Status | None
    status: Status | None  # in the later audit
    subjects: list[str]
    reason: str | None = None


class ComparisonView:
    def __init__(self, changes: Comparison) -> None:
        self.drivers, alarms = _by_verdict(changes.drivers), _alarms(changes)
        errors = [mae.value for mae in (changes.mae.before, changes.mae.after) if mae]
        losses = {"the range" if name == "range" else name: way for name, way in changes.other_losses.items()}
        marks = zip(_marks(changes.before), _marks(changes.after), strict=True)
        self.changes = changes
        # Drivers whose tier clearly changed.
        self.moved = [changes.labels.get(driver.name, driver.name) for driver in changes.drivers if driver.changed_tier]
        self.comparable = bool(self.drivers.keys() & {"higher", "lower", "within-intervals", "same"})
        self.layers = _by_verdict(changes.layers)
        self.findings = _findings(changes)
        self.alarms = alarms  # one for each check, failures first
        self.all_remain = all(row.before == row.status for row in alarms)
        # The prediction intervals and the other outputs, under "higher" and "lower".
        self.losses = {way: [name for name in losses if losses[name] == way] for way in ("higher", "lower")}
        # The first thing that tells the two audits apart.
        self.names = next(
            ((old, new) for old, new in marks if old and new and old != new), ("the first audit", "the second")
        )
        # That show the change in error.
        self.digits = next((n for n in range(3, 7) if len({number(error, n) for error in errors}) > 1), 3)


def _subject(changes: Comparison, found: FindingChange) -> list[str]:
    words = STREAM_WORDS if found.check == "vsn-agrees" else changes.labels
    return [words.get(found.subject, found.subject)] if found.subject else []


def _findings(changes: Comparison) -> list[FindingRow]:
    rows: dict[tuple[str, Status | None, Status | None], list[str]] = {}
    with_subjects = {change.check for change in changes.findings if change.subject}
    for change in sorted(changes.findings, key=lambda change: change.check):
        # That a check was skipped as a whole is already plain from its subjects' rows.
        if change.subject or change.check not in with_subjects or {change.before, change.after} != {"skipped", None}:
            rows.setdefault((change.check, change.before, change.after), []).extend(_subject(changes, change))
    return [FindingRow(*key, subjects) for key, subjects in rows.items()]


def _alarms(changes: Comparison) -> list[FindingRow]:
    rows: dict[str, FindingRow] = {}
    for found in sorted(changes.alarms, key=lambda found: found.after != "fail"):
        row = rows.setdefault(found.check, FindingRow(found.check, found.before, found.after, [], found.reason))
        if row.status == found.after:
            row.subjects.extend(_subject(changes, found))
    return list(rows.values())


def _marks(audit: Results) -> list[str | None]:
    origin, model = audit.provenance, audit.provenance.model
    return [
        audit.config.name or (None if model else audit.scope.model),
        model.file if model else None,
        f"“{audit.config.title}”",
        origin.data.file and f"the audit on {origin.data.file}",
        None if model and model.file else f"the model {audit.scope.model}",
        f"the audit of {origin.created[:16].replace('T', ' ')} UTC",
        f"the model with weights {model.sha256[:8]}" if model else None,
    ]


def _by_verdict(changes: Iterable[DriverChange | LayerChange]) -> dict[Direction, list[str]]:
    names: dict[Direction, list[str]] = {}
    for change in changes:
        names.setdefault(change.share.verdict, []).append(change.name)
    return names
