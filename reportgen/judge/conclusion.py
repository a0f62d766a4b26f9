"""Page 1's conclusion, from the findings and flags alone."""

from typing import Any

from reportgen.results import Evidence
from reportgen.results.conclusion import Conclusion
from reportgen.results.findings import Check, Finding, worst_status
from reportgen.results.judgement import Judgement


def conclude(evidence: Evidence, judgement: Judgement, findings: tuple[Finding, ...]) -> Conclusion:
    believed = _believed(findings)
    candidates = [a for a in evidence.attention if a.layer.name in believed] or evidence.attention
    sizes = {studied.layer.name: studied.uniform.shift.value for studied in candidates if studied.uniform}
    cited = max(sizes, key=lambda name: sizes[name], default=None)
    return Conclusion(
        accuracy=_accuracy(findings),
        bias=_bias(evidence),
        explainable=bool(evidence.effects.spread) and worst_status(findings, "forecast-varies") != "fail",
        leading=tuple(driver.name for driver in evidence.effects.drivers() if judgement.tier(driver.name) == "high"),
        history=_history(findings),
        attention=_attention(evidence, findings, believed, decisive=bool(cited and judgement.layers[cited].decisive)),
        believed_layers=believed,
        cited_layer=cited,
        gradients=_gradients(evidence, findings),
        selection=_selection(judgement, findings),
    )


def _only(findings: tuple[Finding, ...], check: Check) -> Finding:
    return next(found for found in findings if found.check == check)


def _passing(findings: tuple[Finding, ...], check: Check) -> list[str]:
    return [found.subject for found in findings if found.check == check and found.status == "pass" and found.subject]


def _accuracy(findings: tuple[Finding, ...]) -> Any:
    found = _only(findings, "beats-baseline")
    return {"pass": "beats", "warn": "ties", "fail": "loses", "skipped": found.reason}[found.status]


def _bias(evidence: Evidence) -> Any:
    low, high = evidence.data.accuracy.bias.bounds() if evidence.data.accuracy else (0, 0)
    return "high" if low > 0 else "low" if high < 0 else None


def _history(findings: tuple[Finding, ...]) -> Any:
    found = _only(findings, "uses-history")
    if found.status == "warn":
        return "ignored" if found.reason == "ignored" else "mostly-ignored"
    return "used" if found.status == "pass" else "untested"


def _believed(findings: tuple[Finding, ...]) -> tuple[str, ...]:
    patterned = _passing(findings, "attention-has-pattern")
    return tuple(layer for layer in _passing(findings, "attention-matters") if layer in patterned)


def _attention(evidence: Evidence, findings: tuple[Finding, ...], believed: tuple[str, ...], *, decisive: bool) -> Any:
    if believed:
        return "carries-answer" if decisive and worst_status(findings, "beats-baseline") != "fail" else "believed"
    if _passing(findings, "attention-matters"):
        return "not-shown"
    if worst_status(findings, "attention-matters") == "warn":
        return "idle"
    unread = "attention" in evidence.gaps and evidence.gaps["attention"].reason == "failed"
    return "untested" if unread or any(studied.entropy is not None for studied in evidence.attention) else "absent"


def _gradients(evidence: Evidence, findings: tuple[Finding, ...]) -> Any:
    statuses = {worst_status(findings, "ig-complete"), worst_status(findings, "depends-on-weights")}
    if "fail" in statuses:
        return "failed"
    if not any(slope and slope.value for slope in evidence.saliency.features):
        return "absent"
    if "skipped" in statuses:
        return "untested"
    return "disputed" if worst_status(findings, "methods-agree") == "warn" else "passed"


def _selection(judgement: Judgement, findings: tuple[Finding, ...]) -> Any:
    status = worst_status(findings, "vsn-agrees")
    if status == "warn":
        return "misordered"
    if judgement.selection.understated or judgement.selection.overstated:
        return "understated" if judgement.selection.understated else "overstated"
    return "fair" if status == "pass" else "untested"
