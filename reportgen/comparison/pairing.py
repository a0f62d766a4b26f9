"""Two audits of the same actual values, compared segment by segment."""

import numpy as np

from reportgen.analyses.accuracy import Accuracy, Segments
from reportgen.analyses.outputs import Outputs
from reportgen.comparison import Pairing
from reportgen.records import Array
from reportgen.results import Results
from reportgen.stats.estimate import Estimate
from reportgen.stats.jackknife import MAX_BLOCKS, interval

SAME_ACTUALS = 1e-3  # of their spread between segments, which allows for another scaling's rounding
MOST_SKEW = 3  # times the median segment's value, past which a mean is owed to a few wild values


def pair(before: Results, after: Results) -> Pairing | None:
    """None unless both audits hold the same actual values."""
    old, new = (accuracy.segments if (accuracy := results.get(Accuracy)) else None for results in (before, after))
    if old is None or new is None or not np.array_equal(old.windows, new.windows):
        return None
    spread = usual_loss(np.abs(old.actual - np.median(old.actual)))
    if not np.allclose(new.actual, old.actual, rtol=1e-6, atol=SAME_ACTUALS * spread):
        return None
    # Each audit chose how many blocks of its errors count as independent. The more cautious one holds.
    count, later_losses = min(old.blocks, new.blocks, MAX_BLOCKS), _other_losses(after, new)
    mae, by_block = paired_mean(new.mae - old.mae, old.windows, count)
    others = {
        name: paired_mean((later_losses[name] - losses) / (usual_loss(losses) or 1), old.windows, count)[0]
        for name, losses in _other_losses(before, old).items()
        if name in later_losses
    }
    bias = paired_mean(new.bias - old.bias, old.windows, count)[0]
    return Pairing(mae, bias, len(by_block), int(np.sum(by_block < 0)), int(np.sum(by_block > 0)), others)


def usual_loss(losses: Array) -> float:
    """The segments' mean. One wild value in the data must not make every real change look small beside it."""
    return float(min(losses.mean(), MOST_SKEW * np.median(losses) or np.inf))


def _other_losses(results: Results, segments: Segments) -> dict[str, Array]:
    outputs, losses = results.get(Outputs), {} if segments.pinball is None else {"range": segments.pinball}
    return losses | (outputs.segment_errors if outputs else {})


def paired_mean(changes: Array, windows: Array, count: int) -> tuple[Estimate, Array]:
    """The mean change over `count` blocks, and each block's."""
    blocks = np.arange(len(windows)) * count // len(windows)
    totals, sizes = np.bincount(blocks, windows * changes), np.bincount(blocks, windows)
    return interval(totals, sizes), totals / sizes
