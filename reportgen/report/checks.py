"""Findings, gathered check by check."""

from collections.abc import Mapping
from itertools import groupby

from reportgen.analyses.calibration import Calibration
from reportgen.analyses.failures import Failures
from reportgen.analyses.registry import ANALYSES, CHECKS, applicable_checks, checks_of, is_known
from reportgen.report.labels import Labels, spoken_series
from reportgen.results import Results
from reportgen.results.findings import Finding
from reportgen.text.names import STREAM_WORDS


class Outcome:
    """A check's findings of one status."""

    def __init__(self, found: list[Finding], names: Mapping[str, str]) -> None:
        first = found[0]
        self.check, self.status, self.method = first.check, first.status, first.method
        self.threshold, self.reason = first.threshold, first.reason
        self.mixed = any(own.reason != first.reason for own in found)
        self.subjects = [names.get(own.subject, own.subject) for own in found if own.subject]
        if self.check == "weak-spots":
            self.subjects = list(map(spoken_series, self.subjects))
        # A check may have several conditions, whose values are of different kinds.
        values = [own.value for own in found if own.value is not None and own.reason == first.reason]
        self.lowest, self.highest = min(values, default=None), max(values, default=None)
        self.known = is_known(first)  # False if a later release made it, so that this one has no words for it


class ChecksView:
    def __init__(self, results: Results, labels: Labels) -> None:
        failures = results.get(Failures)
        slices = {own.name: labels.slice_name(own, 20) for own in failures.slices} if failures else {}
        if (
            (calibration := results.get(Calibration))
            and calibration.coverage
            and (own := calibration.coverage.worst_slice)
        ):
            slices[own.name] = labels.slice_name(own, 20)
        names = {"vsn-agrees": STREAM_WORDS, "weak-spots": slices, "quantiles-calibrated": slices}
        names |= {code: labels.layers for code, own in CHECKS.items() if own.picture == "attention"}
        codes = list(dict.fromkeys([*applicable_checks(results.absent), *(own.check for own in results.findings)]))
        self.made = {  # by check: its worst findings, failures first
            code: Outcome(results.findings_of(code, status), names.get(code, {}))
            for status in ("fail", "warn", "pass")
            for code in codes
            if results.status(code) == status
        }
        self.alarms = {code: own for code, own in self.made.items() if own.status != "pass"}
        of_layers = (code for code in self.alarms if code in CHECKS and CHECKS[code].picture == "attention")
        self.in_some_layers = {code for code in of_layers if results.findings_of(code, "pass")}
        self.unmade: dict[str, list[Outcome]] = {}  # by check: one for each reason
        self.partly_made: list[Outcome] = []
        for code in codes:
            skipped = sorted(results.findings_of(code, "skipped"), key=lambda found: found.reason or "")
            if not results.findings_of(code):
                skipped = [Finding(code, None, "skipped", reason="later-check", method=CHECKS[code].method)]
            by_reason = groupby(skipped, key=lambda found: found.reason)
            outcomes = [Outcome(list(same), names.get(code, {})) for _, same in by_reason]
            if code in self.made:
                self.partly_made += outcomes
            else:
                self.unmade[code] = outcomes

    def of(self, analysis: str) -> list[str]:
        return [check.code for check in checks_of(ANALYSES[analysis])]
