"""Is the model any good, and is this a fair test of it?"""

from reportgen.checks.rule import Findings, Rule
from reportgen.results import Results

MIN_BIAS_VECTORS = 4  # fewer can be zero by design
NEAR_MEDIAN = 0.11


def beats_baseline(results: Results) -> Findings:
    rule, accuracy = Rule("beats-baseline"), results.data.accuracy
    if accuracy is None:
        yield rule.skip("no-target")
    elif abs((results.data.model.explained_quantile or 0.5) - 0.5) > NEAR_MEDIAN:
        yield rule.skip("not-median")
    elif not accuracy.baselines or accuracy.baselines[0].gap.low is None:
        yield rule.skip("too-few-windows")
    else:
        best = accuracy.baselines[0]
        low, high = best.gap.bounds()
        yield Rule(rule.code, "fail" if low > 0 else "warn").judge(high < 0, accuracy.mae.value, best.mae.value)


def forecast_varies(results: Results) -> Findings:
    rule, spread, least = (
        Rule("forecast-varies", "fail"),
        results.effects.spread,
        results.config.thresholds.forecast_variation,
    )
    if results.data.counts.audited < 2:
        yield rule.skip("too-few-windows")
    elif results.data.target_spread:
        yield rule.judge(spread >= least * results.data.target_spread, spread / results.data.target_spread, least)
    else:
        yield (
            rule.skip("constant-target" if results.data.accuracy else "no-target")
            if spread
            else rule.judge(False, 0.0, least)
        )


def weights_trained(results: Results) -> Findings:
    rule, model = Rule("weights-trained", "fail"), results.data.model
    if model.bias_vectors < MIN_BIAS_VECTORS:
        yield rule.skip("few-biases")
    else:
        moved = model.bias_vectors - model.zero_bias_vectors
        yield rule.judge(moved > 0, moved, 1)


def held_out(results: Results) -> Findings:
    rule, counts, most = Rule("held-out"), results.data.counts, results.config.thresholds.matters
    if counts.train is None:
        yield rule.skip("no-train")
    else:
        share = results.data.shared_with_train / counts.usable
        yield rule.judge(share < most, share, most)


def target_leak(results: Results) -> Findings:
    rule, leak, most = Rule("target-leak", "fail"), results.data.leak, results.config.thresholds.leak_r2
    if leak:
        yield rule.judge(leak.r2 < most, leak.r2, most)
    elif results.data.accuracy is None:
        yield rule.skip("no-target")
    elif results.data.future_steps < results.data.horizon:
        yield rule.skip("no-future")
    else:
        yield rule.skip("too-few-windows" if results.data.target_spread else "constant-target")


def drift(results: Results) -> Findings:
    rule, most = Rule("drift"), results.config.thresholds.drift
    if results.data.drift is None:
        yield rule.skip("no-train")
    elif not results.data.counts.enough:
        yield rule.skip("too-few-windows")
    else:
        for row in results.data.drift:
            beyond_noise = max(row.distance - row.noise, 0)
            yield rule.judge(beyond_noise < most, beyond_noise, most, row.feature)


def quantiles_calibrated(results: Results) -> Findings:
    rule, thresholds = Rule("quantiles-calibrated"), results.config.thresholds
    levels, calibration = results.data.model.quantiles, results.data.calibration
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
