"""Page 1's conclusion, as codes."""

from reportgen.analyses.accuracy import Accuracy
from reportgen.analyses.analysis import FAILED, gap_reason
from reportgen.analyses.attention import Attention
from reportgen.analyses.importance import Importance
from reportgen.analyses.overview import Overview
from reportgen.analyses.saliency import Saliency
from reportgen.analyses.selection import Selection
from reportgen.analyses.spread import Spread
from reportgen.results import Evidence
from reportgen.results.findings import Finding, Status, worst_status
from reportgen.results.verdict import Conclusion


def conclude(evidence: Evidence, findings: list[Finding]) -> Conclusion:
    accuracy, importance, attention = evidence.get(Accuracy), evidence.get(Importance), evidence.get(Attention)
    drivers, layers = importance.drivers() if importance else [], attention.layers if attention else ()
    varies = bool(importance and evidence.need(Spread).within) and worst_status(findings, "forecast-varies") != "fail"
    low, high = accuracy.bias.bounds() if accuracy else (0, 0)

    patterned = _subjects(findings, "attention-has-pattern", "pass")
    promising = [name for name in _subjects(findings, "attention-matters", "pass") if name in patterned]
    believed = [name for name in promising if name in _subjects(findings, "attention-faithful", "pass")]
    candidates = [own for own in layers if own.layer.name in (believed or promising)] or layers
    cited = max((own for own in candidates if own.uniform), key=lambda own: own.uniform_change, default=None)
    carries_answer = cited and cited.decisive and worst_status(findings, "beats-baseline") != "fail"
    belief = "carries-answer" if carries_answer else "believed"
    return Conclusion(
        accuracy=_accuracy(findings),
        baseline=_baseline(accuracy, findings) if accuracy and accuracy.baselines else None,
        bias="high" if low > 0 else "low" if high < 0 else None,
        explainable=varies,
        leading=tuple(driver.name for driver in drivers if driver.tier == "high" and not driver.between),
        history=_history(findings),
        attention=belief if believed else _unbelieved_attention(evidence, findings, promising),
        believed_layers=tuple(believed),
        cited_layer=cited.layer.name if cited else None,
        gradients=_gradients(evidence, findings),
        selection=_selection(evidence, findings),
    )


def _subjects(findings: list[Finding], check: str, status: Status) -> list[str]:
    return [found.subject for found in findings if (found.check, found.status) == (check, status) and found.subject]


def _reasons(findings: list[Finding], check: str, status: Status) -> list[str | None]:
    return [found.reason for found in findings if (found.check, found.status) == (check, status)]


def _accuracy(findings: list[Finding]) -> str:
    status = worst_status(findings, "beats-baseline")
    reasons = _reasons(findings, "beats-baseline", status)
    if status == "skipped":
        return next(
            (reason for reason in ("no-target", "not-median", "no-history", FAILED) if reason in reasons),
            "too-few-windows",
        )
    usual = {"pass": "beats", "warn": "ties", "fail": "loses"}[status]
    by_reason = {"trees": "loses-to-trees", "loses": "loses", "level": "level", "unproven": "unproven"}
    return by_reason.get(reasons[0] or "", usual)


def _baseline(accuracy: Accuracy, findings: list[Finding]) -> str:
    """The one that decided the check or, if the model beats them all, the best."""
    found, best = next(own for own in findings if own.check == "beats-baseline"), accuracy.baselines[0]
    beats_all = found.status == "pass" and not found.reason
    return best.name if beats_all else str(found.facts.get("baseline", best.name))


def _history(findings: list[Finding]) -> str:
    if "ignored" in _reasons(findings, "uses-history", "warn"):
        return "ignored"
    return {"pass": "used", "warn": "mostly-ignored"}.get(worst_status(findings, "uses-history"), "untested")


def _unbelieved_attention(evidence: Evidence, findings: list[Finding], promising: list[str]) -> str:
    """`promising` are the layers that have a pattern, and whose pattern matters."""
    if promising:
        return "misleading" if set(promising) <= set(_subjects(findings, "attention-faithful", "warn")) else "unproven"
    if _subjects(findings, "attention-matters", "pass"):
        return "not-shown"
    if worst_status(findings, "attention-matters") == "warn":
        return "idle"
    overview, attention = evidence.get(Overview), evidence.get(Attention)
    failed = gap_reason(evidence.gaps, "attention") == "attention-failed" or evidence.absent.get("attention") == FAILED
    unreadable = overview and overview.model.unreadable_layers
    has_a_choice = attention and any(own.entropy is not None for own in attention.layers)
    return "untested" if failed or unreadable or has_a_choice else "absent"


def _gradients(evidence: Evidence, findings: list[Finding]) -> str:
    saliency = evidence.get(Saliency)
    statuses = {worst_status(findings, "ig-complete"), worst_status(findings, "depends-on-weights")}
    if "fail" in statuses:
        return "failed"
    if evidence.absent.get("saliency") == FAILED:
        return "untested"
    if not saliency or not any(slope and slope.value for slope in saliency.features.values()):
        return "absent"
    if "skipped" in statuses:
        return "untested"
    return "disputed" if worst_status(findings, "methods-agree") == "warn" else "passed"


def _selection(evidence: Evidence, findings: list[Finding]) -> str:
    selection = evidence.get(Selection)
    if None in _reasons(findings, "vsn-agrees", "warn"):
        return "misordered"
    if selection and (selection.understated or selection.overstated):
        return "understated" if selection.understated else "overstated"
    return "fair" if worst_status(findings, "vsn-agrees") == "pass" else "untested"
