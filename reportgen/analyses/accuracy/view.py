import numpy as np

from reportgen.analyses.accuracy import NAIVE, Accuracy, Baseline
from reportgen.results import Results
from reportgen.results.findings import Finding

MOST_RUNS = 4


class View:
    def __init__(self, accuracy: Accuracy, results: Results) -> None:
        scope, by_name = results.scope, {baseline.name: baseline for baseline in accuracy.baselines}
        best = np.fmin.reduce([accuracy.by_step, *(baseline.by_step for baseline in accuracy.baselines)])
        behind = np.flatnonzero(best < accuracy.by_step) + 1
        runs = np.split(behind, np.flatnonzero(np.diff(behind) > 1) + 1) if len(behind) else []
        known_steps = scope.horizon + (scope.lookback if scope.has_history else 0)
        self.measured = accuracy
        self.baseline = by_name.get(results.conclusion.baseline or "")  # the one that decided the check
        shared = self.baseline.mae.value + self.baseline.difference.value if self.baseline else accuracy.mae.value
        # The model's error where that baseline has a forecast, if it is noticeably another.
        self.on_its_forecasts = shared if abs(shared - accuracy.mae.value) > 0.02 * accuracy.mae.value else None
        self.usual_size = accuracy.mae.value / accuracy.wape if accuracy.wape else None  # of the actual values
        self.ends = tuple((np.flatnonzero(~np.isnan(accuracy.by_step))[[0, -1]] + 1).tolist())  # steps with a forecast
        self.peak_step = int(np.nanargmax(accuracy.by_step)) + 1  # of the error, from 1
        self.steps_behind = len(behind)  # at which some baseline has less error
        # The first and last of each run of those; empty if they are scattered.
        self.runs_behind = [(int(run[0]), int(run[-1])) for run in runs] if len(runs) <= MOST_RUNS else []
        self.has_trees = "trees" in by_name
        season = scope.season if scope.season and scope.season < known_steps else 1
        self.mase_lag = accuracy.mase_scale.lag if accuracy.mase_scale else season
        self.fitted_forward = results.methods.get("accuracy", 1) > 1
        self.decided = results.finding("beats-baseline")
        self.by_rmse = self.baseline is not None and _only_by_rmse(self.decided, self.baseline)
        self.naive = next((baseline for baseline in accuracy.baselines if baseline.name in NAIVE), None)  # the best
        self.shows_rmse = results.statistic != "median" and self.baseline is not None and self.baseline.mse is not None
        total = None if accuracy.signed else accuracy.relative_bias
        self.total_miss = abs(total.value) if total else None
        self.season_used = "seasonal" in by_name


def _only_by_rmse(found: Finding, baseline: Baseline) -> bool:
    """Whether the MAEs do not bear the finding out."""
    difference = baseline.difference
    if found.status == "pass" and not found.reason:
        return baseline.mse is not None and difference.bounds()[1] >= 0
    return found.facts.get("measure") == "rmse" and (difference.value > 0) == (found.status == "pass")
