"""Where and when does the model fail?"""

from reportgen.judge.rule import Findings, Rule, explains_the_median, unscored
from reportgen.results import Evidence
from reportgen.results.failures import Slice
from reportgen.results.judgement import Judgement
from reportgen.results.thresholds import LITTLE_GAIN, MATERIAL_EXCESS, MOST_WEAK_SPOTS


def _clearly_worse(found: Slice, level: float) -> bool:
    """In itself, and beyond what the naive forecast finds hard."""
    return found.p_worse is not None and found.p_worse <= level and found.error_ratio >= MATERIAL_EXCESS


def _signs_of_size(evidence: Evidence) -> set[str | None]:
    """Inputs whose slices are mostly whole series."""
    if evidence.data.counts.series < 2:
        return set()
    return {evidence.data.rhythm.past, *(driver.name for driver in evidence.effects.drivers() if driver.between)}


def weak_spots(evidence: Evidence, judgement: Judgement) -> Findings:
    rule, failures, limits = Rule("weak-spots"), evidence.failures, evidence.config.thresholds
    if failures is None or not failures.slices_tried or not evidence.data.counts.enough:
        yield rule.skip(unscored(evidence))
        return
    level = limits.significance / failures.slices_tried / 2  # each slice is tested for error, and for bias
    overall = evidence.data.accuracy.mae.value if evidence.data.accuracy else 0
    # A small series is noisier for any method. If its error is low and well under the naive forecast's, it is sound.
    sizes = _signs_of_size(evidence)
    by_size = (s for s in failures.slices if s.kind == "series" or s.by in sizes)
    fine = [s for s in by_size if s.mae < min(overall, LITTLE_GAIN * s.naive_mae)]
    clear = sorted(
        (s for s in failures.slices if _clearly_worse(s, level) and s not in fine), key=lambda found: -found.ratio
    )
    worse = [found for found in clear if found.ratio >= limits.weak_spot]
    alarms = [rule.judge(False, found.ratio, limits.weak_spot, found.name, "error") for found in worse]
    if explains_the_median(evidence):
        for found in sorted(failures.slices, key=lambda found: -abs(found.lean)):
            certain = found.p_lean is not None and found.p_lean <= level
            if certain and abs(found.lean) >= limits.slice_bias and found not in worse:
                alarms.append(rule.judge(False, abs(found.lean), limits.slice_bias, found.name, "bias"))
    yield from alarms[:MOST_WEAK_SPOTS] or [rule.judge(True, clear[0].ratio if clear else 1.0, limits.weak_spot)]


def stable_over_time(evidence: Evidence, judgement: Judgement) -> Findings:
    rule, failures, limits = Rule("stable-over-time"), evidence.failures, evidence.config.thresholds
    if failures is None or not evidence.data.counts.enough:
        yield rule.skip(unscored(evidence))
    elif not (tested := [tail for tail in failures.lately if tail.p_worse is not None]):
        yield rule.skip("too-few-windows" if evidence.provenance.period or failures.lately else "undated")
    else:
        risen = [tail for tail in tested if tail.error_ratio >= MATERIAL_EXCESS and tail.ratio >= limits.error_growth]
        if clear := [tail for tail in risen if _clearly_worse(tail, limits.significance / len(tested))]:
            yield rule.judge(False, max(tail.ratio for tail in clear), limits.error_growth)
        elif risen:
            yield rule.skip("unclear-rise")
        else:
            yield rule.judge(True, max(min(tail.ratio, tail.error_ratio) for tail in tested), limits.error_growth)
