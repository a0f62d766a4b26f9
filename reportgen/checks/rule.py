"""The two ways in which a check ends."""

from collections.abc import Iterator

from reportgen.results.common import record
from reportgen.results.findings import Finding, Status

Findings = Iterator[Finding]


@record
class Rule:
    code: str
    otherwise: Status = "warn"

    def skip(self, reason: str, subject: str | None = None) -> Finding:
        return Finding(self.code, subject, "skipped", reason=reason)

    def judge(
        self, passes: bool, value: float, threshold: float, subject: str | None = None, reason: str | None = None
    ) -> Finding:
        return Finding(self.code, subject, "pass" if passes else self.otherwise, value, threshold, reason)
