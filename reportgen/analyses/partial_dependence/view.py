import numpy as np

from reportgen.analyses.importance import Importance
from reportgen.analyses.partial_dependence import (
    Curve,
    PartialDependence,
    TwoWay,
)
from reportgen.data.words import has_word
from reportgen.results import Results

MOST_LISTED = 5
CURVES_A_FIGURE = 3
CALENDAR_WORDS = (
    *("hour", "hr", "day", "week", "dow", "month", "quarter", "year"),
    *("season", "time", "holiday", "sin", "cos"),
)


class View:
    def __init__(self, dependence: PartialDependence, results: Results) -> None:
        importance, leading = results.need(Importance), results.conclusion.leading
        drivers = importance.by_name()
        drawn = [
            CurveView(own, dependence, results) for own in dependence.curves if drivers[own.grid.driver].tier != "low"
        ]
        self.curves = {curve.grid.driver: curve for curve in drawn}  # by driver
        rows = np.array_split(np.array(drawn), np.ceil(len(drawn) / CURVES_A_FIGURE)) if drawn else []
        ungrouped = [own.name for own in importance.ungrouped() if own.name in dependence.rare_flags]
        rare = {name: dependence.flags[name] for name in sorted(ungrouped, key=lambda own: -dependence.flags[own].size)}
        self.observed = _observed(dependence, results)  # drivers known ahead that may really have been observed
        self.curve_rows = [list(row) for row in rows]  # one figure each
        self.reversing = [curve for curve in drawn if curve.reversal]
        # Leading drivers that could not be set to a value.
        self.no_curve = (
            [] if dependence.numbers_only else [name for name in leading[:MOST_LISTED] if name not in self.curves]
        )
        self.rare = rare  # largest first
        # By driver: the rare flag that speaks for it, which is not a past one.
        self.rare_ahead = {
            driver.name: rare[name]
            for driver in importance.drivers()
            for name in driver.features
            if name in rare and name not in results.scope.names("dynamic")
        }
        self.listed_rare = list(rare.items())[:MOST_LISTED]
        self.decisive = [(name, flag) for name, flag in rare.items() if name in dependence.decisive_flags]
        self.interactions = list(dependence.interactions[: np.clip(len(dependence.together), 1, MOST_LISTED)])
        self.together = bool(dependence.together)  # whether the strongest matters
        self.paired = list(dict.fromkeys(name for found in dependence.interactions for name in found.pair))
        self.two_way = TwoWayView(dependence.two_way) if dependence.two_way and dependence.two_way_shows else None
        self.leading_observed = [name for name in self.observed if name in leading]


class CurveView:
    def __init__(self, curve: Curve, dependence: PartialDependence, results: Results) -> None:
        name, mean = curve.grid.driver, curve.forecast.mean(axis=1)
        steps = (curve.reversal.up_step, curve.reversal.down_step) if curve.reversal else ()
        # Steps can lie so far apart that their slopes would not show on one scale.
        about_the_mean = curve.forecast - curve.forecast.mean(axis=0) + curve.forecast.mean()
        partners = (other for pair in dependence.together if name in pair for other in pair if other != name)
        self.grid = curve.grid
        self.whole = (
            curve.grid.feature == name or results.need(Importance).by_name()[name].variable
        )  # all of it was set
        self.mean = mean  # over the steps
        self.shape = curve.shape
        self.lowest = int(mean.argmin())  # points of the grid
        self.highest = int(mean.argmax())
        self.span = float(np.ptp(mean))  # of the mean
        self.rise = float(mean[-1] - mean[0])  # from the first point to the last
        # It is the past's mean that was set.
        self.past = curve.grid.feature in results.scope.names("dynamic") and curve.grid.kind == "number"
        self.reversal = curve.reversal
        # The points between which that was measured.
        self.ends = (curve.rise.low, curve.rise.high) if curve.rise else (0, -1)
        self.up_and_down = [float(curve.rise.by_step[step - 1]) for step in steps] if curve.rise else []
        self.at_steps = {step: about_the_mean[:, step - 1] for step in steps}  # the curves at those two, from 1
        self.partner = next(partners, None)  # the driver that it acts together with most


class TwoWayView:
    def __init__(self, two_way: TwoWay) -> None:
        differences = two_way.forecast - two_way.forecast[:, None]
        unlike = np.ptp(differences, axis=2)
        first, second = sorted(map(int, np.unravel_index(unlike.argmax(), unlike.shape)))
        gaps = differences[first, second]
        self.gaps = float(gaps.max()), float(gaps.min())  # there
        self.measured = two_way
        self.lines = (first, second)  # the two that lie furthest apart
        self.widest = int(gaps.argmax())  # the point along at which the second exceeds the first most
        self.narrowest = int(gaps.argmin())


def _observed(dependence: PartialDependence, results: Results) -> list[str]:
    """A calendar or a flag is planned. A measurement, such as the weather, can only be forecast."""
    kinds = {curve.grid.driver: curve.grid.kind for curve in dependence.curves}
    return [
        driver.name
        for driver in results.need(Importance).drivers()
        if "future" in results.scope.streams_of(driver.features)
        and driver.tier in ("high", "moderate")
        and kinds.get(driver.name, "number") in ("number", "category")
        and not (dependence.flags.keys() & (driver.members if driver.variable else {driver.name}))
        and not has_word(driver.name, CALENDAR_WORDS)
        and not all(map(results.config.declared_known, driver.features))
    ]
