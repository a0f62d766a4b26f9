"""What the views with one row a driver share: the same drivers, under the same names, in order of effect."""

from collections.abc import Mapping

import numpy as np

from reportgen.analyses.importance import Driver, Importance
from reportgen.analyses.spread import Spread
from reportgen.records import Array, Stream, record
from reportgen.results import Results
from reportgen.stats.estimate import Estimate

MOST_BARS = 12
MOST_MAP_ROWS = 10

Scores = Mapping[str, Estimate | None]  # by feature and group


class DriverRows:
    def __init__(self, results: Results) -> None:
        importance, config = results.need(Importance), results.config
        ranked, named = importance.ranked(), importance.named(config.expect)
        self.names = [driver.name for driver in ranked[:MOST_BARS]]
        self.streams = [results.scope.streams_of(driver.features) for driver in ranked[:MOST_BARS]]
        self.expected = [
            config.expected(own.name) if named.get(own.name, own) is own else None for own in ranked[:MOST_BARS]
        ]
        self.cut_short = len(ranked) > MOST_BARS

    def of[T](self, values: Mapping[str, T]) -> list[T | None]:
        return [values.get(name) for name in self.names]


@record
class Leader:
    name: str
    score: Estimate


def unscored(results: Results, scores: Scores) -> list[str]:
    return [driver.name for driver in results.need(Importance).ranked() if scores.get(driver.name) is None]


def leader(results: Results, scores: Scores, stream: Stream | None = None) -> Leader | None:
    """The driver with the highest score above zero. One that only tells series apart leads only if no other can."""
    within, between = list[Leader](), list[Leader]()
    for driver in results.need(Importance).ranked():
        score = scores.get(driver.name)
        if score and score.value and stream in (None, *results.scope.streams_of(driver.features)):
            (between if driver.between else within).append(Leader(driver.name, score))
    return max(within or between, key=lambda own: own.score.value, default=None)


class PastMap:
    """`values` is (lookback, past features), NaN without a gradient. A group has the sum of its members'."""

    def __init__(self, results: Results, values: Array) -> None:
        columns = zip(results.scope.names("dynamic"), values.T, strict=True)
        known = {name: column for name, column in columns if not np.isnan(column[0])}
        rows = {}
        for driver in results.need(Importance).ranked():
            if members := [known[name] for name in driver.features if name in known]:
                rows[driver.name] = np.sum(members, axis=0)
        self.names = list(rows)[:MOST_MAP_ROWS]
        parts = 4 if results.conclusion.history == "ignored" else results.scope.lookback
        floor = results.config.thresholds["high_tier"] * results.need(Spread).within / parts
        self.values = np.array([rows[name] for name in self.names])  # (names, lookback), in the target's units
        # The top of the scale at the least, so that an ignored past does not look like a pattern.
        self.floor = floor or 1.0
        self.cut_short = len(self.names) < len(rows)


def tier_range(driver: Driver) -> list[str]:
    """The lowest and the highest tier that the interval reaches, or why there is none."""
    if driver.effect is None or driver.rating is None:
        return ["untestable"]
    if driver.effect.change.low is None:
        return ["cannot tell"]
    return list(dict.fromkeys((driver.rating.possible[-1], driver.rating.possible[0])))
