"""Were the targets of the test also targets of training?

Series and times say so, where both sets have them. Otherwise the values must: a run of them that is too unusual to
occur twice by chance marks one moment, in whichever window it is found.
"""

from collections.abc import Iterator

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from reportgen.analyses.leakage import Overlap
from reportgen.backtest.backtest import Backtest
from reportgen.backtest.covariates import Covariates
from reportgen.backtest.fingerprints import bends, hash_last_axis, powers, rounded
from reportgen.backtest.timeline import step_keys
from reportgen.records import Array, Rows
from reportgen.stats.sampling import evenly

RUN = 16  # values
SHORTEST_INPUT_RUN = 6
TESTED_RUNS = 50_000
FEWEST_RUNS = 30
NEAR_WINDOWS = 5  # of training: how soon after counts as just after, if the step is unknown
RARE_COPIES = 0.01
MARGIN = 10  # nats by which a run must be rarer than one in all of training
LEVEL_RESOLUTION = 1e-4  # of the standard deviation
SHAPE_RESOLUTION = 1e-3
BENDS_PER_VALUE = 3  # so a run of bends holds a third of the surprise that it seems to


def measure_overlap(test: Backtest) -> Overlap | None:
    train = test.training
    if train is None or test.covariates is None or train.covariates is None:
        return None
    by_values = _worst(*_by_targets(test.covariates, train.covariates))
    by_values = by_values or _cleared_by_inputs(test.covariates, train.covariates)
    if test.timeline.starts is None or train.timeline.starts is None:
        return by_values
    step_length = test.timeline.step_length or train.timeline.step_length
    by_time = _by_time(test, train, step_length, by_series=True)
    if test.timeline.dated and train.timeline.dated:
        if not _by_time(test, train, step_length, by_series=False).shared:
            # Whatever values repeat, they are of other dates. With no known step, that holds for first steps only.
            return by_time if step_length else _worst(by_time, by_values)
        if test.timeline.names is not None and train.timeline.names is not None:
            return _worst(by_time, by_values)
    # The same times may be those of other series, or a count that starts again in each file.
    return by_values or by_time


def _worst(*overlaps: Overlap | None) -> Overlap | None:
    return max(filter(None, overlaps), key=lambda own: (round(own.share, 2), own.input_share), default=None)


def _by_time(test: Backtest, train: Backtest, step_length: float | None, *, by_series: bool) -> Overlap:
    if step_length:
        unit, ahead, back = step_length, test.horizon, test.lookback
    else:  # only the first step's time is known
        spacing = train.timeline.spacing or 1
        unit = min(spacing, 1)
        ahead, back = 1, round(NEAR_WINDOWS * spacing / unit)
    ours, theirs = step_keys([test.timeline, train.timeline], unit, by_series=by_series)
    targets = (ours[evenly(len(ours), TESTED_RUNS // ahead), None] + np.arange(ahead)).ravel()
    starts = np.sort(theirs)

    def count(first: int, last: int) -> int:
        """The targets for which some training window starts from `first` to `last` steps later."""
        return int(np.sum(np.searchsorted(starts, targets + last, "right") > np.searchsorted(starts, targets + first)))

    return Overlap("time", len(targets), shared=count(1 - ahead, 0), in_inputs=count(1, back))


def _by_targets(test: Covariates, train: Covariates) -> Iterator[Overlap]:
    """What each search for repeated values finds: of whole windows, of the target's levels, and of its shapes."""
    horizon, rows = test.horizon, evenly(len(test.windows), TESTED_RUNS // test.horizon)
    scored = test.target is not None and train.target is not None
    ours, theirs = _whole_windows(test, rows, scored), _whole_windows(train, slice(None), scored)
    copies = _repeats(ours, theirs, length=ours.shape[1], targets=1)
    # That no window is a copy clears a split only if windows cannot share a target in any other way.
    only_copies_share = horizon == 1 and not test.lags
    if copies.shared > RARE_COPIES * copies.tested or (copies.tested and only_copies_share):
        yield copies
    if not scored:
        return
    ours, theirs = test.trajectory(rows), train.trajectory(slice(None))
    searches = []
    if deviation := ours.std():
        our_levels, their_levels = (rounded(v - ours.min(), LEVEL_RESOLUTION * deviation) for v in (ours, theirs))
        searches.append(_repeats(our_levels, their_levels, _run_length(our_levels, horizon), horizon))
    if ours.shape[1] > 3:  # windows that were each scaled on their own keep only their shapes
        our_shapes, their_shapes = _shapes(ours), _shapes(theirs)
        searches.append(_repeats(our_shapes, their_shapes, _run_length(our_shapes, horizon), horizon, BENDS_PER_VALUE))
    yield from (found for found in searches if found.tested >= min(FEWEST_RUNS, len(rows)))


def _cleared_by_inputs(test: Covariates, train: Covariates) -> Overlap | None:
    """Windows that share a target share most of their past. Series may share their weather, so this only clears."""
    lookback = test.windows.lookback
    length = min(lookback - test.horizon + 1, RUN)
    if length < SHORTEST_INPUT_RUN:
        return None
    past = test.windows.inputs["dynamic"][evenly(len(test.windows), TESTED_RUNS // lookback)]
    most_varied = np.argmax([len(np.unique(past[..., n])) for n in range(past.shape[2])])
    ours, theirs = past[..., most_varied], train.windows.inputs["dynamic"][..., most_varied]
    runs = lookback - length + 1
    levels, shapes = _repeats(ours, theirs, length, runs), _repeats(_shapes(ours), _shapes(theirs), length - 2, runs)
    clear = all(found.tested >= FEWEST_RUNS and not found.shared for found in (levels, shapes))
    return levels if clear else None


def _shapes(values: Array) -> Array:
    return rounded(bends(values), SHAPE_RESOLUTION)


def _whole_windows(split: Covariates, rows: Rows, with_target: bool) -> Array:
    """Some of each stream's values, which a copy of the window would share."""
    parts = list(split.windows.take(rows).values())
    if with_target and split.target is not None:
        parts.append(split.target[rows])
    return np.hstack([part.reshape(len(part), part[0].size)[:, -RUN:] for part in parts])


def _run_length(known: Array, horizon: int) -> int:
    """A length that is short enough for the next window to hold the run too."""
    steps = known.shape[1]
    return int(np.clip(max(steps - horizon + 1, steps // 2), 1, RUN))


def _repeats(ours: Array, theirs: Array, length: int, targets: int, redundancy: int = 1) -> Overlap:
    """Count our runs of `length` values that training holds too.

    Both are (windows, steps) of float32, and their last `targets` steps are targets. A run stands for its last step.
    """

    def hashed_runs(values: Array) -> Array:
        return sliding_window_view(hash_last_axis(values[..., None]), length, axis=1) @ powers(length)

    our_runs, their_runs = hashed_runs(ours)[:, -targets:], hashed_runs(theirs)
    as_targets = _occurrences(our_runs, their_runs[:, -targets:])
    as_inputs = _occurrences(our_runs, their_runs[:, :-targets])
    surprise = _surprise(sliding_window_view(ours, length, axis=1)[:, -targets:], theirs) / redundancy
    unusual = surprise >= np.log(their_runs.size) + MARGIN
    # A window holds a moment once at most. A run that is seen far more often repeats by nature, as a timetable does.
    telling = unusual & (as_targets + as_inputs <= 3 * their_runs.shape[1])
    shared, in_inputs = np.count_nonzero(as_targets[telling]), np.count_nonzero(as_inputs[telling])
    return Overlap("values", int(telling.sum()), int(shared), int(in_inputs))


def _occurrences(wanted: Array, among: Array) -> Array:
    known = np.sort(among, axis=None)
    return np.searchsorted(known, wanted, side="right") - np.searchsorted(known, wanted)


def _surprise(runs: Array, training: Array) -> Array:
    """How unlikely each run along the last axis is, in nats. A value counts once however often it recurs."""
    sample = training[evenly(len(training), max(200_000 // training.shape[1], 1))]
    values = np.sort(runs, axis=-1)
    rarity = -np.log(_occurrences(values, sample).clip(1) / sample.size)
    return rarity[..., 0] + np.sum(rarity[..., 1:], axis=-1, where=np.diff(values, axis=-1) != 0)
