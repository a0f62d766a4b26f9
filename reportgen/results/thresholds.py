"""Every number that turns a measurement into a word. Only `reportgen.judge` compares with them."""

from reportgen.results.common import record


@record
class Thresholds:
    """Those that a config can set. docs/methods.md gives the reasons."""

    matters: float = 0.02
    high_tier: float = 0.2
    flat_entropy: float = 0.98
    head_similarity: float = 0.95
    selection_agreement: float = 0.8
    top_tier: float = 0.5
    method_agreement: float = 0.1
    completeness: float = 0.03
    random_similarity: float = 0.8
    leak_r2: float = 0.999
    drift: float = 0.5
    coverage_gap: float = 0.05
    quantile_crossing: float = 0.01
    forecast_variation: float = 0.01
    significance: float = 0.05
    contrast_distance: float = 0.02
    shared_targets: float = 0.02
    leak_residual: float = 0.02
    generalisation_gap: float = 1.6
    echo: float = 0.2
    weak_spot: float = 1.75
    slice_bias: float = 0.75
    error_growth: float = 1.5
    impossible: float = 0.01
    against_direction: float = 0.2
    move_together: float = 0.9
    carried: float = 0.02
    faithful_ratio: float = 1.5
    run_likeness: float = 0.5


# These define words, or allow for chance, and are the same in every audit.
SHARP = 1 / 3  # of the keys, over which a sharp row spreads at most, in effect
HIDDEN_BY_MEAN = 4  # times less uneven that the averaged map is, when it hides a pattern
CLEARLY_LARGER = 2  # times: one input's effect beside another's, or one step's
STEP_NOISE = 3  # standard errors: the extremes of many steps differ by chance alone
UNEVEN_WEIGHT = 1.5  # times an even share of the selection weight
MIN_BIAS_VECTORS = 2  # a single one can be zero by design
MOSTLY_IN_INPUTS = 0.5  # of the test's targets, when training and test windows alternate in time
NEAR_LEAK = 2.5  # times `leak_residual`, up to which an input earns a warning
EXACT_FLAG = 0.05  # of `leak_residual`, for an input with only a few values
TOO_GOOD = 0.01  # of the error of repeating the last value
FAR_WORSE, FEWEST_FOR_FAR = 2.5, 10  # times the error, and windows: a gap that needs no interval
LITTLE_GAIN = 0.8  # of the naive forecast's error
SERIES_GAP = 2  # times `coverage_gap`, for a single series
MATERIAL_EXCESS = 1.25  # times the other slices' error, before allowing for the naive forecast's
MOST_WEAK_SPOTS = 12
FAINT_RESPONSE = 0.1  # of `matters`
LESSER_HEAD = 0.1  # of the effect of the layer's strongest head
NEAR_MEDIAN = 0.11
TURN = 0.15  # of a curve's range: a smaller wiggle is no change of direction
CANCELLED = 0.75  # of a driver's effect: a mean curve with less range is flat
RARE = 0.2  # of a flag's values
UNUSUAL, FURTHER, VISIBLE = 4, 0.2, 0.02  # beyond the usual departure: deviations, a share of it, and a distance
SAME_ERROR, SAME_OTHER = 0.005, 0.02  # of the earlier error; and of the range's or another output's, which are many
UNSURE = 0.05  # of the earlier error: an interval that admits such a change does not show that there is none
CLEAR_MOVE = 0.25  # of a check's larger value
