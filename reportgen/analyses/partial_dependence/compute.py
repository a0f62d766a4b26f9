from dataclasses import replace
from itertools import combinations

import numpy as np

from reportgen.analyses.audit import Audit
from reportgen.analyses.importance import Importance
from reportgen.analyses.importance.compute import screening
from reportgen.analyses.partial_dependence import RARE, Interaction, PartialDependence, TwoWay
from reportgen.analyses.partial_dependence.curves import CANCELLED, curve, two_way
from reportgen.analyses.partial_dependence.flags import measure_flags
from reportgen.analyses.partial_dependence.setters import Setter, make_setter
from reportgen.experiment.permutation import Part, permuted_forecasts
from reportgen.records import Array
from reportgen.stats.jackknife import Blocks
from reportgen.stats.sampling import stratified

LEADING = 6
NEARLY = 0.5  # of the effect that matters, since screening gives rough sizes
INTERACTION_TRIALS = 128
MOST_CROSSED = 300  # settings of two drivers together
STAGE = "Moving inputs"

Pair = tuple[str, str]


def compute(audit: Audit) -> PartialDependence:
    experiment, limits = audit.experiment, audit.config.thresholds
    experiment.progress(STAGE, 0)
    drivers = {driver.name: driver for driver in audit.need(Importance).drivers()}
    sizes = {name: screening(audit).size(*members) for name, members in audit.covariates.drivers.items()}
    moving = [name for name, size in sizes.items() if size > NEARLY * limits["matters"] or drivers[name].by_error]
    moving.sort(key=lambda name: (drivers[name].between, drivers[name].tier != "high", -sizes[name]))
    leading = moving[:LEADING]
    setters = {name: setter for name in leading if (setter := make_setter(audit, name)).grid.points > 1}
    if not audit.config.include_windows:  # a value that only differs between series is one series' own
        setters = {name: setter for name, setter in setters.items() if not drivers[name].between}
    # A curve that no page draws would carry its input's values unseen.
    curves = [
        curve(audit, setters[name], own) for name, own in drivers.items() if name in setters and own.tier != "low"
    ]
    experiment.progress(STAGE, 0.5)

    places = stratified(len(audit.sample), INTERACTION_TRIALS, experiment.rng("interactions"))
    strengths = _pair_strengths(audit, [name for name in leading if not drivers[name].between], places)
    interactions = [_interaction(audit, pair, own, places) for pair, own in strengths.items()]
    interactions.sort(key=lambda own: -own.share.value if own.share else 0)
    together = tuple(own.pair for own in interactions if own.share and own.share.value >= limits["matters"])
    crossed = _strongest_two_way(audit, interactions[0], setters) if interactions else None
    dependence = PartialDependence(
        curves=tuple(filter(None, curves)),
        flags=measure_flags(experiment),
        interactions=tuple(interactions),
        together=together,
        two_way=crossed,
        two_way_shows=bool(together and crossed and _shows(crossed, interactions[0])),
    )
    experiment.progress(STAGE, 1)
    return _with_rare_flags(audit, dependence)


def _pair_strengths(audit: Audit, drivers: list[str], places: Array) -> dict[Pair, Array]:
    """For each trial, how far permuting both differs from the sum of permuting each.

    Both come from the same donor, so that they stay a combination that occurs.
    """
    members, pairs = audit.covariates.drivers, list(combinations(drivers, 2))
    parts = [Part(members[name]) for name in drivers] + [Part(members[a] + members[b]) for a, b in pairs]
    unchanged = audit.backtest.forecast.point[audit.sample.rows[places]]
    permuted = permuted_forecasts(audit.experiment, parts, places) if pairs else {}
    changes = {part.members: forecasts - unchanged for part, forecasts in permuted.items()}
    strengths = {}
    for a, b in pairs:
        if members[a] in changes and members[b] in changes:
            surplus = changes[members[a] + members[b]] - changes[members[a]] - changes[members[b]]
            if np.isfinite(surplus).all():
                strengths[a, b] = np.abs(surplus).mean(axis=1)
    return strengths


def _interaction(audit: Audit, pair: Pair, strengths: Array, places: Array) -> Interaction:
    spreads, blocks = audit.sample.spreads, Blocks(audit.backtest.block_of[audit.sample.rows[places]])
    share = blocks.mean(spreads.shares(strengths, places), floor=0) if spreads.within else None
    return Interaction(pair, float(strengths.mean()), share)


def _strongest_two_way(audit: Audit, strongest: Interaction, setters: dict[str, Setter]) -> TwoWay | None:
    def fitness_as_an_axis(setter: Setter) -> tuple[bool, int]:
        return setter.grid.kind in ("number", "hour"), setter.settings

    matters = strongest.share and strongest.share.value >= audit.config.thresholds["matters"]
    if not matters or not set(strongest.pair) <= setters.keys():
        return None
    across, along = sorted((setters[name] for name in strongest.pair), key=fitness_as_an_axis)
    across = across.coarse()
    return two_way(audit, across, along) if across.settings * along.settings <= MOST_CROSSED else None


def _shows(crossed: TwoWay, interaction: Interaction) -> bool:
    """Two inputs can act together step by step, and still have parallel mean curves."""
    lines = crossed.forecast
    return bool(np.ptp(lines - lines[:, None], axis=2).max() >= CANCELLED * interaction.strength)


def _with_rare_flags(audit: Audit, dependence: PartialDependence) -> PartialDependence:
    seldom = {name: flag for name, flag in dependence.flags.items() if flag.share_on <= RARE}
    unusual = tuple(name for name, flag in seldom.items() if flag.share_of_windows < 0.5)
    # A past flag is switched off as a whole, which says little if nearly every past has it.
    rare = tuple(name for name in seldom if name in unusual or audit.covariates.stream(name) != "dynamic")
    high = audit.config.thresholds["high_tier"] * audit.sample.spreads.within
    decisive = tuple(name for name in rare if seldom[name].size >= high > 0)
    return replace(dependence, rare_flags=rare, unusual_flags=unusual, decisive_flags=decisive)
