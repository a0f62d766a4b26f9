"""What the sections with one row a driver share: the same drivers, under the same names, in order of effect."""

from collections.abc import Mapping

import numpy as np

from reportgen.results import Results
from reportgen.results.common import Array, Estimate, Stream, Tier, record
from reportgen.results.effects import Driver

MOST_BARS = 12
MOST_MAP_ROWS = 10
Scores = Mapping[str, Estimate | None]  # by feature and group


@record
class FeatureRows:
    names: list[str]
    streams: list[list[Stream]]
    expected: list[Tier | None]
    cut_short: bool


@record
class PastMap:
    names: list[str]
    values: Array  # (names, lookback), in the target's units
    floor: float  # the top of the scale at the least, so that an ignored past does not look like a pattern
    cut_short: bool


@record
class Leader:
    name: str
    score: Estimate


def feature_rows(results: Results) -> FeatureRows:
    ranked = results.ranked()
    names = [driver.name for driver in ranked[:MOST_BARS]]
    streams = [results.streams_of(driver) for driver in ranked[:MOST_BARS]]
    return FeatureRows(names, streams, [results.config.expected(name) for name in names], len(names) < len(ranked))


def by_row(scores: Scores, rows: FeatureRows) -> list[Estimate | None]:
    return [scores.get(name) for name in rows.names]


def without(results: Results, scores: Scores) -> list[str]:
    return [driver.name for driver in results.ranked() if scores.get(driver.name) is None]


def leader(results: Results, scores: Scores, stream: Stream | None = None) -> Leader | None:
    """The driver with the highest score above zero. One that only tells series apart leads only if no other can."""
    scored = [
        (not driver.between, Leader(driver.name, score))
        for driver in results.ranked()
        if (score := scores.get(driver.name)) and score.value and stream in (None, *results.streams_of(driver))
    ]
    return max(scored, key=lambda pair: (pair[0], pair[1].score.value))[1] if scored else None


def past_map(results: Results, values: Array) -> PastMap:
    """`values` is (lookback, dynamic features), NaN without a gradient. A group has the sum of its members'."""
    known = {name: own for name, own in zip(results.names("dynamic"), values.T, strict=True) if not np.isnan(own[0])}
    rows = {
        driver.name: np.sum(members, axis=0)
        for driver in results.ranked()
        if (members := [known[name] for name in driver.members or (driver.name,) if name in known])
    }
    names = list(rows)[:MOST_MAP_ROWS]
    parts = 4 if results.conclusion.history == "ignored" else results.data.lookback
    floor = results.config.thresholds.high_tier * results.effects.spread / parts
    return PastMap(names, np.array([rows[name] for name in names]), floor or 1.0, len(names) < len(rows))


def tier_range(results: Results, driver: Driver) -> list[str]:
    """The lowest and the highest tier that the interval reaches, or why there is none."""
    if driver.effect is None:
        return ["untestable"]
    if driver.effect.shift.low is None:
        return ["cannot tell"]
    possible = results.judgement.ratings[driver.name].possible
    return list(dict.fromkeys((possible[-1], possible[0])))
