"""Which of several models is best, and which cannot be told from it?"""

from typing import Annotated, Literal

from reportgen.analyses.analysis import ACTUALS, Analysis
from reportgen.config import Threshold
from reportgen.records import Array, ByStep, record
from reportgen.stats.estimate import Estimate

BySeries = Annotated[Array, "series"]


@record
class Total:
    """Of the forecasts summed over all series, for each cutoff and step."""

    mae: float
    wape: float | None


@record
class Entry:
    """Its scores on the forecasts that all ranked models made. The loss is that which ranks them."""

    model: str
    missing: int  # forecasts that it lacks and another has
    mae: Estimate
    rmse: Estimate
    bias: Estimate
    wape: Estimate | None
    mase: Estimate | None
    wis: Estimate | None
    skill: Estimate | None  # the share of the naive forecast's MAE that it saves
    coverage: dict[str, float]  # by the level of each central interval, in percent; both bounds count as inside
    behind: Estimate  # its loss less the best's, as a share of that
    among_best: bool
    by_step: ByStep  # its loss
    series_won: int
    total: Total | None


@record
class Average:
    """The plain average of the leaders' forecasts."""

    members: tuple[str, ...]
    change: Estimate  # its loss less the best single model's, as a share of that


@record
class SeriesScores:
    """The judged model's, on all its forecasts. NaN marks what could not be measured."""

    names: tuple[str, ...]
    windows: BySeries
    mae: BySeries
    rmse: BySeries
    bias: BySeries
    wape: BySeries
    mase: BySeries
    naive_mae: BySeries
    best: BySeries  # the place in the league of the model with the least loss there, or -1


@record
class League:
    entries: tuple[Entry, ...]  # best first
    ranked_by: Literal["mae", "wis"]
    forecasts: int  # that all of them made
    levels: tuple[float, ...]  # on which the WIS is taken
    naive: str | None  # the baseline that skill is held against
    unranked: dict[str, int]  # models with too few forecasts in common with the others, and how many each lacks
    average: Average | None
    series: SeriesScores | None


ANALYSIS = Analysis(League, requires=(ACTUALS,), thresholds={"same_loss": Threshold(0.005)})
