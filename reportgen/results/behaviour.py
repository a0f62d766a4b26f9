"""Which way each leading driver pushes the forecast, and together with what."""

from dataclasses import field
from typing import Literal

import numpy as np

from reportgen.results.common import Array, Estimate, record

Kind = Literal["number", "levels", "category", "hour", "weekday", "month", "cycle"]


@record
class Positions:
    """The values to which a driver was set."""

    driver: str
    kind: Kind
    feature: str | None  # whose values they are; None for a category or a cycle
    values: Array  # in real units; an index of `categories`; an hour, weekday or month from 0; or a share of a cycle
    shares: Array | None = None  # of the data, at or nearest to each; formats 1 and 2 have none
    categories: tuple[str, ...] = ()  # the one-hot members, and "" for none of them
    relative: bool = False  # the values are standard deviations from each series' own mean
    held: int | None = None  # the last steps of the past that were set, if not all

    @property
    def ordered(self) -> bool:
        return self.kind in ("number", "levels")

    def usual_ends(self) -> tuple[int, int]:
        """The positions nearest to the 10th and the 90th percentile or, if one holds both, the outermost."""
        last = len(self.values) - 1
        low, high = np.searchsorted(np.cumsum(np.asarray(self.shares)), [0.1, 0.9]).clip(max=last).tolist()
        return (low, high) if low < high else (0, last)


@record
class Rise:
    """Of the forecast at each step, as the driver goes from a usual low value to a usual high one."""

    low: int  # indices of the positions
    high: int
    by_step: Array  # (horizon,)
    error: Array  # its standard error over the windows


@record
class Response:
    positions: Positions
    forecast: Array  # (positions, horizon) mean over windows
    rise: Rise | None = None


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
    strength: float  # mean |move when both are swapped, less the moves when each is|
    share: Estimate | None  # of the spread


@record
class Crossing:
    """The strongest pair: one driver's curve, at each of some positions of the other."""

    along: Positions
    across: Positions
    forecast: Array  # (across, along)


@record
class Behaviour:
    responses: tuple[Response, ...] = ()  # strongest driver first
    flags: dict[str, Flag] = field(default_factory=dict)
    interactions: tuple[Interaction, ...] = ()  # strongest first
    crossing: Crossing | None = None
