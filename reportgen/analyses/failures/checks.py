import numpy as np

from reportgen.analyses.accuracy import Accuracy
from reportgen.analyses.checking import Evidence, Findings, Threshold, check, passed, skip, warn, warn_unless
from reportgen.analyses.failures import Failures, Slice
from reportgen.analyses.importance import Importance
from reportgen.stats.estimate import capped_ratio

MATERIAL_EXCESS = 1.25  # times the other slices' error, before allowing for the naive forecast's
LITTLE_GAIN = 0.8  # of the naive forecast's error
LARGE_BIAS = 0.25  # of a slice's total
MINOR = 0.1  # share of the whole error
MIN_WINDOWS = 30
MOST_WEAK_SPOTS = 12


@check("more-than-echo", echo=Threshold(0.2))
def more_than_echo(failures: Failures, evidence: Evidence) -> Findings:
    echo, least = failures.echo, evidence.config.thresholds["echo"]
    if echo is None:
        yield skip("no-own-past")
    elif not np.nansum(echo.actual_change):
        yield skip("constant-target")
    else:
        share = np.nansum(echo.forecast_change) / np.nansum(echo.actual_change)
        yield warn_unless(share >= least, share, least)


@check(
    "weak-spots",
    method=3,
    weak_spot=Threshold(1.75, "ratio"),
    series_break=Threshold(5, "ratio"),
    slice_bias=Threshold(0.75),
)
def weak_spots(failures: Failures, evidence: Evidence) -> Findings:
    limits = evidence.config.thresholds
    if not failures.slices_tried or evidence.scope.usable < MIN_WINDOWS:
        yield skip("too-few-windows")
        return
    level = limits["significance"] / failures.slices_tried / 2  # each slice is tested for error, and for bias
    # Two slicings can give the same forecasts, as the weekday and a flag for it do. The first name is kept.
    slices = list({(round(own.mae, 9), round(own.bias, 9), own.windows): own for own in failures.slices[::-1]}.values())
    if evidence.statistic != "median":
        slices = [own for own in slices if not _only_by_mae(own)]
    clear = [own for own in slices if _clearly_worse(own, level) and not _excused(own, evidence)]
    clear = sorted((own for own in clear if own.kind != "size"), key=lambda own: -own.ratio)
    worse = [own for own in clear if own.ratio >= limits["weak_spot"]]
    alarms = [warn(own.ratio, limits["weak_spot"], own.name, "error") for own in worse]
    broken = failures.series_break
    if broken and broken.times >= limits["series_break"]:
        others = [own for own in alarms if own.subject != broken.name]
        alarms = [warn(broken.times, limits["series_break"], broken.name, "break"), *others]
    if evidence.scope.judges_median:
        for own in sorted(slices, key=lambda own: (own.kind == "size", -abs(own.excess_bias))):
            certain = own.p_bias is not None and own.p_bias <= level
            large = abs(own.excess_bias) >= limits["slice_bias"] and own.relative_bias >= LARGE_BIAS
            if certain and large and all(own.name != found.subject for found in alarms):
                alarms.append(warn(abs(own.excess_bias), limits["slice_bias"], own.name, "bias"))
    yield from alarms[:MOST_WEAK_SPOTS] or [passed(clear[0].ratio if clear else 1, limits["weak_spot"])]


@check("stable-over-time", method=2, error_growth=Threshold(1.5, "ratio"))
def stable_over_time(failures: Failures, evidence: Evidence) -> Findings:
    most, significance = evidence.config.thresholds["error_growth"], evidence.config.thresholds["significance"]
    tested = [part for part in failures.lately if part.p_worse is not None]
    risen = [part for part in tested if part.error_ratio >= MATERIAL_EXCESS and part.ratio >= most]
    if not evidence.scope.enough:
        yield skip("too-few-windows")
    elif not tested:
        yield skip("too-few-windows" if evidence.provenance.period or failures.lately else "undated")
    elif clear := [part for part in risen if _clearly_worse(part, significance / len(tested))]:
        worst = max(clear, key=lambda part: part.ratio)
        yield warn(worst.ratio, most, period=worst.value)
    elif risen:
        yield skip("unclear-rise")
    elif (steepest := max(tested, key=lambda part: part.error_ratio)).error_ratio >= most:
        yield passed(steepest.ratio, most, reason="naive-too", period=steepest.value)
    else:
        worst = max(tested, key=lambda part: min(part.ratio, part.error_ratio))
        yield passed(min(worst.ratio, worst.error_ratio), most, period=worst.value)


@check("forecasts-possible", method=2, impossible=Threshold(0.01))
def forecasts_possible(failures: Failures, evidence: Evidence) -> Findings:
    share, most = sum(bound.crossing for bound in failures.bounds), evidence.config.thresholds["impossible"]
    yield warn_unless(share < most, share, most) if failures.bounds else skip("no-bounds")


def _clearly_worse(found: Slice, level: float) -> bool:
    """Its error is higher in itself, and beyond what the naive forecast finds hard."""
    return found.p_worse is not None and found.p_worse <= level and found.error_ratio >= MATERIAL_EXCESS


def _only_by_mae(found: Slice) -> bool:
    """Where sales are rare, a forecast of their mean has a far larger absolute error than a zero, but no more RMSE."""
    if found.rmse_ratio is None:
        return False
    kinder = capped_ratio(found.rmse_ratio * found.naive_mae, found.mae, both_zero=1)
    return kinder < 1 / MATERIAL_EXCESS and found.rmse_ratio < MATERIAL_EXCESS**2


def _excused(found: Slice, evidence: Evidence) -> bool:
    """Whether it only compares badly, and is good enough in itself."""
    accuracy, importance = evidence.need(Accuracy), evidence.get(Importance)
    overall = accuracy.mae.value
    if found.kind == "level" and found.mae < min(found.naive_mae, MATERIAL_EXCESS * overall):
        return True  # the other level, such as a closure, is easy to forecast
    usual_percent = found.mae < MATERIAL_EXCESS * (accuracy.wape or 0) * (found.size or 0)
    if found.kind == "series":
        # A small series is noisier for any method, and among many, the naive forecast is very good for some.
        minor = found.mae * found.windows < MINOR * overall * evidence.scope.usable
        return (usual_percent and minor) or found.mae < min(overall, LITTLE_GAIN * found.naive_mae)
    # Such a slice is mostly a choice of series, which differ anyway, and are tested one by one.
    between = [name for own in importance.drivers() if own.between for name in own.features] if importance else []
    mostly_whole_series = evidence.scope.series > 1 and found.by in (evidence.scope.lag_feature, *between)
    return mostly_whole_series and (usual_percent or found.mae < found.naive_mae)
