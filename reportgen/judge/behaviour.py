"""The shape of each response, the pairs that act together, and the periods in which attention was unusual."""

import numpy as np

from reportgen.results import Evidence, thresholds
from reportgen.results.behaviour import Behaviour, Response
from reportgen.results.common import Array
from reportgen.results.judgement import BehaviourFlags, LayerFlags, Rating, Reversal, Shape

SHAPES: dict[tuple[bool, ...], Shape] = {
    (True,): "rises",
    (False,): "falls",
    (False, True): "valley",
    (True, False): "peak",
}


def flag_behaviour(evidence: Evidence, ratings: dict[str, Rating]) -> BehaviourFlags:
    behaviour, matters = evidence.behaviour, evidence.config.thresholds.matters
    shapes, reversals = {}, []
    for response in behaviour.responses:
        driver = evidence.effects.named(response.positions.driver)
        least = matters * (evidence.effects.spread_between or 0 if driver.between else evidence.effects.spread)
        shapes[driver.name] = _shape(response, least, driver.effect.shift.value if driver.effect else 0)
        if ratings[driver.name].tier != "low" and (reversal := _reversal(response, least)):
            reversals.append(reversal)
    together = [i.pair for i in behaviour.interactions if i.share and i.share.value >= matters]
    seldom = {name: flag for name, flag in behaviour.flags.items() if flag.share_on <= thresholds.RARE}
    unusual = [name for name, flag in seldom.items() if flag.share_of_windows < 0.5]
    # A past flag is switched off as a whole, which says little if nearly every past has it.
    rare = [name for name in seldom if name in unusual or name not in evidence.names("dynamic")]
    high = evidence.config.thresholds.high_tier * evidence.effects.spread
    return BehaviourFlags(
        shapes=shapes,
        reversals=tuple(reversals),
        together=tuple(together),
        crossing_shows=bool(together) and _crossing_shows(behaviour),
        rare_flags=tuple(rare),
        unusual_flags=tuple(unusual),
        decisive_flags=tuple(name for name in rare if seldom[name].size >= high > 0),
    )


def _crossing_shows(behaviour: Behaviour) -> bool:
    """Two inputs can act together step by step, and still have parallel mean curves."""
    if behaviour.crossing is None:
        return False
    lines = behaviour.crossing.forecast
    return bool(
        np.ptp(lines - lines[:, None], axis=2).max() >= thresholds.CANCELLED * behaviour.interactions[0].strength
    )


def _shape(response: Response, least: float, move: float) -> Shape:
    curve = response.forecast.mean(axis=1)
    if np.ptp(curve) <= max(least, thresholds.CANCELLED * move):
        return "flat"
    if not response.positions.ordered:
        return "places"
    # A long tail must not hide which way it goes where the data lies.
    low, high = response.positions.usual_ends()
    return SHAPES.get(_legs(curve, max(least, thresholds.TURN * np.ptp(curve[low : high + 1]))), "wavy")


def _legs(curve: Array, least: float) -> tuple[bool, ...]:
    """Whether each stretch rises. A turn counts once the curve has gone back by `least`."""
    legs: list[bool] = []
    low = high = curve[0]
    for value in curve:
        low, high = min(low, value), max(high, value)
        rising, falling = value - low > least, high - value > least
        if (rising and legs[-1:] != [True]) or (falling and legs[-1:] != [False]):
            legs.append(bool(rising and legs[-1:] != [True]))
            low = high = value
    return tuple(legs)


def _reversal(response: Response, least: float) -> Reversal | None:
    if (rise := response.rise) is None:
        return None
    sure = np.abs(rise.by_step) - thresholds.STEP_NOISE * rise.error
    clear = rise.by_step * (sure > max(least, thresholds.TURN * np.abs(rise.by_step).max()))
    if not clear.min() < 0 < clear.max():
        return None
    return Reversal(response.positions.driver, int(clear.argmax()) + 1, int(clear.argmin()) + 1)


def unusual_periods(evidence: Evidence, layers: dict[str, LayerFlags]) -> dict[str, tuple[tuple[int, int], ...]]:
    """For each layer with faithful heads, the first and last stretch of each run in which they departed far."""
    found = {}
    for name, distances in evidence.departures.layers.items() if evidence.departures else ():
        if heads := list(layers[name].faithful_heads):
            curve = distances[heads].mean(axis=0)
            usual = np.median(curve)
            deviation = np.median(np.abs(curve - usual)) / 0.6745  # as of a normal distribution
            far = curve - usual > max(thresholds.UNUSUAL * deviation, thresholds.FURTHER * usual, thresholds.VISIBLE)
            edges = np.flatnonzero(np.diff(far, prepend=False, append=False)).tolist()
            found[name] = tuple((first, stop - 1) for first, stop in zip(edges[::2], edges[1::2], strict=True))
    return found
