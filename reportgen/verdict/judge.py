"""From the evidence to the results: the findings, then the conclusion and the verdicts."""

from dataclasses import replace

from reportgen.analyses.analysis import FAILED
from reportgen.analyses.checking import skip
from reportgen.analyses.registry import ANALYSES, CHECKS, applicable_checks, checks_of
from reportgen.results import Evidence, Results
from reportgen.results.findings import Finding, worst_status
from reportgen.results.verdict import Conclusion, Level, Verdict
from reportgen.verdict.conclusion import conclude

VALIDITY = ("held-out", "target-leak")  # if one of these fails, accuracy proves nothing
MAP_CHECKS = ("attention-has-pattern", "attention-matters", "attention-faithful")
DISBELIEVED = ("misleading", "not-shown", "idle")


def judge(evidence: Evidence) -> Results:
    findings: list[Finding] = []
    applicable = applicable_checks(evidence.absent)
    for name, analysis in ANALYSES.items():
        for check in checks_of(analysis):
            if name in evidence.analyses:
                findings += check.findings(evidence.analyses[name], evidence)
            elif check.code in applicable:
                findings.append(check.signed(skip(evidence.absent[name])))
    conclusion = conclude(evidence, findings)
    return Results(
        **vars(evidence),
        findings=tuple(findings),
        conclusion=conclusion,
        verdict=_verdict(evidence, findings, conclusion),
        methods={name: ANALYSES[name].method for name in evidence.analyses},
    )


def concluded(results: Results) -> Results:
    """The same findings, with the conclusion and the verdicts that follow from them."""
    findings = list(results.findings)
    conclusion = conclude(results, findings)
    return replace(results, conclusion=conclusion, verdict=_verdict(results, findings, conclusion))


def is_valid_test(results: Results) -> bool:
    return all(results.status(check) != "fail" for check in VALIDITY)


def _verdict(evidence: Evidence, findings: list[Finding], conclusion: Conclusion) -> Verdict:
    """An audit in which a check failed, or did not exist yet, can still say stop. It cannot vouch for anything."""
    status = {code: worst_status(findings, code) for code in applicable_checks(evidence.absent)}
    made = {found.check for found in findings if found.reason != FAILED}

    def decide(codes: list[str], stopping: list[str], unknown: list[str]) -> tuple[Level, tuple[str, ...]]:
        reasons: dict[Level, list[str]] = {
            "stop": [code for code in codes if status[code] == "fail" or code in stopping],
            "unknown": unknown or [code for code in codes if code not in made],
            "caution": [code for code in codes if status[code] == "warn"],
        }
        return next(((level, tuple(codes)) for level, codes in reasons.items() if codes), ("clear", ()))

    pictures = {code: picture for code in status if (picture := CHECKS[code].picture)}
    unjudged = ["beats-baseline"] if status["beats-baseline"] == "skipped" else []
    model, model_reasons = decide([code for code in status if code not in pictures], [], unjudged)

    disbelieved = [code for code in MAP_CHECKS if status.get(code) == "warn" and conclusion.attention in DISBELIEVED]
    unclear = []
    if not conclusion.explainable or not evidence.scope.enough:
        unclear = ["forecast-varies"]
    elif conclusion.attention in ("unproven", "untested"):
        unclear = ["attention-faithful"]
    explanations, reasons = decide(list(pictures), disbelieved, unclear)
    passed = [code for code in pictures if status[code] == "pass"]
    if explanations == "clear" and not passed:  # no alarm, but only because nothing was tested
        return Verdict(model, "unknown", model_reasons, tuple(pictures), ())
    deciding = passed if explanations == "clear" else reasons
    about = dict.fromkeys(pictures[code] for code in deciding if code in pictures)
    return Verdict(model, explanations, model_reasons, reasons, tuple(about))
