"""Windows that were given more than once, and windows that had to be left out."""

import numpy as np

from reportgen.analyses.analysis import Absent
from reportgen.analyses.consistency import Fault
from reportgen.backtest.backtest import Backtest
from reportgen.backtest.fingerprints import BASE, hash_last_axis
from reportgen.records import Array
from reportgen.stats.sampling import batch_places

BATCH = 4096  # windows
VARIED = 6  # distinct values of the target, with which a window does not come twice by chance


def dropped(backtest: Backtest) -> list[Fault] | Absent:
    if backtest.covariates is None:
        return Absent("no-inputs")
    given = backtest.covariates.windows.given
    return [Fault(None, 1 - len(backtest) / given, given - len(backtest))]


def repeated(backtest: Backtest) -> list[Fault] | Absent:
    timeline, actual = backtest.timeline, backtest.actual
    labelled = timeline.names is not None and timeline.starts is not None
    if actual is None and not labelled:
        return Absent("no-target")
    targets = np.zeros(len(backtest), "u8") if actual is None else _hashes(actual)
    keys = targets * BASE + timeline.named_series()[1].astype("u8")
    if (time := timeline.time) is not None:
        keys = keys * BASE + np.unique(time, return_inverse=True)[1].astype("u8")
    rows = np.flatnonzero(_counts(keys) > 1)  # only these need their inputs read
    keys, varied = keys[rows], np.zeros(len(rows), bool)
    for batch in batch_places(len(rows), BATCH):
        own = rows[batch]
        inputs = backtest.covariates.windows.take(own).values() if backtest.covariates else ()
        for values in (*inputs, *(forecast.point[own] for forecast in backtest.forecasts if not inputs)):
            keys[batch] = keys[batch] * BASE + _hashes(values)
        if not labelled and actual is not None:
            values = np.sort(np.hstack([backtest.history(own), actual[own]]) if backtest.history else actual[own])
            varied[batch] = (np.diff(values) > 0).sum(axis=1) + 1 >= VARIED
    # Sparse counts repeat by chance, but then other windows have the same target too.
    certain = labelled | varied | (_counts(keys) == _counts(targets)[rows])
    copies = int(certain.sum() - len(np.unique(keys[certain])))
    return [Fault(None, copies / len(backtest), copies)]


def _hashes(values: Array) -> Array:
    return hash_last_axis(np.ascontiguousarray(values).reshape(len(values), -1))


def _counts(keys: Array) -> Array:
    """For each key, how many are equal to it."""
    _, codes, counts = np.unique(keys, return_inverse=True, return_counts=True)
    return counts[codes]
