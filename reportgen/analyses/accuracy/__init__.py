"""How large is the error, and is it below that of simple baselines?"""

from typing import Annotated, Literal

from reportgen.analyses.analysis import ACTUALS, Analysis
from reportgen.records import Array, ByStep, record
from reportgen.stats.estimate import Estimate

BySegment = Annotated[Array, "segments"]

NAIVE = (
    *("persistence", "seasonal", "last-week", "last-year"),
    *("series-median", "step-median", "series-mean", "step-mean"),
)


@record
class Baseline:
    name: str  # a built-in one, or a user's challenger
    mae: Estimate
    difference: Estimate  # the model's MAE less this baseline's, paired by forecast
    by_step: ByStep
    mse: float | None = None
    mse_difference: Estimate | None = None

    @property
    def rmse(self) -> float | None:
        return None if self.mse is None else self.mse**0.5


@record
class SeriesAccuracy:
    name: str
    windows: int
    mae: float
    baseline_mae: float | None
    bias: float


@record
class Segments:
    """Means over runs of consecutive windows. They let two audits of the same actual values be compared in pairs."""

    windows: BySegment
    actual: BySegment
    mae: BySegment
    bias: BySegment
    pinball: BySegment | None
    blocks: int  # into how many nearly independent blocks they merge


@record
class Outliers:
    """Actual values so far from the rest that they are probably mistakes."""

    windows: int
    error_share: float  # of the model's whole error
    number: int | None  # of the most extreme window, from 1; None if single windows are private
    value: float | None


@record
class MaseScale:
    """Errors were divided by the target's mean change over `lag` steps, in that period."""

    lag: int
    period: Literal["training", "test"]


@record
class Accuracy:
    mse: float
    mae: Estimate
    bias: Estimate  # forecast less actual
    by_step: ByStep
    baselines: tuple[Baseline, ...]  # best first
    cross_fitted: bool  # for want of training targets, baselines were fitted within the test
    worst_series: tuple[SeriesAccuracy, ...]
    series_behind: int  # series on which the best baseline has the lower error
    wape: float | None = None  # total error over total actual size
    mase: float | None = None
    segments: Segments | None = None  # None if the windows are too few for intervals
    outliers: Outliers | None = None
    mase_scale: MaseScale | None = None
    relative_bias: Estimate | None = None  # total bias over total actual size
    signed: bool = False  # the actual values lie on both sides of zero

    @property
    def rmse(self) -> float:
        return self.mse**0.5


ANALYSIS = Analysis(Accuracy, requires=(ACTUALS,), method=2)
