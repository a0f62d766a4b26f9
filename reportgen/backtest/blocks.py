"""Choosing blocks of consecutive windows, so that only neighbouring blocks can share a target."""

import numpy as np

from reportgen.backtest.timeline import Timeline
from reportgen.records import Array
from reportgen.stats.jackknife import MIN_BLOCKS, effective_blocks


def choose_blocks(timeline: Timeline) -> Array:
    """Each window's block. Series share their blocks, unless the period is too short to hold enough of them."""
    blocks = timeline.blocks_by_period(timeline.sharing)
    return (
        blocks if effective_blocks(np.bincount(blocks)) >= MIN_BLOCKS else timeline.blocks_by_series(timeline.sharing)
    )
