"""Does the model use its inputs as its owner expects?"""

from reportgen.judge.flags import largest_step_share
from reportgen.judge.rule import Findings, Rule
from reportgen.results import Evidence
from reportgen.results.judgement import Judgement
from reportgen.results.thresholds import FAINT_RESPONSE


def uses_history(evidence: Evidence, judgement: Judgement) -> Findings:
    rule, past, least = Rule("uses-history"), evidence.effects.streams["dynamic"], evidence.config.thresholds.matters
    if past is None or past.share is None:
        yield rule.skip("untestable" if past is None else "constant-forecast")
    else:
        nowhere = largest_step_share(past) < least
        yield rule.judge(past.share.value >= least, past.share.value, least, reason="ignored" if nowhere else None)


def direction_met(evidence: Evidence, judgement: Judgement) -> Findings:
    rule, limits = Rule("direction-met"), evidence.config.thresholds
    measured = {direction.feature: direction for direction in evidence.directions}
    if not evidence.config.direction:
        yield rule.skip("no-expectations")
    for name in evidence.config.direction:
        if (found := measured.get(name)) is None:
            yield rule.skip("untestable", name)
        elif found.share < FAINT_RESPONSE * limits.matters:
            yield rule.skip("no-response", name)
        else:
            yield rule.judge(found.against < limits.against_direction, found.against, limits.against_direction, name)


def expectations_met(evidence: Evidence, judgement: Judgement) -> Findings:
    rule, thresholds = Rule("expectations-met"), evidence.config.thresholds
    if not evidence.config.expect:
        yield rule.skip("no-expectations")
    for name, declared in evidence.config.expect.items():
        driver = evidence.effects.named(name)
        if driver.effect is None or driver.effect.share is None:
            yield rule.skip("untestable" if driver.effect is None else "constant-forecast", name)
        elif not evidence.data.counts.enough:
            yield rule.skip("too-few-windows", name)
        else:
            against_high = declared == "high" or (declared == "moderate" and judgement.tier(name) == "high")
            edge = thresholds.high_tier if against_high else thresholds.matters
            yield rule.judge(declared in judgement.ratings[name].possible, driver.effect.share.value, edge, name)
