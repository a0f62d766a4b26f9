"""The release gate: which findings stop a pipeline."""

from collections.abc import Iterable

from reportgen.analyses.registry import CHECKS
from reportgen.errors import InputError, suggest
from reportgen.results.findings import Finding, Status, worst_status

OUTCOMES = ("worse", "mixed", "same", "unknown")
LEVELS = {"warn": ("fail", "warn"), "fail": ("fail",)}


def read_gate(words: Iterable[str]) -> set[str]:
    """Levels and names of checks."""
    gate, known = {word.strip().lower().replace("_", "-") for word in words}, (*LEVELS, *CHECKS)
    for word in sorted(gate.difference(known)):
        raise InputError(f"--fail-on takes warn, fail or the name of a check, not {word!r}. {suggest(word, known)}")
    return gate


def read_comparison_gate(words: Iterable[str]) -> set[str]:
    gate = {word.strip().lower() for word in words}
    for word in sorted(gate.difference(OUTCOMES)):
        raise InputError(f"For a comparison, --fail-on takes a verdict, not {word!r}. {suggest(word, OUTCOMES)}")
    return gate


def tripped(gate: set[str], findings: tuple[Finding, ...]) -> dict[str, Status]:
    """Whoever names a check wants it made, so that one trips unless it passes."""
    too_bad = {status for word in gate for status in LEVELS.get(word, ())}
    statuses = {check: worst_status(findings, check) for check in (*CHECKS, *(found.check for found in findings))}
    return {
        check: status for check, status in statuses.items() if status in too_bad or (check in gate and status != "pass")
    }
