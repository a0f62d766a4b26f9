"""How large is the error, and is it below that of simple baselines?"""

from typing import Annotated

from reportgen.analyses.analysis import ACTUALS, Analysis
from reportgen.records import Array, ByStep, record
from reportgen.stats.estimate import Estimate

BySegment = Annotated[Array, "segments"]


@record
class Baseline:
    name: str  # a built-in one, or a user's challenger
    mae: Estimate
    difference: Estimate  # the model's MAE less this baseline's, paired by forecast
    by_step: ByStep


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
class Accuracy:
    mse: float
    mae: Estimate
    bias: Estimate  # forecast less actual
    by_step: ByStep
    baselines: tuple[Baseline, ...]  # best first
    cross_fitted: bool
    worst_series: tuple[SeriesAccuracy, ...]
    series_behind: int  # series on which the best baseline has the lower error
    wape: float | None = None  # total error over total actual size
    mase: float | None = None  # error over that of repeating the last season, or step, within the data
    segments: Segments | None = None  # None if the windows are too few for intervals
    outliers: Outliers | None = None

    def deciding_baseline(self) -> Baseline:
        """The best of those that clearly win, the trees last; else of those that tie; else of all."""

        def standing(baseline: Baseline) -> tuple[bool, bool, bool]:
            low, high = baseline.difference.bounds()
            wins_or_untested = low > 0 or baseline.difference.low is None
            return wins_or_untested and baseline.name != "trees", low > 0, high >= 0

        return max(self.baselines, key=standing)


ANALYSIS = Analysis(Accuracy, requires=(ACTUALS,))
