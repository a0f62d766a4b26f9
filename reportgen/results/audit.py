"""One whole audit."""

from importlib import import_module
from typing import Any

from reportgen.config import Config, Settings, Statistic
from reportgen.errors import InputError, suggest
from reportgen.models.description import Capability, Gap
from reportgen.provenance import Provenance
from reportgen.records import record
from reportgen.results.findings import STATUSES, Finding, Status, worst_status
from reportgen.results.scope import Scope
from reportgen.results.verdict import Conclusion, Verdict


class MissingResultError(LookupError):
    """The result of an analysis is needed, and the audit lacks it."""


class Inline:
    """Shows its page 1 in a notebook."""

    def _repr_html_(self) -> str:
        # Notebooks ask the object itself. Going by name keeps the results free of all that presents them.
        return import_module("reportgen.output.notebook").inline(self)


@record
class Evidence:
    """What was measured, as a check sees it."""

    provenance: Provenance
    config: Config
    settings: Settings
    scope: Scope
    analyses: dict[str, Any]  # the result of each that applies, by name
    absent: dict[str, str]  # for each that does not, the reason's code
    gaps: dict[Capability, Gap]  # what could not be asked of the model

    @property
    def statistic(self) -> Statistic | None:
        """What the point forecast stands for, if it is a labelled quantile or the config says."""
        return "median" if self.scope.point_level else self.config.target.statistic

    def get[T](self, kind: type[T]) -> T | None:
        """The result of that type, or None if its analysis is absent."""
        return next((result for result in self.analyses.values() if isinstance(result, kind)), None)

    def need[T](self, kind: type[T]) -> T:
        if (result := self.get(kind)) is None:
            raise MissingResultError(f"the result {kind.__name__} is missing")
        return result


@record
class Unread:
    """What a later release stored, and this one does not know."""

    names: tuple[str, ...]
    archive: bytes  # as it was read, and as it is written again


@record
class Results(Evidence, Inline):
    """A whole audit, as `audit`, `fit` and `read` return it.

    Attributes
    ----------
    verdict
        `verdict.model` and `verdict.explanations` are each "clear", "caution", "stop" or "unknown".
    findings
        One for each check and subject, with `check`, `subject`, `status`, `value`, `threshold` and `reason`.
    analyses
        Each analysis's own result, by name, such as "accuracy" or "importance". Their fields may change between
        releases; `frames`, `metrics` and the JSON do not.
    absent
        Why each of the other analyses does not apply.
    scope, provenance, config, settings
        What was audited, from which files, and with which options.

    Examples
    --------
    >>> alarms = [finding for finding in results.findings if finding.status in ("warn", "fail")]  # doctest: +SKIP
    """

    findings: tuple[Finding, ...]
    conclusion: Conclusion
    verdict: Verdict
    methods: dict[str, int]  # the version of the method by which each analysis was made
    migrated_from: int | None = None  # the archive format that it was first written in, if that was 1, 2 or 3
    unread: Unread | None = None

    def __repr__(self) -> str:
        accuracy = self.analyses.get("accuracy")
        error = f", mae={accuracy.mae.value:.4g}" if accuracy else ""
        statuses = [found.status for found in self.findings]
        return (
            f"<Results {self.config.title[:60]!r}: model={self.verdict.model}, explanations={self.verdict.explanations}"
            f"{error}, windows={self.scope.usable}, fail={statuses.count('fail')}, warn={statuses.count('warn')}>"
        )

    def finding(self, check: str, subject: str | None = None) -> Finding:
        """That check's finding on that subject, such as an input or a layer. Without a subject, its worst."""
        if matching := [found for found in self.findings_of(check) if subject in (None, found.subject)]:
            return min(matching, key=lambda found: STATUSES.index(found.status))
        subjects = ", ".join(repr(found.subject) for found in self.findings_of(check))
        raise KeyError(f"This audit has no finding of {check} on {subject!r}. It has them on: {subjects or 'nothing'}.")

    def findings_of(self, check: str, status: Status | None = None) -> list[Finding]:
        """A mistyped check is refused, or it would pass for one that was not made."""
        findings = [found for found in self.findings if found.check == check]
        if not findings and check not in (known := import_module("reportgen.analyses.registry").CHECKS):
            raise InputError(f"There is no check {check!r}. {suggest(check, known)}")
        return [found for found in findings if status in (None, found.status)]

    def subjects(self, check: str, status: Status) -> list[str]:
        return [found.subject for found in self.findings_of(check, status) if found.subject]

    def status(self, check: str) -> Status:
        """The worst of that check's findings."""
        return worst_status(self.findings_of(check), check)


def require_audit(given: object) -> None:
    if not isinstance(given, Results):
        raise InputError(f"A {type(given).__name__} is not an audit. Open a stored one with reportgen.read.")
