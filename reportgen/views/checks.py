"""Findings, gathered check by check."""

from itertools import groupby

from reportgen.results import Results
from reportgen.results.common import record
from reportgen.results.findings import CHECKS, Check, Finding, Status, worst_status
from reportgen.views.labels import STREAM_WORDS, Labels


@record
class Outcome:
    """A check's findings of one status."""

    check: Check
    status: Status
    subjects: list[str]
    lowest: float | None
    highest: float | None
    threshold: float | None
    reason: str | None

    @property
    def key(self) -> str:
        """Under which the templates may have words for this very condition."""
        return f"{self.check}:{self.reason or self.status}"


def _outcome(results: Results, found: list[Finding]) -> Outcome:
    first = found[0]  # a check may have several conditions, whose values are of different kinds
    values = [finding.value for finding in found if finding.value is not None and finding.reason == first.reason]
    subjects = [finding.subject for finding in found if finding.subject]
    if first.check == "vsn-agrees":
        subjects = [STREAM_WORDS[stream] for stream in subjects]
    if first.check == "weak-spots" and results.failures:
        labels, slices = Labels(results), {own.name: own for own in results.failures.slices}
        subjects = [labels.slice_name(slices[name], 20) for name in subjects]
    ends = min(values, default=None), max(values, default=None)
    return Outcome(first.check, first.status, subjects, *ends, first.threshold, first.reason)


def having(results: Results, check: Check, status: Status) -> list[Finding]:
    return [found for found in results.findings if (found.check, found.status) == (check, status)]


def subjects(results: Results, check: Check, status: Status) -> list[str]:
    return _outcome(results, found).subjects if (found := having(results, check, status)) else []


def outcomes(results: Results, *statuses: Status) -> list[Outcome]:
    """One for each check whose worst status is among those."""
    return [
        _outcome(results, having(results, check, status))
        for status in statuses
        for check in CHECKS
        if worst_status(results.findings, check) == status
    ]


def unmade(results: Results) -> list[Outcome]:
    """One for each check and reason. A check with no finding at all came after the audit was made."""
    rows = []
    for check in CHECKS:
        skipped = sorted(having(results, check, "skipped"), key=lambda found: found.reason or "")
        if not any(found.check == check for found in results.findings):
            skipped = [Finding(check, None, "skipped", reason="later-check")]
        rows += [_outcome(results, list(same)) for _, same in groupby(skipped, key=lambda found: found.reason)]
    return rows
