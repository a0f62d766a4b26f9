"""The analyses, their checks and their thresholds, gathered from the list of names."""

from collections.abc import Mapping
from importlib import import_module

from reportgen.analyses import NAMES
from reportgen.analyses.analysis import INAPPLICABLE, Analysis
from reportgen.analyses.checking import Check
from reportgen.config import Threshold
from reportgen.results.findings import Finding


def checks_of(analysis: Analysis) -> list[Check]:
    module = analysis.module("checks")
    return [value for value in vars(module).values() if isinstance(value, Check)] if module else []


ANALYSES: dict[str, Analysis] = {name: import_module(f"reportgen.analyses.{name}").ANALYSIS for name in NAMES}
CHECKS: dict[str, Check] = {check.code: check for analysis in ANALYSES.values() for check in checks_of(analysis)}
THRESHOLDS: dict[str, Threshold] = {"significance": Threshold(0.05)}
for declared in (*(own.thresholds for own in ANALYSES.values()), *(own.thresholds for own in CHECKS.values())):
    THRESHOLDS.update(declared)


def applicable_checks(absent: Mapping[str, str]) -> list[str]:
    """The codes of those that an audit makes or skips, given why its absent analyses are."""
    analyses = (analysis for name, analysis in ANALYSES.items() if absent.get(name) not in INAPPLICABLE)
    return [check.code for analysis in analyses for check in checks_of(analysis)]


def is_known(finding: Finding) -> bool:
    """False if it is of a later release's check, or of a later method for one."""
    return finding.check in CHECKS and finding.method <= CHECKS[finding.check].method
