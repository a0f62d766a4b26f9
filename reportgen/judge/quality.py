"""Is the model any good?"""

import numpy as np

from reportgen.judge.rule import Findings, Rule, explains_the_median, unscored
from reportgen.results import Evidence
from reportgen.results.common import Estimate
from reportgen.results.data import Accuracy, Baseline
from reportgen.results.judgement import Judgement
from reportgen.results.thresholds import FAR_WORSE, FEWEST_FOR_FAR, MIN_BIAS_VECTORS, SERIES_GAP


def beats_baseline(evidence: Evidence, judgement: Judgement) -> Findings:
    rule, accuracy = Rule("beats-baseline"), evidence.data.accuracy
    if accuracy is None:
        yield rule.skip("no-target")
    elif not explains_the_median(evidence):
        yield rule.skip("not-median")
    elif not accuracy.baselines or accuracy.baselines[0].gap.low is None:
        simple = deciding_baseline(accuracy).mae.value if accuracy.baselines else np.inf
        if accuracy.mae.value > FAR_WORSE * simple and evidence.data.counts.usable >= FEWEST_FOR_FAR:
            yield Rule(rule.code, "fail").judge(False, accuracy.mae.value, simple)
        else:
            yield rule.skip("too-few-windows")
    else:
        rival = deciding_baseline(accuracy)
        low, high = rival.gap.bounds()
        # Boosted trees are no simple alternative, so losing to them alone is a warning.
        lost, trees = low > 0, rival.name == "trees"
        rule = Rule(rule.code, "fail" if lost and not trees else "warn")
        yield rule.judge(high < 0, accuracy.mae.value, rival.mae.value, reason="trees" if lost and trees else None)


def deciding_baseline(accuracy: Accuracy) -> Baseline:
    """The best of those that clearly win, the trees last; else of those that tie; else of all."""

    def standing(baseline: Baseline) -> tuple[bool, bool, bool]:
        low, high = baseline.gap.bounds()
        return (low > 0 or baseline.gap.low is None) and baseline.name != "trees", low > 0, high >= 0

    return max(accuracy.baselines, key=standing)


def forecast_varies(evidence: Evidence, judgement: Judgement) -> Findings:
    rule, spread, least = (
        Rule("forecast-varies", "fail"),
        evidence.effects.spread_between or evidence.effects.spread,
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
        # One bias set by hand, such as the output's to the target's mean, is no training.
        if moved <= (model.bias_vectors >= 2 * MIN_BIAS_VECTORS):
            yield rule.judge(False, moved, moved + 1)
        else:
            most = model.bias_vectors // 2 + 1
            yield Rule(rule.code).judge(moved >= most, moved, most, reason="partly" if moved < most else None)


def more_than_echo(evidence: Evidence, judgement: Judgement) -> Findings:
    rule, failures, least = Rule("more-than-echo"), evidence.failures, evidence.config.thresholds.echo
    if failures is None:
        yield rule.skip(unscored(evidence))
    elif failures.echo is None:
        yield rule.skip("no-own-past")
    elif not failures.echo.actual_change.any():
        yield rule.skip("constant-target")
    else:
        share = float(failures.echo.forecast_change.mean() / failures.echo.actual_change.mean())
        yield rule.judge(share >= least, share, least)


def forecasts_possible(evidence: Evidence, judgement: Judgement) -> Findings:
    rule, failures, most = Rule("forecasts-possible"), evidence.failures, evidence.config.thresholds.impossible
    if failures is None or not failures.bounds:
        yield rule.skip("no-bounds" if failures else unscored(evidence))
    else:
        share = sum(bound.crossing for bound in failures.bounds)
        yield rule.judge(share < most, share, most)


def quantiles_calibrated(evidence: Evidence, judgement: Judgement) -> Findings:
    """It is the ranges that are judged: a median that runs high is a matter of bias."""
    rule, limits, calibration = Rule("quantiles-calibrated"), evidence.config.thresholds, evidence.data.calibration
    if calibration is None:
        yield rule.skip("no-target" if evidence.data.model.quantiles else "no-quantiles")
        return
    bands, most = calibration.bands, limits.coverage_gap
    level = limits.significance / sum(len(band.by_step) + 1 for band in bands) / 2  # allowing for the number of steps
    gaps = [abs(band.coverage.value - band.promised) for band in bands]
    clear = [gap for gap, band in zip(gaps, bands, strict=True) if not _holds(band.coverage, band.promised)]
    by_step = max(np.abs(band.by_step - band.promised)[band.p_by_step <= level].max(initial=0) for band in bands)
    worst = calibration.worst_series
    if calibration.crossing > limits.quantile_crossing:
        yield rule.judge(False, calibration.crossing, limits.quantile_crossing, reason="crossing")
    elif max(clear, default=0) > most:
        yield rule.judge(False, max(clear), most, reason="coverage")
    elif by_step > most:
        yield rule.judge(False, float(by_step), most, reason="by-step")
    elif (
        worst
        and worst.p_value <= limits.significance
        and (gap := abs(worst.coverage - bands[0].promised)) > SERIES_GAP * most
    ):
        yield rule.judge(False, gap, SERIES_GAP * most, reason="by-series")
    elif max(gaps) > most or bands[0].coverage.low is None:
        yield rule.skip("too-few-windows")  # any gap is within the noise
    else:
        yield rule.judge(True, max(gaps), most, reason="coverage")


def _holds(estimate: Estimate, value: float) -> bool:
    low, high = estimate.bounds()
    return low <= value <= high
