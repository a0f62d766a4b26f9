"""Which input holds the target's own history, as the values show it.

Where windows overlap, the first target of one comes back in the past of a later one. That shows the input, its scale
and how far back the value lies. Where they do not, the input that leads smoothly into the target is taken.
"""

import numpy as np
from scipy import stats

from reportgen.backtest.chains import shortest_overlap
from reportgen.backtest.fingerprints import bends
from reportgen.backtest.timeline import Timeline, usual_length
from reportgen.config import Units
from reportgen.data.windows import Windows
from reportgen.records import Array, record
from reportgen.stats.sampling import evenly

SAMPLED = 512  # windows
MOST_RANKED = 5000  # past values of a window
FEWEST = 10  # windows, from which anything is read
EXACT = 1e-3  # of the target's standard deviation
NEARLY_ALL = 0.9


@record
class MonotoneMap:
    """A rising function, through the points that were seen."""

    x: Array
    y: Array

    def real(self, values: Array) -> Array:
        return np.interp(values, self.x, self.y)


@record
class TargetLags:
    """The past input that continues into the target."""

    column: int
    to_target: Units | MonotoneMap  # from its values to the model's target values
    step_length: float | None = None  # if the match shows it
    gap: int | None = 0  # steps left out before the first target; None if some are, but it is unknown how many


@record
class _Pairs:
    """Windows, each with a later one of its series."""

    earlier: Array
    later: Array
    steps_apart: int | None


def find_target_lags(windows: Windows, timeline: Timeline, output: int, declared: int | None) -> TargetLags | None:
    """A declared column needs no evidence, but the values may still show that it is scaled unlike the target."""
    if windows.target is None or len(windows) < FEWEST:
        return None
    first_target, past = windows.target[:, 0, output], windows.inputs["dynamic"]
    columns = np.arange(past.shape[2]) if declared is None else np.array([declared])
    for hop in _hops(timeline, windows.lookback):
        pairs = _pairs(timeline, hop)
        newest_first = past[pairs.later][:, ::-1, columns].astype("f8")
        known = ~np.isnan(windows.stream_as_given("dynamic", pairs.later)[:, ::-1, columns])
        if match := _find_values(first_target[pairs.earlier].astype("f8"), newest_first, known):
            lag, index, to_target = match
            column = int(columns[index])
            if pairs.steps_apart:
                return TargetLags(column, to_target, gap=max(pairs.steps_apart - lag, 0))
            if _should_have_overlapped(timeline, first_target, lag, windows.lookback):
                return TargetLags(column, to_target, gap=None)
            return TargetLags(column, to_target, _step_length(timeline, newest_first[:, :, index], lag))
    overlapping = timeline.chains and not timeline.chains.by_shape  # then a match would have been seen
    if overlapping or declared is not None:
        return None
    return _find_shape(past, first_target, timeline) or _find_continuation(past, first_target)


def _hops(timeline: Timeline, lookback: int) -> list[int]:
    """If the past stops well short of the target, it takes several windows for a target to reach it."""
    stride = timeline.chains.stride if timeline.chains else np.inf
    if timeline.spacing and timeline.step_length:
        stride = timeline.spacing / timeline.step_length
    far = int(lookback // stride)
    return [1, far] if far > 1 else [1]


def _pairs(timeline: Timeline, hop: int) -> _Pairs:
    """A sample of the pairs that are `hop` windows, and the usual time, apart."""
    earlier, later = timeline.neighbours(hop)
    time, chains = timeline.time, timeline.chains
    distances, in_steps = None, True
    if time is not None and timeline.step_length:
        distances = np.round((time[later] - time[earlier]) / timeline.step_length)
    elif chains:
        same_chain = chains.chain[later] == chains.chain[earlier]
        distances = np.where(same_chain, chains.position[later] - chains.position[earlier], -1)
    elif time is not None:
        distances, in_steps = time[later] - time[earlier], False
    usual = 0
    if distances is not None and len(distances):
        usual = np.quantile(distances, 0.5, method="lower")
        kept = np.isclose(distances, usual, rtol=0 if in_steps else 0.11)  # months differ by that much
        earlier, later = earlier[kept], later[kept]
    chosen = evenly(len(earlier), SAMPLED)
    return _Pairs(earlier[chosen], later[chosen], int(usual) if in_steps and usual > 0 else None)


def _find_values(wanted: Array, past: Array, known: Array) -> tuple[int, int, Units | MonotoneMap] | None:
    """Where first targets come back in later windows' pasts, given newest first: the lag, column and scale."""
    if len(wanted) < FEWEST or not np.ptp(wanted):
        return None
    back, column = _most_correlated(wanted, past)
    if (seen := known[:, back, column]).sum() >= FEWEST and not seen.all():  # a stand-in matches nothing
        wanted, past = wanted[seen], past[seen]
    values = past[:, back, column]
    slope = np.cov(values, wanted)[0, 1] / values.var(ddof=1) if np.ptp(values) else 0
    if slope > 0:
        for units in (Units(), Units(offset=float(wanted.mean() - slope * values.mean()), scale=float(slope))):
            matching = np.abs(units.real(values) - wanted) <= EXACT * wanted.std()
            # Where two series meet in a file, a pair need not match. Runs of zeros match anywhere, and prove nothing.
            if min(matching.mean(), matching[wanted != np.median(wanted)].mean()) >= NEARLY_ALL:
                return back + 1, column, units
    # A logarithm keeps only the order. So does a clock, if the target never falls.
    if past[0].size > MOST_RANKED or (np.diff(wanted) < 0).sum() < FEWEST or len(np.unique(wanted)) < FEWEST:
        return None
    back, column = _most_correlated(stats.rankdata(wanted), stats.rankdata(past, axis=0))
    order = np.argsort(past[:, back, column])
    x, y = past[order, back, column], wanted[order]
    same_order = np.mean(np.sign(np.diff(x)) == np.sign(np.diff(y))) >= 0.99
    return (back + 1, column, MonotoneMap(x, y)) if same_order else None


def _most_correlated(wanted: Array, past: Array) -> tuple[int, int]:
    """The step and column with the highest correlation; of equals, the first."""
    ours, theirs = wanted - wanted.mean(), past - past.mean(axis=0)
    fits = np.tensordot(ours, theirs, 1) / (np.linalg.norm(theirs, axis=0) * np.linalg.norm(ours)).clip(1e-300)
    return divmod(int(np.round(fits, 9).argmax()), past.shape[2])


def _should_have_overlapped(timeline: Timeline, first_target: Array, lag: int, lookback: int) -> bool:
    """Windows only `lag` steps apart would have been seen to overlap, unless they hold runs of zeros."""
    dense = np.mean(first_target != np.median(first_target)) > 0.5
    return bool(dense and lag <= lookback - shortest_overlap(lookback) and not timeline.chains)


def _step_length(timeline: Timeline, newest_first: Array, lag: int) -> float | None:
    """Neighbouring windows are `lag` steps apart. A value that is held for many steps gives no such distance."""
    held = lag < newest_first.shape[1] and np.mean(newest_first[:, lag - 1] == newest_first[:, lag]) >= NEARLY_ALL
    if held or (time := timeline.time) is None:
        return None
    earlier, later = timeline.neighbours()
    return usual_length((time[later] - time[earlier]) / lag)


def _find_shape(past: Array, first_target: Array, timeline: Timeline) -> TargetLags | None:
    """In windows that were each scaled on their own, the bend from the past into the target comes back."""
    pairs = _pairs(timeline, 1)
    steps = pairs.steps_apart
    if not timeline.chains or not steps or steps + 2 > past.shape[1] or len(pairs.earlier) < FEWEST:
        return None
    targets = np.broadcast_to(first_target[pairs.earlier, None, None], (len(pairs.earlier), 1, past.shape[2]))
    wanted = bends(np.concatenate([past[pairs.earlier, -2:], targets], axis=1))[:, 0]
    seen = bends(past[pairs.later])[:, -steps]
    matching = ((np.abs(wanted - seen) <= 10 * EXACT) & (seen != 0)).mean(axis=0)
    return TargetLags(int(matching.argmax()), Units()) if matching.max() >= 0.8 else None


def _find_continuation(past: Array, first_target: Array) -> TargetLags | None:
    """The step from an input's last value to the first target is just like that input's other steps."""
    if past.shape[1] < 2:
        return None
    rows = evenly(len(past), SAMPLED)
    past, wanted = past[rows].astype("f8"), first_target[rows, None]
    distances = np.abs(wanted[:, None] - past).mean(axis=0)
    join, usual = distances[-1], np.abs(np.diff(past, axis=1)).mean(axis=0)
    shuffled = np.abs(np.random.default_rng(0).permutation(wanted) - past[:, -1]).mean(axis=0)
    like_a_step = (0.6 * usual.min(axis=0) < join) & (join < 1.3 * usual.max(axis=0))
    fitting = like_a_step & (join < 0.6 * np.maximum(shuffled, distances.max(axis=0)))
    return TargetLags(int(np.where(fitting, join, np.inf).argmin()), Units()) if fitting.any() else None
