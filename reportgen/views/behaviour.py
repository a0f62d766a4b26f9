"""What drives the forecast: how much, which way, and together with what."""

import numpy as np

from reportgen.inputs.words import has_word
from reportgen.results import Results
from reportgen.results.behaviour import Crossing, Flag, Interaction, Positions, Response
from reportgen.results.common import Array, Effect, Tier, record
from reportgen.results.effects import Driver
from reportgen.results.failures import Direction
from reportgen.results.findings import Finding
from reportgen.results.judgement import Reversal, Shape
from reportgen.views.checks import having
from reportgen.views.features import tier_range

MOST_DRIVERS = 12
MOST_LISTED = 5
CURVES_A_FIGURE = 3
CALENDAR_WORDS = ("hour", "hr", "day", "week", "dow", "month", "year", "season", "time", "holiday", "sin", "cos")


@record
class Curve:
    positions: Positions
    mean: Array  # over the steps
    shape: Shape | None  # None in an audit from before shapes were judged
    lowest: int  # indices of the positions
    highest: int
    span: float  # of the mean
    rise: float  # from the first position to the last
    past: bool  # it is the past's mean that was set
    reversal: Reversal | None
    ends: tuple[int, int]  # the positions between which that was measured
    up_and_down: tuple[float, float]  # at its two steps
    at_steps: dict[int, Array]  # the curves at those two, from 1
    partner: str | None  # the driver that it acts together with most


@record
class DriverRow:
    driver: Driver
    effect: Effect
    percent_of_first: float
    tiers: list[str]
    curve: Curve | None
    rare: Flag | None
    own_past: bool  # it holds the target's history


@record
class Unmet:
    name: str
    expected: Tier
    tiers: list[str]
    share: float | None


@record
class CrossingView:
    measured: Crossing
    lines: tuple[int, int]  # the two that lie furthest apart
    widest: int  # the position along at which the second exceeds the first most
    narrowest: int
    gaps: tuple[float, float]  # there


@record
class BehaviourView:
    drivers: list[DriverRow]  # those that tell series apart last
    more_drivers: int
    untestable: list[str]
    curves: list[Curve]
    curve_rows: list[list[Curve]]  # one figure each
    reversing: list[Curve]
    no_curve: list[str]  # leading drivers that could not be set to a value
    rare: list[tuple[str, Flag]]
    decisive: list[tuple[str, Flag]]
    interactions: list[Interaction]
    together: bool  # whether the strongest matters
    paired: list[str]  # the drivers that were tried in pairs
    crossing: CrossingView | None
    unmet: list[Unmet]
    directions: list[tuple[Direction, Finding]]
    observed: list[str]  # drivers known ahead that may really have been observed
    leading_observed: list[str]


def behaviour_view(results: Results) -> BehaviourView:
    behaviour, flags, effects = results.behaviour, results.judgement.behaviour, results.effects
    curves = {
        response.positions.driver: _curve(results, response)
        for response in behaviour.responses
        if results.judgement.tier(response.positions.driver) != "low"
    }
    tested = [(driver, driver.effect) for driver in effects.drivers() if driver.effect]
    largest = max((driver.strength for driver, _ in tested), default=0) or 1
    rare = {name: behaviour.flags[name] for name in flags.rare_flags if effects.owner(name) == name}
    rare = dict(sorted(rare.items(), key=lambda item: -item[1].size))
    drawn, observed = list(curves.values()), _observed(results)
    return BehaviourView(
        drivers=[
            DriverRow(
                d,
                e,
                round(100 * d.strength / largest, 1),
                tier_range(results, d),
                curves.get(d.name),
                rare.get(d.name),
                d.name == results.data.rhythm.past,
            )
            for d, e in tested[:MOST_DRIVERS]
        ],
        more_drivers=len(tested[MOST_DRIVERS:]),
        untestable=[driver.name for driver in effects.drivers() if not driver.effect],
        curves=drawn,
        curve_rows=[list(row) for row in np.array_split(np.array(drawn), -(-len(drawn) // CURVES_A_FIGURE))]
        if drawn
        else [],
        reversing=[curve for curve in drawn if curve.reversal],
        no_curve=[name for name in results.conclusion.leading[:MOST_LISTED] if name not in curves],
        rare=list(rare.items())[:MOST_LISTED],
        decisive=[(name, flag) for name, flag in rare.items() if name in flags.decisive_flags],
        interactions=list(behaviour.interactions[: max(min(len(flags.together), MOST_LISTED), 1)]),
        together=bool(flags.together),
        paired=list(dict.fromkeys(name for found in behaviour.interactions for name in found.pair)),
        crossing=_crossing(behaviour.crossing) if behaviour.crossing and flags.crossing_shows else None,
        unmet=[
            Unmet(name, results.config.expect[name], tier_range(results, effects.named(name)), found.value)
            for found in having(results, "expectations-met", "warn")[:MOST_LISTED]
            if (name := found.subject)
        ],
        directions=[(found, results.finding("direction-met", found.feature)) for found in results.directions],
        observed=observed,
        leading_observed=[name for name in observed if name in results.conclusion.leading],
    )


def _curve(results: Results, response: Response) -> Curve:
    name, flags, mean, rise = (
        response.positions.driver,
        results.judgement.behaviour,
        response.forecast.mean(axis=1),
        response.rise,
    )
    reversal = next((found for found in flags.reversals if found.driver == name), None)
    up, down = rise.by_step[[reversal.up_step - 1, reversal.down_step - 1]] if rise and reversal else (0, 0)
    return Curve(
        positions=response.positions,
        mean=mean,
        shape=flags.shapes.get(name),
        lowest=int(mean.argmin()),
        highest=int(mean.argmax()),
        span=float(np.ptp(mean)),
        rise=float(mean[-1] - mean[0]),
        past=response.positions.feature in results.names("dynamic") and response.positions.kind == "number",
        reversal=reversal,
        ends=(rise.low, rise.high) if rise else (0, -1),
        up_and_down=(float(up), float(down)),
        at_steps={n: _about_the_mean(response, n) for n in (reversal.up_step, reversal.down_step)} if reversal else {},
        partner=next((pair[pair[0] == name] for pair in flags.together if name in pair), None),
    )


def _about_the_mean(response: Response, step: int) -> Array:
    """Steps can lie so far apart that their slopes would not show on one scale."""
    own = response.forecast[:, step - 1]
    return np.asarray(own - own.mean() + response.forecast.mean())


def _crossing(crossing: Crossing) -> CrossingView:
    differences = crossing.forecast - crossing.forecast[:, None]
    first, second = sorted(
        int(n) for n in np.unravel_index(np.ptp(differences, axis=2).argmax(), differences.shape[:2])
    )
    gaps = differences[first, second]
    return CrossingView(
        crossing, (first, second), int(gaps.argmax()), int(gaps.argmin()), (float(gaps.max()), float(gaps.min()))
    )


def _observed(results: Results) -> list[str]:
    """A calendar or a flag is planned. A measurement, such as the weather, can only be forecast."""
    kinds = {response.positions.driver: response.positions.kind for response in results.behaviour.responses}
    return [
        driver.name
        for driver in results.effects.drivers()
        if "future" in results.streams_of(driver)
        and results.judgement.tier(driver.name) in ("high", "moderate")
        and kinds.get(driver.name, "number") in ("number", "category")
        and driver.name not in results.behaviour.flags
        and not has_word(driver.name, CALENDAR_WORDS)
    ]
