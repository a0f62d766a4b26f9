"""Static inputs that are not what their series had in training."""

import numpy as np

from reportgen.analyses.analysis import Absent
from reportgen.analyses.consistency import Fault
from reportgen.backtest.backtest import Backtest
from reportgen.records import Array
from reportgen.stats.sampling import evenly

SAMPLED_CELLS = 2**21
FIXED = 0.99  # share of the training windows that must have their series' latest value
NEAR = 0.1  # of the deviation between series: a statistic of the series moves a little when it is taken again
NAMED = 3  # series


def changed_statics(backtest: Backtest) -> list[Fault] | Absent:
    ours, training = backtest.covariates, backtest.training
    if ours is None or not (features := ours.windows.names["static"]):
        return Absent("no-inputs")
    if training is None or training.covariates is None:
        return Absent("no-train")
    if backtest.timeline.names is None or training.timeline.names is None:
        return Absent("no-shared-series")
    names, codes = training.timeline.named_series()
    trained, latest = training.covariates.windows.inputs["static"], np.zeros(len(names), int)
    latest[codes[training.timeline.order]] = training.timeline.order
    own, most = trained[latest], SAMPLED_CELLS // len(features)
    # A window's own level or age may be given as a static input. One window of a series cannot show that.
    rows = np.setdiff1d(evenly(len(training), most), latest)
    same = np.isclose(trained[rows], own[codes[rows]], equal_nan=True)
    fixed = same.sum(axis=0) >= max(FIXED * len(rows), 1)

    rows = evenly(len(backtest), most)
    rows = rows[np.isin(backtest.timeline.names[rows], names)]
    if not len(rows):
        return Absent("no-shared-series")
    series = backtest.timeline.names[rows]
    values, expected = ours.windows.inputs["static"][rows], own[np.searchsorted(names, series)]
    differs = {features[n]: _differs(values[:, n], expected[:, n], own[:, n]) for n in np.flatnonzero(fixed)}
    faults = []
    for driver, members in ours.drivers.items():
        if (wrong := np.any([differs[name] for name in members if name in differs], axis=0)).any():
            # A name is kept only where several windows stand behind it.
            named, counts = np.unique(series[wrong], return_counts=True)
            examples = tuple(named[counts >= ours.config.fewest_windows][:NAMED].tolist())
            faults.append(Fault(driver, float(wrong.mean()), int(wrong.sum()), examples))
    return faults


def _differs(values: Array, expected: Array, of_all_series: Array) -> Array:
    """Far from the series' own value, or another series' value: neighbouring codes are not alike."""
    known = of_all_series[~np.isnan(of_all_series)]
    near = np.abs(values - expected) <= NEAR * (known.std() if len(known) else 0)
    return ~np.isclose(values, expected, equal_nan=True) & (~near | np.isin(values, known))
