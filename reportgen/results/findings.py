"""The outcome of one check."""

from typing import Literal

from reportgen.results.common import record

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
