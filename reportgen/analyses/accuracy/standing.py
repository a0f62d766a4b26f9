"""How the model stands against its baselines, by the errors that suit what its forecast stands for."""

from collections.abc import Iterator
from typing import Literal, NamedTuple

from reportgen.analyses.accuracy import NAIVE, Accuracy, Baseline
from reportgen.config import Statistic
from reportgen.stats.estimate import capped_ratio

Measure = Literal["mae", "rmse"]
MEASURES: dict[Statistic | None, tuple[Measure, ...]] = {"median": ("mae",), "mean": ("rmse",), None: ("mae", "rmse")}
FAR_WORSE = 2.5  # times the error: a difference that needs no interval


class Margin(NamedTuple):
    baseline: str
    measure: Measure
    ratio: float  # the model's error over the baseline's, on the same forecasts
    clear: bool  # that it is not 1
    at_least: float  # the ratio at the lower end of its interval


def losses(accuracy: Accuracy, statistic: Statistic | None) -> Iterator[Margin]:
    """Against each baseline, by the measure that is kinder to the model."""
    for baseline in accuracy.baselines:
        margins = [_margin(baseline, measure) for measure in MEASURES[statistic]]
        least = min(margins, key=lambda own: own.ratio)
        agreeing = (own for own in margins if (own.ratio > 1) == (least.ratio > 1))
        clear = least.ratio >= FAR_WORSE or any(own.clear for own in agreeing)
        yield least._replace(clear=clear, at_least=max(own.at_least for own in margins))


def leads(accuracy: Accuracy, statistic: Statistic | None) -> list[Margin]:
    """By each measure, against the naive forecast that is best by it."""
    naive = [baseline for baseline in accuracy.baselines if baseline.name in NAIVE]
    by_measure = ([_margin(baseline, measure) for baseline in naive] for measure in MEASURES[statistic])
    return [max(margins, key=lambda own: own.ratio) for margins in by_measure if margins]


def _margin(baseline: Baseline, measure: Measure) -> Margin:
    theirs, difference, power = baseline.mae.value, baseline.difference, 1.0
    if measure == "rmse" and baseline.mse is not None and baseline.mse_difference:
        theirs, difference, power = baseline.mse, baseline.mse_difference, 0.5
    ratio, at_least = (
        capped_ratio(max(theirs + more, 0), theirs, both_zero=1) ** power
        for more in (difference.value, difference.bounds()[0])
    )
    return Margin(baseline.name, measure, ratio, not difference.covers(0), at_least)
