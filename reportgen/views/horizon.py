"""Section 8."""

import numpy as np

from reportgen.results import Results
from reportgen.results.attention import Attention
from reportgen.results.common import Array, record
from reportgen.results.effects import LagBlock
from reportgen.results.judgement import Reversal, Swing
from reportgen.views.attention import RowProfiles, is_flat, row_profiles

MOST_DRIVERS = 10


@record
class ByRow:
    chosen_rows: RowProfiles
    evenness: Array  # (rows,)
    least: float
    most: float
    flat_from: float
    mean_hides_pattern: bool
    flat: bool


@record
class HorizonView:
    swing: Swing | None  # of the strongest driver that has one
    swinging: list[str]
    changing: list[str]  # in size or in sign
    drivers: dict[str, Array]  # each one's effect by step; empty if there is one step
    cut_short: bool
    driver_floor: float  # the top of each scale at the least
    lag_floor: float
    lags: list[LagBlock]  # those that could be tested
    weakest_lags: LagBlock | None  # None unless the past is used
    strongest_lags: LagBlock | None
    by_row: ByRow | None


def horizon_view(results: Results) -> HorizonView:
    effects, limits, swings = results.effects, results.config.thresholds, results.judgement.swings
    main, evenness = results.main_attention, results.horizon.row_entropy
    drivers = [(driver.name, driver.effect.by_step) for driver in effects.drivers() if driver.effect]
    lags = [block for block in effects.lags if block.effect]
    shares = {block: block.effect.share.value for block in lags if block.effect and block.effect.share}
    ranked = sorted(shares, key=lambda block: shares[block])
    compared = len(ranked) > 1 and results.conclusion.history != "ignored"
    changes: list[Swing | Reversal] = [*swings, *results.judgement.behaviour.reversals]
    return HorizonView(
        swing=swings[0] if swings else None,
        swinging=[swing.driver for swing in swings],
        changing=list(dict.fromkeys(found.driver for found in changes)),
        drivers=dict(drivers[:MOST_DRIVERS]) if results.data.horizon > 1 else {},
        cut_short=len(drivers) > MOST_DRIVERS,
        driver_floor=limits.high_tier * effects.spread,
        lag_floor=limits.matters * effects.spread,
        lags=lags,
        weakest_lags=ranked[0] if compared else None,
        strongest_lags=ranked[-1] if compared else None,
        by_row=_by_row(results, main, evenness) if main and evenness is not None and main.layer.rows > 1 else None,
    )


def _by_row(results: Results, main: Attention, evenness: Array) -> ByRow:
    return ByRow(
        chosen_rows=row_profiles(main, 4),
        evenness=evenness,
        least=float(np.nanmin(evenness)),
        most=float(np.nanmax(evenness)),
        flat_from=results.config.thresholds.flat_entropy,
        mean_hides_pattern=results.judgement.layers[main.layer.name].mean_hides_pattern,
        flat=is_flat(results, main.layer),
    )
