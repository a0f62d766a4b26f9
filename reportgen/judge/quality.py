"""Is the model any good, and is this a fair test of it?"""

from reportgen.judge.rule import Findings, Rule
from reportgen.results import Evidence
from reportgen.results.judgement import Judgement
from reportgen.results.thresholds import MIN_BIAS_VECTORS, NEAR_MEDIAN


def beats_baseline(evidence: Evidence, judgement: Judgement) -> Findings:
    rule, accuracy = Rule("beats-baseline"), evidence.data.accuracy
    if accuracy is None:
        yield rule.skip("no-target")
    elif abs((evidence.data.model.explained_quantile or 0.5) - 0.5) > NEAR_MEDIAN:
        yield rule.skip("not-median")
    elif not accuracy.baselines or accuracy.baselines[0].gap.low is None:
        yield rule.skip("too-few-windows")
    else:
        best = accuracy.baselines[0]
        low, high = best.gap.bounds()
        yield Rule(rule.code, "fail" if low > 0 else "warn").judge(high < 0, accuracy.mae.value, best.mae.value)


def forecast_varies(evidence: Evidence, judgement: Judgement) -> Findings:
    rule, spread, least = (
        Rule("forecast-varies", "fail"),
        evidence.effects.spread,
        evidence.config.thresholds.forecast_variation,
    )
    if evidence.data.counts.audited < 2:
        yield rule.skip("too-few-windows")
    elif evidence.data.target_spread:
        yield rule.judge(spread >= least * evidence.data.target_spread, spread / evidence.data.target_spread, least)
    else:
        yield (
            rule.skip("constant-target" if evidence.data.accuracy else "no-target")
            if spread
            else rule.judge(False, 0.0, least)
        )


def weights_trained(evidence: Evidence, judgement: Judgement) -> Findings:
    rule, model = Rule("weights-trained", "fail"), evidence.data.model
    if model.bias_vectors < MIN_BIAS_VECTORS:
        yield rule.skip("few-biases")
    else:
        moved = model.bias_vectors - model.initial_bias_vectors
        yield rule.judge(moved > 0, moved, 1)


def held_out(evidence: Evidence, judgement: Judgement) -> Findings:
    rule, counts, most = Rule("held-out"), evidence.data.counts, evidence.config.thresholds.matters
    if counts.train is None:
        yield rule.skip("no-train")
    else:
        share = evidence.data.shared_with_train / counts.usable
        yield rule.judge(share < most, share, most)


def target_leak(evidence: Evidence, judgement: Judgement) -> Findings:
    rule, leak, most = Rule("target-leak", "fail"), evidence.data.leak, evidence.config.thresholds.leak_r2
    if leak:
        yield rule.judge(leak.r2 < most, leak.r2, most)
    elif evidence.data.accuracy is None:
        yield rule.skip("no-target")
    elif evidence.data.future_steps < evidence.data.horizon:
        yield rule.skip("no-future")
    else:
        yield rule.skip("too-few-windows" if evidence.data.target_spread else "constant-target")


def drift(evidence: Evidence, judgement: Judgement) -> Findings:
    rule, most = Rule("drift"), evidence.config.thresholds.drift
    if evidence.data.drift is None:
        yield rule.skip("no-train")
    elif not evidence.data.counts.enough:
        yield rule.skip("too-few-windows")
    else:
        for row in evidence.data.drift:
            beyond_noise = max(row.distance - row.noise, 0)
            yield rule.judge(beyond_noise < most, beyond_noise, most, row.feature)


def quantiles_calibrated(evidence: Evidence, judgement: Judgement) -> Findings:
    rule, thresholds = Rule("quantiles-calibrated"), evidence.config.thresholds
    levels, calibration = evidence.data.model.quantiles, evidence.data.calibration
    if calibration is None:
        yield rule.skip("no-target" if levels else "no-quantiles")
    elif calibration.crossing > thresholds.quantile_crossing:
        yield rule.judge(False, calibration.crossing, thresholds.quantile_crossing, reason="crossing")
    elif calibration.coverage[0].low is None:
        yield rule.skip("too-few-windows")
    else:
        pairs = list(zip(levels, calibration.coverage, strict=True))
        gap = max(abs(seen.value - level) for level, seen in pairs)
        clear = [abs(seen.value - level) for level, seen in pairs if not seen.bounds()[0] <= level <= seen.bounds()[1]]
        if gap > thresholds.coverage_gap >= max(clear, default=0):
            yield rule.skip("too-few-windows")  # off by more than the tolerance, but within the noise
        else:
            yield rule.judge(gap <= thresholds.coverage_gap, gap, thresholds.coverage_gap, reason="coverage")
