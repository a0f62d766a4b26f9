"""All that a checks.py needs: how a check is declared, and the ways in which it ends."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import replace
from functools import partial
from typing import Any

from reportgen.analyses.analysis import FAILED
from reportgen.config import Threshold
from reportgen.models.description import failure
from reportgen.records import record
from reportgen.results import Evidence
from reportgen.results.audit import MissingResultError
from reportgen.results.findings import Finding, Status

Findings = Iterator[Finding]
Rule = Callable[[Any, Evidence], Findings]
"""Takes the result of its own analysis, and all the evidence."""


@record
class Check:
    code: str
    rule: Rule
    method: int
    picture: str | None
    thresholds: Mapping[str, Threshold]

    def findings(self, result: Any, evidence: Evidence) -> list[Finding]:
        """A rule that raises costs only its own findings."""
        try:
            return [self.signed(finding) for finding in self.rule(result, evidence)]
        except MissingResultError:
            pass
        except Exception as error:
            evidence.gaps[self.code] = failure(error)
        return [self.signed(skip(FAILED))]

    def signed(self, finding: Finding) -> Finding:
        return replace(finding, check=self.code, method=self.method)


def check(
    code: str, *, method: int = 1, picture: str | None = None, **thresholds: Threshold
) -> Callable[[Rule], Check]:
    """Declare a check in an analysis's checks.py.

    `code` never changes. Raise `method` whenever the same audit could get another finding. A check with a `picture`
    counts towards the verdict on the explanations, and any other towards that on the model. The other keywords are
    thresholds that a config can set.
    """
    return lambda rule: Check(code, rule, method, picture, thresholds)


def _judged(
    otherwise: Status,
    holds: bool,
    value: float,
    threshold: float,
    subject: str | None = None,
    reason: str | None = None,
    **facts: Any,
) -> Finding:
    return Finding("", subject, "pass" if holds else otherwise, float(value), float(threshold), reason, facts=facts)


warn_unless = partial(_judged, "warn")
fail_unless = partial(_judged, "fail")
warn = partial(warn_unless, False)
fail = partial(fail_unless, False)
passed = partial(warn_unless, True)


def skip(reason: str, subject: str | None = None) -> Finding:
    return Finding("", subject, "skipped", reason=reason)
