"""Would a retraining tell the same story?"""

from reportgen.judge.rule import Findings, Rule
from reportgen.judge.tiers import rate
from reportgen.results import Evidence
from reportgen.results.common import LARGEST_RATIO, Estimate
from reportgen.results.effects import Driver
from reportgen.results.findings import Finding
from reportgen.results.judgement import Judgement, LayerFlags, RerunFlags
from reportgen.results.thresholds import CLEARLY_LARGER, RARE


def flag_reruns(evidence: Evidence, layers: dict[str, LayerFlags]) -> RerunFlags:
    """Flat maps have only ripples to compare."""
    limits, runs = evidence.config.thresholds, evidence.reruns
    compared = [
        name for name, own in layers.items() if own.patterned_heads and runs and all(name in r.maps for r in runs)
    ]
    return RerunFlags(
        ratings=tuple({name: rate(share, limits) for name, share in run.shares.items()} for run in runs),
        maps_survive={name: min(run.maps[name] for run in runs) >= limits.run_likeness for name in compared},
    )


def stable_across_runs(evidence: Evidence, judgement: Judgement) -> Findings:
    rule, drivers = (
        Rule("stable-across-runs"),
        [d for d in evidence.effects.drivers() if d.effect or d.name in evidence.behaviour.flags],
    )
    if not evidence.reruns:
        yield rule.skip("no-reruns")
    elif not evidence.data.counts.enough:
        yield rule.skip("too-few-windows")
    elif not drivers or not (evidence.effects.spread_between or evidence.effects.spread):
        yield rule.skip("constant-forecast")
    else:
        yield from (_stable(rule, evidence, judgement, driver) for driver in drivers)


def _stable(rule: Rule, evidence: Evidence, judgement: Judgement, driver: Driver) -> Finding:
    """An effect just either side of a tier's edge is the same story, so it must also differ twofold."""
    name, limits = driver.name, evidence.config.thresholds
    shares = [driver.effect.share if driver.effect else None, *(run.shares.get(name) for run in evidence.reruns)]
    ratings = [rate(share, limits) for share in shares]
    runs = sorted(zip((share or Estimate(0) for share in shares), ratings, strict=True), key=lambda run: run[0].value)
    (least, lowest), (most, highest) = runs[0], runs[-1]
    ratio = min(most.value / least.value, LARGEST_RATIO) if least.value else LARGEST_RATIO if most.value else 1.0
    moved = lowest.tier != highest.tier and ratio >= CLEARLY_LARGER
    if moved and set(lowest.possible).isdisjoint(highest.possible):
        return rule.judge(False, ratio, CLEARLY_LARGER, name)
    likeness = min(run.likeness.get(name, 1.0) for run in evidence.reruns)
    if lowest.tier != "low" and likeness <= -limits.run_likeness:
        return rule.judge(False, likeness, -limits.run_likeness, name, "opposite")
    if kept := _kept_when_on(evidence, name):
        return rule.judge(False, kept[0], 1 / CLEARLY_LARGER, name, "when-on")
    if highest.tier == "high" and lowest.tier != "low" and likeness < limits.run_likeness:
        return rule.judge(False, likeness, limits.run_likeness, name, "unlike")
    if moved:
        return rule.skip("too-few-windows", name)
    return rule.judge(True, ratio if lowest.tier != highest.tier else 1.0, CLEARLY_LARGER, name)


def _kept_when_on(evidence: Evidence, name: str) -> list[float]:
    """A rare flag's tier says little. Of its largest effect when on, the shares under half that other runs keep."""
    flags = [own[name] for own in (evidence.behaviour.flags, *(run.flags for run in evidence.reruns)) if name in own]
    largest = max(flags, key=lambda flag: flag.size, default=None)
    if (
        largest is None
        or largest.share_on > RARE
        or largest.size < evidence.config.thresholds.high_tier * evidence.effects.spread
    ):
        return []
    shares = (flag.effect / largest.effect if largest.one_way else flag.size / largest.size for flag in flags)
    return sorted(share for share in shares if share < 1 / CLEARLY_LARGER)
