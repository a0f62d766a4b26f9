"""Pairs of inputs that are the sine and cosine of one angle, and which of the calendar's cycles that follows."""

from itertools import pairwise
from typing import Literal

import numpy as np

from reportgen.backtest.covariates import Covariates
from reportgen.data.frequency import DAY, YEAR, hour_of, month_of, weekday_of
from reportgen.data.words import has_word
from reportgen.records import Array, record
from reportgen.stats.sampling import evenly

CycleKind = Literal["hour", "weekday", "month", "cycle"]

TURN = 2 * np.pi
IN_STEP = 0.95  # mean cosine between the angle and the calendar's, once lined up
MOST_PLACES = 24
USUAL_PLACES = 12  # for an angle that takes any value


@record
class Circle:
    """In the model's units, each input is its centre plus its radius times the cosine, or the sine."""

    names: tuple[str, str]  # the cosine's first
    centres: Array
    radii: Array

    def point(self, cosine: Array, sine: Array) -> Array:
        return (cosine - self.centres[0]) / self.radii[0] + 1j * (sine - self.centres[1]) / self.radii[1]


@record
class Cycle:
    circle: Circle
    kind: CycleKind
    count: int  # of places
    places: Array  # (windows, horizon), or (windows, 1) for a past that no calendar places
    way: int  # 1 if the angle grows with the place, else -1


def find_circle(covariates: Covariates, members: tuple[str, ...]) -> Circle | None:
    if len(members) != 2 or covariates.stream(members[0]) != covariates.stream(members[1]):
        return None
    names = (members[0], members[1]) if has_word(members[0], ["cos"]) else (members[1], members[0])
    rows = evenly(len(covariates.windows), 512)
    values = np.array([covariates.values(name)[rows].ravel() for name in names], "f8")
    if min(len(np.unique(own)) for own in values.round(4)) < 3:  # a flag and any number lie on a very long ellipse
        return None
    # Whatever scaled the two, they lie on an ellipse: a x² + b y² + c x + d y = 1, about their means.
    means = values.mean(axis=1)
    x, y = values - means[:, None]
    fitted, _, rank, _ = np.linalg.lstsq(np.column_stack([x * x, y * y, x, y]), np.ones(len(x)), rcond=1e-6)
    distinct = len(np.unique(np.dot([1, 1j], values.round(4))))
    circles = [Circle(names, np.zeros(2), np.ones(2))]
    if rank == 4 and fitted[:2].min() > 0 and distinct > 4:
        centres = -fitted[2:] / (2 * fitted[:2])
        circles.append(Circle(names, means + centres, np.sqrt((1 + fitted[:2] @ centres**2) / fitted[:2])))
    return next((circle for circle in circles if np.allclose(abs(circle.point(*values)), 1, atol=0.01)), None)


def find_waves(covariates: Covariates) -> set[str]:
    """The inputs that are a sine or a cosine: beside their partner, in the data or in a group."""
    pairs = {pair for names in (covariates.columns, *covariates.groups.values()) for pair in pairwise(names)}
    return {name for pair in pairs if find_circle(covariates, pair) for name in pair}


def find_cycle(covariates: Covariates, members: tuple[str, ...], times: Array | None) -> Cycle | None:
    """`times` are the dates of the forecast steps, if they are known."""
    if (circle := find_circle(covariates, members)) is None:
        return None
    points = circle.point(*map(covariates.at_each_step, circle.names))
    if times is not None and times.shape[1] == covariates.horizon:
        for kind, (count, phase, places) in _calendar(times).items():
            for way in (1, -1):
                # Any fixed offset will do, so a clock among the past inputs also gives the forecast steps' places.
                alike = abs(np.mean(points * np.exp(-1j * way * TURN * phase[:, : points.shape[1]])))
                # Over a short stretch, any two slow cycles keep in step.
                if alike >= IN_STEP and 1 - alike <= 0.2 * (1 - abs(points.mean())) and np.ptp(places):
                    return Cycle(circle, kind, count, places, way)
    turns = np.angle(points) / TURN
    exact = (n for n in range(3, MOST_PLACES + 1) if np.abs(turns * n - np.round(turns * n)).max() < 0.05)
    count = next(exact, USUAL_PLACES)
    return Cycle(circle, "cycle", count, np.round(turns * count).astype(int) % count, 1)


def _calendar(times: Array) -> dict[CycleKind, tuple[int, Array, Array]]:
    """Each cycle's number of places, then each time's share of the cycle and its place in it."""
    seconds = times.astype("i8")
    return {
        "hour": (24, seconds % DAY / DAY, hour_of(times)),
        "weekday": (7, weekday_of(times) / 7, weekday_of(times)),
        "month": (12, seconds % YEAR / YEAR, month_of(times)),
    }
