"""What the model forecasts besides the explained value: its range, and its other outputs."""

from reportgen.results.common import Array, record


@record
class Push:
    name: str  # a driver's
    effect: float  # mean |change| when it is swapped, in the target's units
    share: float | None  # of the typical difference between two windows
    between: bool = False


@record
class Range:
    """Between the outermost quantiles. A single quantile has no width."""

    width_by_step: Array | None  # (horizon,)
    narrow_and_wide: tuple[float, float] | None  # the 10th and 90th percentile of a window's mean width
    pinball: float | None  # mean over the quantiles; None without a target
    drivers: tuple[Push, ...]  # of the width, strongest first


@record
class Output:
    mae: float | None
    bias: float | None
    constant_mae: float | None  # of forecasting the median of each series' actual values
    drivers: tuple[Push, ...]  # strongest first
