"""Where a range that is right on average is too narrow."""

from itertools import chain

import numpy as np
from scipy import special

from reportgen.analyses.audit import Audit
from reportgen.analyses.calibration import SliceCoverage
from reportgen.analyses.failures.slicings import every_slicing, last_parts
from reportgen.records import Array
from reportgen.stats.jackknife import MAX_SLICE_BLOCKS, MIN_BLOCKS, effective_blocks, ratio, renumbered, searched_tail

FEWEST_TARGETS = 12


def worst_slice(audit: Audit, inside: Array, nominal: float) -> SliceCoverage | None:
    """`inside` is (windows, horizon)."""
    backtest, found = audit.backtest, []
    blocks = renumbered(backtest.error_block_of, MAX_SLICE_BLOCKS)
    for slicing in chain(every_slicing(audit), last_parts(backtest)):
        values = inside[:, : 1 if slicing.first_step_only else None]
        shape = len(slicing.values), int(blocks.max()) + 1
        cells = np.broadcast_to(slicing.codes * shape[1] + blocks[:, None], values.shape)[~np.isnan(values)]
        hits, counts = (
            np.bincount(cells, own, shape[0] * shape[1]).reshape(shape) for own in (values[~np.isnan(values)], None)
        )
        with np.errstate(divide="ignore", invalid="ignore"):
            (coverage, influence), filled = ratio(hits, counts), effective_blocks(counts)
            p_values = searched_tail(nominal - coverage, np.nan_to_num(influence), filled)
        # Blocks that happen to agree would make any gap look certain, so the targets' own number must show it too.
        targets = counts.sum(axis=1) / min(backtest.timeline.sharing, values.shape[1])
        p_values = np.maximum(p_values, special.ndtr((coverage - nominal) * np.sqrt(targets / nominal / (1 - nominal))))
        for n in np.flatnonzero((filled >= MIN_BLOCKS) & (targets >= FEWEST_TARGETS)).tolist():
            if (value := slicing.values[n]) is not None:
                found.append((slicing.kind, slicing.by, value, float(coverage[n]), float(p_values[n])))
    slices = [SliceCoverage(*own[:-1], min(own[-1] * len(found), 1)) for own in found]
    level = audit.config.thresholds["significance"]
    return min(slices, key=lambda own: (own.p_value > level, own.coverage), default=None)
