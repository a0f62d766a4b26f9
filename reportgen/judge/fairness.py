"""Is this a fair test of the model?"""

from reportgen.judge.rule import Findings, Rule
from reportgen.results import Evidence
from reportgen.results.common import LARGEST_RATIO
from reportgen.results.fairness import Suspect
from reportgen.results.findings import Finding, SkipReason
from reportgen.results.judgement import Judgement
from reportgen.results.thresholds import (
    EXACT_FLAG,
    FAR_WORSE,
    FEWEST_FOR_FAR,
    MOSTLY_IN_INPUTS,
    NEAR_LEAK,
    TOO_GOOD,
    Thresholds,
)


def held_out(evidence: Evidence, judgement: Judgement) -> Findings:
    rule, overlap, most = Rule("held-out", "fail"), evidence.fairness.overlap, evidence.config.thresholds.shared_targets
    if overlap is None:
        yield rule.skip("no-train" if evidence.data.counts.train is None else "too-repetitive")
    elif overlap.share < most and overlap.input_share >= MOSTLY_IN_INPUTS:
        yield Rule(rule.code).judge(False, overlap.input_share, MOSTLY_IN_INPUTS, reason="interleaved")
    else:
        yield rule.judge(overlap.share < most, overlap.share, most)


def target_leak(evidence: Evidence, judgement: Judgement) -> Findings:
    rule, leaks, limits = Rule("target-leak", "fail"), evidence.fairness.leaks, evidence.config.thresholds
    if evidence.data.accuracy is None:
        yield rule.skip("no-target")
    elif leaks is None or not leaks.suspects:
        few: SkipReason = "too-few-windows" if evidence.data.target_spread else "constant-target"
        yield rule.skip("predictable" if leaks and leaks.predictable else few)
    else:
        yield from list(_leaking(leaks.suspects, limits)) or _no_leak_found(evidence, leaks.suspects)


def _leaking(suspects: tuple[Suspect, ...], limits: Thresholds) -> Findings:
    """One finding for each input, those that fail first."""
    named = set()
    for suspect in suspects:
        # A flag cannot hold a measurement, though a schedule may explain nearly all of one.
        most = limits.leak_residual * (EXACT_FLAG if suspect.coarse else NEAR_LEAK)
        residual = suspect.residual or 0
        if suspect.feature not in named and residual < most and (suspect.r2 is None or suspect.r2 >= limits.leak_r2):
            named.add(suspect.feature)
            if residual < limits.leak_residual:
                yield Finding("target-leak", suspect.feature, "fail", residual, limits.leak_residual, suspect.kind)
            else:
                yield Finding("target-leak", suspect.feature, "warn", residual, most, "near")


def _no_leak_found(evidence: Evidence, suspects: tuple[Suspect, ...]) -> Findings:
    """A leak of a form that was not searched for still shows if the model has learned to use it."""
    rule, accuracy, limit = Rule("target-leak"), evidence.data.accuracy, evidence.config.thresholds.leak_residual
    for naive in accuracy.baselines if accuracy else ():
        if accuracy and naive.name == "persistence" and accuracy.by_step[0] < TOO_GOOD * naive.by_step[0]:
            yield rule.judge(False, float(accuracy.by_step[0] / naive.by_step[0]), TOO_GOOD, reason="too-good")
            return
    yield rule.judge(True, min((s.residual for s in suspects if s.residual and s.residual >= limit), default=1), limit)


def generalises(evidence: Evidence, judgement: Judgement) -> Findings:
    rule, found, accuracy = Rule("generalises"), evidence.fairness.generalisation, evidence.data.accuracy
    most = evidence.config.thresholds.generalisation_gap
    if accuracy is None or evidence.data.counts.train is None:
        yield rule.skip("no-target" if accuracy is None else "no-train")
    elif found is None:
        yield rule.skip("no-training-error")
    else:
        # A period that is harder for a naive forecast too is not the model's fault. Rounding is no error.
        allowance = max(found.difficulty, 1)
        expected = max(found.train_mae.value * allowance, 1e-5 * (evidence.data.target_spread or 0), 1e-300)
        ratio = min(accuracy.mae.value / expected, LARGEST_RATIO)
        clear = accuracy.mae.bounds()[0] > found.train_mae.bounds()[1] * allowance
        if accuracy.mae.low is None:
            clear = ratio >= FAR_WORSE * most and evidence.data.counts.usable >= FEWEST_FOR_FAR
        if not clear and (accuracy.mae.low is None or (ratio >= most and found.train_mae.low is not None)):
            yield rule.skip("too-few-windows")
        else:
            yield rule.judge(ratio < most, ratio, most)


def drift(evidence: Evidence, judgement: Judgement) -> Findings:
    rule, rows, most = Rule("drift"), evidence.fairness.drift, evidence.config.thresholds.drift
    if rows is None or not evidence.data.counts.enough:
        yield rule.skip("no-train" if rows is None else "too-few-windows")
        return
    owner = evidence.effects.owner
    shifts: dict[str, list[float]] = {owner(row.feature): [] for row in rows}
    for row in rows:
        if row.reference != "unseen-season":
            shifts[owner(row.feature)].append(max(row.distance - row.noise, 0))
    for driver, found in shifts.items():
        yield rule.judge(max(found) < most, max(found), most, driver) if found else rule.skip("unseen-season", driver)
