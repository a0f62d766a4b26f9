"""The release gate. It passes only what has been judged."""

from collections.abc import Iterable

from reportgen.analyses.registry import CHECKS
from reportgen.errors import InputError, suggest
from reportgen.results import Results
from reportgen.results.findings import Status, worst_status

OUTCOMES = ("worse", "mixed", "same", "unknown")
LEVELS = {"warn": ("fail", "warn"), "fail": ("fail",)}


def read_gate(words: Iterable[str]) -> set[str]:
    """Levels and names of checks."""
    gate, known = {word.strip().lower().replace("_", "-") for word in words}, (*LEVELS, *CHECKS)
    for word in sorted(gate.difference(known)):
        raise InputError(f"--fail-on takes warn, fail or the name of a check, not {word!r}. {suggest(word, known)}")
    return gate


def read_comparison_gate(words: Iterable[str]) -> set[str]:
    """The verdicts that trip it. Whoever guards against one of them cannot accept a comparison that could not tell."""
    gate = {word.strip().lower() for word in words}
    for word in sorted(gate.difference(OUTCOMES)):
        raise InputError(f"For a comparison, --fail-on takes a verdict, not {word!r}. {suggest(word, OUTCOMES)}")
    return gate and gate | {"unknown"}


def tripped(gate: set[str], results: Results) -> dict[str, Status]:
    """A named check trips unless it passes. A level also trips on the checks for want of which there is no verdict."""
    too_bad = {status for word in gate for status in LEVELS.get(word, ())}
    needed = gate.union(results.verdict.model_reasons if too_bad and results.verdict.model == "unknown" else ())
    checks = (*CHECKS, *(found.check for found in results.findings))
    statuses = {check: worst_status(results.findings, check) for check in checks}
    return {
        check: status
        for check, status in statuses.items()
        if status in too_bad or (check in needed and status != "pass")
    }
