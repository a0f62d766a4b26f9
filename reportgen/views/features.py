"""What the sections with one row a feature share. Wide models show their leading features."""

from collections.abc import Sequence

import numpy as np

from reportgen.results import Results
from reportgen.results.common import Array, Estimate, Stream, Tier, record
from reportgen.results.effects import Driver

MOST_BARS = 20
MOST_MAP_ROWS = 12

Scores = Sequence[Estimate | None]  # in the order of Results.features


@record
class FeatureRows:
    names: list[str]
    streams: list[Stream]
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


def leading(results: Results, names: Sequence[str], most: int) -> list[str]:
    """Those that move the forecast most, in their given order."""
    effects = {driver.name: driver.effect for driver in results.effects.features}
    ranked = sorted(names, key=lambda name: -effect.shift.value if (effect := effects[name]) else 0)
    return [name for name in names if name in ranked[:most]]


def feature_rows(results: Results) -> FeatureRows:
    streams = {feature.name: feature.stream for feature in results.features}
    names = leading(results, list(streams), MOST_BARS)
    expected = [results.config.expected(name) for name in names]
    return FeatureRows(names, [streams[name] for name in names], expected, len(names) < len(streams))


def by_row(results: Results, scores: Scores, rows: FeatureRows) -> list[Estimate | None]:
    found = dict(zip((feature.name for feature in results.features), scores, strict=True))
    return [found[name] for name in rows.names]


def leader(results: Results, scores: Scores, stream: Stream | None = None) -> Leader | None:
    """The feature with the highest score above zero. One that only tells series apart leads only if no other can."""
    pairs = zip(results.features, scores, strict=True)
    scored = [Leader(f.name, score) for f, score in pairs if score and score.value and stream in (None, f.stream)]
    between = {driver.name for driver in results.effects.features if driver.between}
    return max(scored, key=lambda found: (found.name not in between, found.score.value), default=None)


def past_map(results: Results, values: Array) -> PastMap:
    """`values` is (lookback, dynamic features), NaN without a gradient."""
    every = results.names("dynamic")
    known = [name for name, gap in zip(every, np.isnan(values[0]), strict=True) if not gap]
    names = leading(results, known, MOST_MAP_ROWS)
    parts = 4 if results.conclusion.history == "ignored" else results.data.lookback
    floor = results.config.thresholds.high_tier * results.effects.spread / parts
    return PastMap(names, values[:, [every.index(name) for name in names]].T, floor or 1.0, len(names) < len(known))


def tier_range(results: Results, driver: Driver) -> list[str]:
    """The lowest and the highest tier that the interval reaches, or why there is none."""
    if driver.effect is None:
        return ["untestable"]
    if driver.effect.shift.low is None:
        return ["cannot tell"]
    possible = results.judgement.ratings[driver.name].possible
    return list(dict.fromkeys((possible[-1], possible[0])))
