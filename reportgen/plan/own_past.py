"""Which input holds the target's past, as the values show it."""

import numpy as np
from scipy import stats

from reportgen.inputs.windows import Windows
from reportgen.plan.chains import shortest_overlap
from reportgen.plan.fingerprints import bends
from reportgen.plan.sampling import evenly
from reportgen.plan.timeline import Timeline, usual_tick
from reportgen.results.common import Array, record
from reportgen.results.config import Units

SAMPLED = 512
MOST_RANKED = 5000  # past values of a window
FEWEST = 10  # windows, from which anything is read
EXACT = 1e-3  # of the target's standard deviation


@record
class Curve:
    """A rising function, through points seen."""

    x: Array
    y: Array

    def real(self, values: Array) -> Array:
        return np.interp(values, self.x, self.y)


@record
class OwnPast:
    """The past input that continues into the target."""

    column: int
    to_target: Units | Curve  # from its values to the model's target values
    tick: float | None = None  # the time between steps, if the match shows it
    lead: int | None = 0  # steps left out before the first target; None if some are, but it is unknown how many


def find_own_past(windows: Windows, timeline: Timeline, output: int, declared: int | None) -> OwnPast | None:
    """A declared column needs no evidence, but the values may still show that it is scaled unlike the target."""
    if windows.target is None or len(windows) < FEWEST:
        return None
    target, past = windows.target[:, 0, output], windows.inputs["dynamic"]
    columns = np.arange(past.shape[2]) if declared is None else np.array([declared])
    stride = _stride(timeline)
    # If the past stops well short of the target, it takes several windows for a target to reach it.
    for hop in dict.fromkeys((1, max(int(windows.lookback // (stride or np.inf)), 1))):
        earlier, later, steps = _pairs(timeline, hop)
        if found := _seen_again(target[earlier].astype("f8"), past[later][:, ::-1, columns].astype("f8")):
            back, column, to_target = found
            if steps:
                return OwnPast(int(columns[column]), to_target, lead=max(steps - back, 0))
            # Windows that were as few steps apart as that would have been seen to overlap.
            dense = np.mean(target != np.median(target)) > 0.5  # those of runs of zeros would not
            if dense and back <= windows.lookback - shortest_overlap(windows.lookback) and not timeline.chains:
                return OwnPast(int(columns[column]), to_target, lead=None)
            # A value that is held for many steps comes back at each of them, so it gives no distance.
            held = (
                back < windows.lookback
                and np.mean(past[later, -back, columns[column]] == past[later, -back - 1, columns[column]]) >= 0.9
            )
            return OwnPast(int(columns[column]), to_target, None if held else _tick(timeline, stride=back))
    overlapping = timeline.chains and not timeline.chains.by_shape  # then a match would have been seen
    if overlapping or declared is not None:
        return None
    return _shaped_again(past, target, timeline) or _continued(windows, target)


def _stride(timeline: Timeline) -> float | None:
    if timeline.gap and timeline.tick:
        return timeline.gap / timeline.tick
    return timeline.chains.stride if timeline.chains else None


def _pairs(timeline: Timeline, hop: int) -> tuple[Array, Array, int | None]:
    """A sample of windows, the ones `hop` later in their series, and the steps between them all, if known."""
    earlier, later = timeline.neighbours(hop)
    steps = None
    if timeline.time is not None and timeline.tick:
        steps = np.round((timeline.time[later] - timeline.time[earlier]) / timeline.tick)
    elif chains := timeline.chains:
        steps = np.where(
            chains.chain[later] == chains.chain[earlier], chains.position[later] - chains.position[earlier], -1
        )
    gaps = steps if steps is not None or timeline.time is None else timeline.time[later] - timeline.time[earlier]
    usual = None
    if gaps is not None and len(gaps):
        usual = np.quantile(gaps, 0.5, method="lower")
        earlier, later = (rows[np.isclose(gaps, usual, rtol=0.11 * (steps is None))] for rows in (earlier, later))
    chosen = evenly(len(earlier), SAMPLED)
    return earlier[chosen], later[chosen], int(usual) if steps is not None and usual is not None and usual > 0 else None


def _seen_again(wanted: Array, past: Array) -> tuple[int, int, Units | Curve] | None:
    """Where first targets come back in later windows' pasts, given newest first: steps back, column and scale."""
    if len(wanted) < FEWEST or not np.ptp(wanted):
        return None
    back, column = _likest(wanted, past)
    values = past[:, back, column]
    if np.ptp(values) and (slope := np.cov(values, wanted)[0, 1] / values.var(ddof=1)) > 0:
        for units in (Units(), Units(offset=float(wanted.mean() - slope * values.mean()), scale=float(slope))):
            matching = np.abs(units.real(values) - wanted) <= EXACT * wanted.std()
            # Where two series meet in a file, a pair need not match. Runs of zeros match anywhere, and prove nothing.
            if min(matching.mean(), matching[wanted != np.median(wanted)].mean()) >= 0.9:
                return back + 1, column, units
    # A logarithm keeps only the order. So does a clock, if the target never falls.
    if past[0].size > MOST_RANKED or (np.diff(wanted) < 0).sum() < FEWEST or len(np.unique(wanted)) < FEWEST:
        return None
    back, column = _likest(stats.rankdata(wanted), stats.rankdata(past, axis=0))
    order = np.argsort(past[:, back, column])
    x, y = past[order, back, column], wanted[order]
    return (back + 1, column, Curve(x, y)) if (np.sign(np.diff(x)) == np.sign(np.diff(y))).mean() >= 0.99 else None


def _shaped_again(past: Array, first_target: Array, timeline: Timeline) -> OwnPast | None:
    """In windows that were each scaled on their own, the bend from the past into the target comes back."""
    earlier, later, steps = _pairs(timeline, 1)
    if not (timeline.chains and steps and steps + 2 <= past.shape[1] and len(earlier) >= FEWEST):
        return None
    targets = np.broadcast_to(first_target[earlier, None, None], (len(earlier), 1, past.shape[2]))
    wanted = bends(np.concatenate([past[earlier, -2:], targets], axis=1))[:, 0]
    seen = bends(past[later])[:, -steps]
    matching = ((np.abs(wanted - seen) <= 10 * EXACT) & (seen != 0)).mean(axis=0)
    return OwnPast(int(matching.argmax()), Units()) if matching.max() >= 0.8 else None


def _likest(wanted: Array, past: Array) -> tuple[int, int]:
    """The step and column with the highest correlation; of equals, the first."""
    ours, theirs = wanted - wanted.mean(), past - past.mean(axis=0)
    fits = np.tensordot(ours, theirs, 1) / (np.linalg.norm(theirs, axis=0) * np.linalg.norm(ours)).clip(1e-300)
    return divmod(int(np.round(fits, 9).argmax()), past.shape[2])


def _tick(timeline: Timeline, stride: int) -> float | None:
    earlier, later = timeline.neighbours()
    return None if timeline.time is None else usual_tick((timeline.time[later] - timeline.time[earlier]) / stride)


def _continued(windows: Windows, first_target: Array) -> OwnPast | None:
    """The step from an input's last value to the first target is just like that input's other steps."""
    rows = evenly(len(windows), SAMPLED)
    past, wanted = windows.inputs["dynamic"][rows].astype("f8"), first_target[rows, None]
    if past.shape[1] < 2:
        return None
    distances = np.abs(wanted[:, None] - past).mean(axis=0)
    join, usual = distances[-1], np.abs(np.diff(past, axis=1)).mean(axis=0)
    shuffled = np.abs(np.random.default_rng(0).permutation(wanted) - past[:, -1]).mean(axis=0)
    like_a_step = (0.6 * usual.min(axis=0) < join) & (join < 1.3 * usual.max(axis=0))
    fitting = like_a_step & (join < 0.6 * np.maximum(shuffled, distances.max(axis=0)))
    return OwnPast(int(np.where(fitting, join, np.inf).argmin()), Units()) if fitting.any() else None
