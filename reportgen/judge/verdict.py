"""One verdict on the model, and one on its explanations."""

from reportgen.results import Evidence
from reportgen.results.conclusion import Conclusion
from reportgen.results.findings import CHECKS, Check, Finding, worst_status
from reportgen.results.verdict import Level, Picture, Verdict

PICTURES: dict[Check, Picture] = {
    "attention-has-pattern": "attention",
    "attention-matters": "attention",
    "attention-faithful": "attention",
    "heads-differ": "attention",
    "vsn-agrees": "weights",
    "methods-agree": "gradients",
    "ig-complete": "gradients",
    "depends-on-weights": "gradients",
    "stable-across-runs": "drivers",
}
MAP_CHECKS: tuple[Check, ...] = ("attention-has-pattern", "attention-matters", "attention-faithful")
DISBELIEVED = ("misleading", "not-shown", "idle")


def reach_verdict(evidence: Evidence, findings: tuple[Finding, ...], conclusion: Conclusion) -> Verdict:
    """An audit from before some check existed can still say stop, but it cannot vouch for anything."""
    statuses = {check: worst_status(findings, check) for check in CHECKS}
    never_made = [check for check in CHECKS if not any(found.check == check for found in findings)]

    def decide(checks: list[Check], stopping: list[Check], unknown: list[Check]) -> tuple[Level, tuple[Check, ...]]:
        steps: dict[Level, list[Check]] = {
            "stop": [check for check in checks if statuses[check] == "fail" or check in stopping],
            "unknown": unknown or [check for check in checks if check in never_made],
            "caution": [check for check in checks if statuses[check] == "warn"],
        }
        return next(((level, tuple(reasons)) for level, reasons in steps.items() if reasons), ("clear", ()))

    unjudged: list[Check] = ["beats-baseline"] if statuses["beats-baseline"] == "skipped" else []
    model, model_reasons = decide([check for check in CHECKS if check not in PICTURES], [], unjudged)

    disbelieved = [check for check in MAP_CHECKS if statuses[check] == "warn" and conclusion.attention in DISBELIEVED]
    unclear: list[Check] = [] if conclusion.explainable and evidence.data.counts.enough else ["forecast-varies"]
    if not unclear and evidence.attention and conclusion.attention in ("unproven", "untested"):
        unclear = ["attention-faithful"]
    explanations, reasons = decide(list(PICTURES), disbelieved, unclear)

    passed = [check for check in PICTURES if statuses[check] == "pass" and explanations == "clear"]
    pictures = dict.fromkeys(PICTURES[check] for check in reasons or passed if check in PICTURES)
    return Verdict(model, explanations, model_reasons, reasons, tuple(pictures))
