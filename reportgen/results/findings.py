"""The outcome of one check."""

from collections.abc import Iterable
from dataclasses import field
from typing import Any, Literal

from reportgen.records import record

Status = Literal["fail", "warn", "pass", "skipped"]
STATUSES: tuple[Status, ...] = ("fail", "warn", "pass", "skipped")


@record
class Finding:
    check: str
    subject: str | None
    status: Status
    value: float | None = None
    threshold: float | None = None
    reason: str | None = None  # a code: why it was skipped, or which condition decided it
    method: int = 1  # the version of the check that gave it
    facts: dict[str, Any] = field(default_factory=dict)  # further numbers or names that its words need


def worst_status(findings: Iterable[Finding], check: str) -> Status:
    """A check that has no finding was not made."""
    return min((found.status for found in findings if found.check == check), key=STATUSES.index, default="skipped")
