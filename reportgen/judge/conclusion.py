"""Page 1's conclusion, from the findings and flags alone."""

from dataclasses import fields

from reportgen.judge.quality import deciding_baseline
from reportgen.judge.verdict import reach_verdict
from reportgen.results import Evidence, Results
from reportgen.results.conclusion import (
    AccuracyWord,
    AttentionWord,
    Conclusion,
    GradientWord,
    HistoryWord,
    SelectionWord,
    Side,
)
from reportgen.results.findings import Check, Finding, worst_status
from reportgen.results.judgement import Judgement


def concluded(evidence: Evidence, judgement: Judgement, findings: tuple[Finding, ...], first_format: int) -> Results:
    conclusion = _conclude(evidence, judgement, findings)
    numbers = {field.name: getattr(evidence, field.name) for field in fields(Evidence)}
    return Results(
        **numbers,
        judgement=judgement,
        findings=findings,
        conclusion=conclusion,
        verdict=reach_verdict(evidence, findings, conclusion),
        first_format=first_format,
    )


def _conclude(evidence: Evidence, judgement: Judgement, findings: tuple[Finding, ...]) -> Conclusion:
    promising, accuracy = _promising(findings), evidence.data.accuracy
    believed = tuple(layer for layer in promising if layer in _passing(findings, "attention-faithful"))
    candidates = [a for a in evidence.attention if a.layer.name in (believed or promising)] or evidence.attention
    sizes = {studied.layer.name: studied.uniform.shift.value for studied in candidates if studied.uniform}
    cited = max(sizes, key=lambda name: sizes[name], default=None)
    return Conclusion(
        accuracy=_accuracy(findings),
        rival=deciding_baseline(accuracy).name if accuracy and accuracy.baselines else None,
        bias=_bias(evidence),
        explainable=bool(evidence.effects.spread) and worst_status(findings, "forecast-varies") != "fail",
        leading=tuple(d.name for d in evidence.effects.drivers() if judgement.tier(d.name) == "high" and not d.between),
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


def _accuracy(findings: tuple[Finding, ...]) -> AccuracyWord:
    found = _only(findings, "beats-baseline")
    if found.status == "skipped":
        return (
            "no-target"
            if found.reason == "no-target"
            else "not-median"
            if found.reason == "not-median"
            else "too-few-windows"
        )
    if found.status == "warn":
        return "loses-to-trees" if found.reason == "trees" else "ties"
    return "beats" if found.status == "pass" else "loses"


def _bias(evidence: Evidence) -> Side | None:
    low, high = evidence.data.accuracy.bias.bounds() if evidence.data.accuracy else (0, 0)
    return "high" if low > 0 else "low" if high < 0 else None


def _history(findings: tuple[Finding, ...]) -> HistoryWord:
    found = _only(findings, "uses-history")
    if found.status == "warn":
        return "ignored" if found.reason == "ignored" else "mostly-ignored"
    return "used" if found.status == "pass" else "untested"


def _promising(findings: tuple[Finding, ...]) -> tuple[str, ...]:
    """Layers that have a pattern, and whose pattern matters."""
    patterned = _passing(findings, "attention-has-pattern")
    return tuple(layer for layer in _passing(findings, "attention-matters") if layer in patterned)


def _attention(
    evidence: Evidence, findings: tuple[Finding, ...], believed: tuple[str, ...], *, decisive: bool
) -> AttentionWord:
    if believed:
        return "carries-answer" if decisive and worst_status(findings, "beats-baseline") != "fail" else "believed"
    if promising := _promising(findings):
        refuted = [found.subject for found in findings if (found.check, found.status) == ("attention-faithful", "warn")]
        return "misleading" if set(promising) <= set(refuted) else "unproven"
    if _passing(findings, "attention-matters"):
        return "not-shown"
    if worst_status(findings, "attention-matters") == "warn":
        return "idle"
    unread = "attention" in evidence.gaps and evidence.gaps["attention"].reason == "failed"
    unread |= bool(evidence.data.model.unreadable_layers)
    return "untested" if unread or any(studied.entropy is not None for studied in evidence.attention) else "absent"


def _gradients(evidence: Evidence, findings: tuple[Finding, ...]) -> GradientWord:
    statuses = {worst_status(findings, "ig-complete"), worst_status(findings, "depends-on-weights")}
    if "fail" in statuses:
        return "failed"
    if not any(slope and slope.value for slope in evidence.saliency.features):
        return "absent"
    if "skipped" in statuses:
        return "untested"
    return "disputed" if worst_status(findings, "methods-agree") == "warn" else "passed"


def _selection(judgement: Judgement, findings: tuple[Finding, ...]) -> SelectionWord:
    status = worst_status(findings, "vsn-agrees")
    if any((f.check, f.status, f.reason) == ("vsn-agrees", "warn", None) for f in findings):
        return "misordered"
    if judgement.selection.understated or judgement.selection.overstated:
        return "understated" if judgement.selection.understated else "overstated"
    return "fair" if status == "pass" else "untested"
