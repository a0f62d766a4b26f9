"""The two ways in which a check ends."""

from collections.abc import Iterator
from typing import cast

from reportgen.results import Evidence
from reportgen.results.common import record
from reportgen.results.findings import Check, Condition, Finding, SkipReason, Status
from reportgen.results.gaps import Capability
from reportgen.results.thresholds import NEAR_MEDIAN

Findings = Iterator[Finding]


@record
class Rule:
    code: Check
    otherwise: Status = "warn"

    def skip(self, reason: SkipReason, subject: str | None = None) -> Finding:
        return Finding(self.code, subject, "skipped", reason=reason)

    def judge(
        self, passes: bool, value: float, threshold: float, subject: str | None = None, reason: Condition | None = None
    ) -> Finding:
        return Finding(self.code, subject, "pass" if passes else self.otherwise, value, threshold, reason)


def lacking(evidence: Evidence, otherwise: SkipReason, *capabilities: Capability) -> SkipReason:
    """The reason to skip a check: the first of those capabilities that the probe lacked, if any."""
    gaps = (f"{name}-{evidence.gaps[name].reason}" for name in capabilities if name in evidence.gaps)
    return cast(SkipReason, next(gaps, otherwise))


def unscored(evidence: Evidence) -> SkipReason:
    """Why a check of the errors has nothing to go on."""
    return "too-few-windows" if evidence.data.accuracy else "no-target"


def explains_the_median(evidence: Evidence) -> bool:
    """Another quantile is meant to miss to one side."""
    return abs((evidence.data.model.explained_quantile or 0.5) - 0.5) <= NEAR_MEDIAN
