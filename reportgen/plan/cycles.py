"""Pairs of inputs that are the sine and cosine of one angle, and which of the calendar's cycles that follows."""

import numpy as np

from reportgen.inputs.words import has_word
from reportgen.plan.plan import Plan
from reportgen.plan.sampling import evenly
from reportgen.results.behaviour import Kind
from reportgen.results.common import Array, record
from reportgen.results.steps import DAY, YEAR

TURN = 2 * np.pi
CALENDAR: dict[Kind, int] = {"hour": 24, "weekday": 7, "month": 12}  # places in each cycle
IN_STEP = 0.95  # mean cosine between the angle and the calendar's, once lined up
MOST_PLACES, OTHERWISE = 24, 12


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
    kind: Kind
    count: int  # of places
    places: Array  # (windows, horizon), or (windows, 1) for a past that no calendar places
    way: int  # 1 if the angle grows with the place, else -1


def find_circle(plan: Plan, members: tuple[str, ...]) -> Circle | None:
    if len(members) != 2 or plan.columns[members[0]][0] != plan.columns[members[1]][0]:
        return None
    names = (members[0], members[1]) if has_word(members[0], ["cos"]) else (members[1], members[0])
    values = np.array([plan.values_of(name)[evenly(len(plan.windows), 512)].ravel() for name in names], "f8")
    distinct = len(np.unique(values.round(4), axis=1).T)
    if distinct < 3 or not np.ptp(values, axis=1).all():
        return None
    # Whatever scaled the two, they lie on an ellipse: a x² + b y² + c x + d y = 1, about their means.
    means = values.mean(axis=1)
    x, y = values - means[:, None]
    terms = np.column_stack([x * x, y * y, x, y])
    fitted, _, rank, _ = np.linalg.lstsq(terms, np.ones(len(x)), rcond=1e-6)
    circles = [Circle(names, np.zeros(2), np.ones(2))]
    if rank == 4 and fitted[:2].min() > 0 and distinct > 4:
        centres = -fitted[2:] / (2 * fitted[:2])
        circles.append(Circle(names, means + centres, np.sqrt((1 + fitted[:2] @ centres**2) / fitted[:2])))
    return next((circle for circle in circles if np.allclose(abs(circle.point(*values)), 1, atol=0.01)), None)


def find_cycle(plan: Plan, members: tuple[str, ...]) -> Cycle | None:
    if (circle := find_circle(plan, members)) is None:
        return None
    points = circle.point(*map(plan.at_each_step, circle.names))
    times = plan.held_out.step_times(plan.rhythm.step, plan.horizon)
    if times is not None and times.shape[1] == plan.horizon:
        for kind, (phase, places) in _calendar(times).items():
            for way in (1, -1):
                # Any fixed offset will do, so a clock among the past inputs also gives the forecast steps' places.
                alike = abs(np.mean(points * np.exp(-1j * way * TURN * phase[:, : points.shape[1]])))
                # Over a short stretch, any two slow cycles keep in step.
                if alike >= IN_STEP and 1 - alike <= 0.2 * (1 - abs(points.mean())) and np.ptp(places):
                    return Cycle(circle, kind, CALENDAR[kind], places, way)
    turns = np.angle(points) / TURN
    exact = (n for n in range(3, MOST_PLACES + 1) if np.abs(turns * n - np.round(turns * n)).max() < 0.05)
    count = next(exact, OTHERWISE)
    return Cycle(circle, "cycle", count, np.round(turns * count).astype(int) % count, 1)


def _calendar(times: Array) -> dict[Kind, tuple[Array, Array]]:
    """Each time's share of the cycle, and its place in it."""
    seconds = times.astype("i8")
    weekday = (seconds // DAY + 3) % 7  # 1970 began on a Thursday
    return {
        "hour": (seconds % DAY / DAY, seconds % DAY // 3600),
        "weekday": (weekday / 7, weekday),
        "month": (seconds % YEAR / YEAR, times.astype("M8[M]").astype(int) % 12),
    }
