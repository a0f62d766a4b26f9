"""Were the targets of the test also targets of training?

Series and times say so, where both sets have them. Otherwise the values must: a run of them that is too unusual to
occur twice by chance marks one moment, in whichever window it is found.
"""

from collections.abc import Iterator

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from reportgen.plan.fingerprints import bends, hash_last_axis, powers, rounded
from reportgen.plan.plan import Plan
from reportgen.plan.sampling import evenly
from reportgen.plan.timeline import is_dated
from reportgen.plan.track import Track, step_keys
from reportgen.results.common import Array
from reportgen.results.fairness import Overlap

RUN = 16  # values
SHORTEST_INPUT_RUN = 6
TESTED_RUNS = 50_000
FEWEST_RUNS = 30
NEAR_GAPS = 5  # between training windows: how soon after counts as just after, if the step is unknown
RARE_COPIES = 0.01
MARGIN = 10  # nats by which a run must be rarer than one in all of training
LEVEL_RESOLUTION = 1e-4  # of the standard deviation
SHAPE_RESOLUTION = 1e-3
BENDS_PER_VALUE = 3  # so a run of bends holds a third of the surprise that it seems to


def measure_overlap(plan: Plan) -> Overlap | None:
    """None without training windows, or if neither times nor values can tell."""
    test, train = plan.held_out, plan.training
    if train is None:
        return None
    by_values = max(_by_values(plan, test, train), key=_gravity, default=None) or _apart_by_inputs(plan, test, train)
    if test.windows.time is None or train.windows.time is None:
        return by_values
    tick = test.timeline.tick or train.timeline.tick
    by_time = _by_time(plan, test, train, tick, by_series=True)
    if is_dated(test.windows) and is_dated(train.windows):
        if not _by_time(plan, test, train, tick, by_series=False).shared:
            # Whatever values repeat, they are of other dates. With no known step, that holds for first steps only.
            return by_time if tick or by_values is None else max(by_time, by_values, key=_gravity)
        if test.windows.series is not None and train.windows.series is not None:
            return max(by_time, by_values or by_time, key=_gravity)
    # The same times may be those of other series, or a count that starts again in each file.
    return by_values or by_time


def _gravity(overlap: Overlap) -> tuple[float, float]:
    return round(overlap.share, 2), overlap.input_share


def _by_time(plan: Plan, test: Track, train: Track, tick: float | None, *, by_series: bool) -> Overlap:
    gap = train.timeline.gap or 1
    unit = tick or min(gap, 1)
    ours, theirs = step_keys([test, train], unit, by_series=by_series)
    ahead, back = (plan.horizon, test.windows.lookback) if tick else (1, round(NEAR_GAPS * gap / unit))
    targets = (ours[evenly(len(ours), TESTED_RUNS // ahead), None] + np.arange(ahead)).ravel()
    starts = np.sort(theirs)

    def covered(first: int, last: int) -> Array:
        """Whether some training window starts from `first` to `last` steps after each target."""
        return np.searchsorted(starts, targets + last, side="right") > np.searchsorted(starts, targets + first)

    return Overlap("time", len(targets), int(covered(1 - ahead, 0).sum()), int(covered(1, back).sum()))


def _by_values(plan: Plan, test: Track, train: Track) -> Iterator[Overlap]:
    rows = evenly(len(test.windows), TESTED_RUNS // plan.horizon)
    scored = test.target is not None and train.target is not None
    ours, theirs = _whole_windows(test, rows, scored), _whole_windows(train, slice(None), scored)
    copies, searches = _repeats(ours, theirs, ours.shape[1], 1, 1), []
    # That no window is a copy clears a split only if windows cannot share a target in any other way.
    if copies.shared > RARE_COPIES * copies.tested or (copies.tested and plan.horizon == 1 and not test.own_past):
        yield copies
    if scored:
        ours, theirs = test.trajectory(rows), train.trajectory(slice(None))
        if deviation := ours.std():
            levels = [rounded(values - ours.min(), LEVEL_RESOLUTION * deviation) for values in (ours, theirs)]
            searches.append((levels[0], levels[1], _run_length(ours.shape[1], plan.horizon), plan.horizon, 1))
        if ours.shape[1] > 3:  # windows that were each scaled on their own keep only their shapes
            ours, theirs = (rounded(bends(values), SHAPE_RESOLUTION) for values in (ours, theirs))
            searches.append((ours, theirs, _run_length(ours.shape[1], plan.horizon), plan.horizon, BENDS_PER_VALUE))
    for search in searches:
        if (found := _repeats(*search)).tested >= min(FEWEST_RUNS, len(rows)):
            yield found


def _apart_by_inputs(plan: Plan, test: Track, train: Track) -> Overlap | None:
    """Windows that share a target share most of their past. Series may share their weather, so this only clears."""
    length = min(test.windows.lookback - plan.horizon + 1, RUN)
    if length < SHORTEST_INPUT_RUN:
        return None
    ours = test.windows.inputs["dynamic"][evenly(len(test.windows), TESTED_RUNS // test.windows.lookback)]
    column = np.argmax([len(np.unique(ours[..., n])) for n in range(ours.shape[2])])
    ours, theirs = ours[..., column], train.windows.inputs["dynamic"][..., column]
    runs = ours.shape[1] - length + 1
    levels = _repeats(ours, theirs, length, runs, 1)
    ours, theirs = (rounded(bends(values), SHAPE_RESOLUTION) for values in (ours, theirs))
    shapes = _repeats(ours, theirs, length - 2, runs, 1)
    clear = all(found.tested >= FEWEST_RUNS and not found.shared for found in (levels, shapes))
    return levels if clear else None


def _whole_windows(track: Track, rows: Array | slice, with_target: bool) -> Array:
    """Some of each stream's values, which a copy of the window would share."""
    parts = [values[rows] for values in track.windows.inputs.values()]
    if with_target and track.target is not None:
        parts.append(track.target[rows])
    return np.hstack([part.reshape(len(part), part[0].size)[:, -RUN:] for part in parts])


def _run_length(known_steps: int, horizon: int) -> int:
    """Short enough that the next window holds the run too."""
    return int(np.clip(max(known_steps - horizon + 1, known_steps // 2), 1, RUN))


def _repeats(ours: Array, theirs: Array, length: int, targets: int, redundancy: int) -> Overlap:
    """Both are (windows, steps) of float32, and their last `targets` steps are targets. A run stands for its last."""
    our_runs, their_runs = (
        sliding_window_view(hash_last_axis(values[..., None]), length, axis=1) @ powers(length)
        for values in (ours, theirs)
    )
    our_runs = our_runs[:, -targets:]
    surprise = _surprise(sliding_window_view(ours, length, axis=1)[:, -targets:], theirs) / redundancy
    as_targets, as_inputs = (_occurrences(our_runs, runs) for runs in np.hsplit(their_runs, [-targets])[::-1])
    # A window holds a moment once at most. A run that is seen far more often repeats by nature, as a timetable does.
    telling = (surprise >= np.log(their_runs.size) + MARGIN) & (as_targets + as_inputs <= 3 * their_runs.shape[1])
    return Overlap(
        "values", int(telling.sum()), *(int((found[telling] > 0).sum()) for found in (as_targets, as_inputs))
    )


def _occurrences(wanted: Array, among: Array) -> Array:
    known = np.sort(among, axis=None)
    return np.searchsorted(known, wanted, side="right") - np.searchsorted(known, wanted)


def _surprise(runs: Array, training: Array) -> Array:
    """Of each run along the last axis, in nats. A value counts once however often it recurs, since values stick."""
    sample = training[evenly(len(training), max(200_000 // training.shape[1], 1))]
    values = np.sort(runs, axis=-1)
    rarity = -np.log(_occurrences(values, sample).clip(1) / sample.size)
    return rarity[..., 0] + (rarity[..., 1:] * (np.diff(values, axis=-1) != 0)).sum(axis=-1)
