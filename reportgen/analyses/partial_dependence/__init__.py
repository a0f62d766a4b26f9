"""Which way does each leading driver push the forecast, and together with what?"""

from dataclasses import field
from typing import Annotated, Literal

import numpy as np

from reportgen.analyses.analysis import MODEL, Analysis
from reportgen.records import Array, ByStep, record
from reportgen.stats.estimate import Estimate

Kind = Literal["number", "levels", "category", "hour", "weekday", "month", "cycle"]
Shape = Literal["flat", "rises", "falls", "valley", "peak", "wavy", "places"]

RARE = 0.2  # of a flag's values
OFF = 1e-4  # a stored flag is on above this, whether it is 0 and 1 or standardised


@record
class Grid:
    """The values to which a driver was set."""

    driver: str
    kind: Kind
    feature: str | None  # whose values they are; None for a category or a cycle
    # In real units; an index of `categories`; an hour, weekday or month from 0; or a share of a cycle.
    values: Annotated[Array, "points"]
    shares: Annotated[Array, "points"] | None = None  # of the data, at or nearest to each
    categories: tuple[str, ...] = ()  # the one-hot members, and "" for none of them
    relative: bool = False  # the values are standard deviations from each series' own mean
    held: int | None = None  # the last steps of the past that were set, if not all

    @property
    def points(self) -> int:
        return len(self.values)

    @property
    def ordered(self) -> bool:
        return self.kind in ("number", "levels")

    def usual_ends(self) -> tuple[int, int]:
        """The points nearest to the 10th and the 90th percentile or, if one holds both, the outermost."""
        last = self.points - 1
        low, high = np.searchsorted(np.cumsum(np.asarray(self.shares)), [0.1, 0.9]).clip(max=last).tolist()
        return (low, high) if low < high else (0, last)


@record
class Rise:
    """The change in the forecast as the driver goes from a usual low value to a usual high one."""

    low: int  # points of the grid
    high: int
    by_step: ByStep
    error: ByStep  # its standard error over the windows


@record
class Reversal:
    """A driver raises the forecast at one step, and lowers it at another."""

    up_step: int  # from 1
    down_step: int


@record
class Curve:
    grid: Grid
    forecast: Annotated[Array, "grid.points horizon"]  # mean over the windows
    rise: Rise | None = None
    shape: Shape | None = None
    reversal: Reversal | None = None


@record
class Flag:
    """Where a 0/1 input is on: the forecast, less that with it off."""

    effect: float
    size: float  # mean |change|
    share_on: float  # of its values
    share_of_windows: float  # in which it is on at all
    windows: int  # on which it was measured

    @property
    def one_way(self) -> bool:
        return abs(self.effect) >= self.size / 2


@record
class Interaction:
    pair: tuple[str, str]
    strength: float  # mean |change when both are permuted, less the changes when each is|
    share: Estimate | None  # of the spread


@record
class TwoWay:
    """The strongest pair: one driver's curve, at each of some values of the other."""

    along: Grid
    across: Grid
    forecast: Annotated[Array, "across.points along.points"]


@record
class PartialDependence:
    curves: tuple[Curve, ...] = ()  # strongest driver first
    flags: dict[str, Flag] = field(default_factory=dict)
    rare_flags: tuple[str, ...] = ()  # seldom on
    unusual_flags: tuple[str, ...] = ()  # those of them that most windows lack
    decisive_flags: tuple[str, ...] = ()  # those of them whose effect is then of the high tier
    interactions: tuple[Interaction, ...] = ()  # strongest first
    together: tuple[tuple[str, str], ...] = ()  # the pairs whose interaction matters
    two_way: TwoWay | None = None
    two_way_shows: bool = False  # the strongest pair's mean curves show its interaction
    numbers_only: bool = False  # True if curves were tried only for single features


ANALYSIS = Analysis(PartialDependence, requires=(MODEL,))
