import numpy as np

from reportgen.analyses.calibration import Calibration
from reportgen.results import Results

MOST_INTERVALS = 3
USUAL = (0.95, 0.8, 0.5)  # of many intervals, those nearest to these are drawn


class View:
    def __init__(self, calibration: Calibration, results: Results) -> None:
        coverage, self.sharpness = calibration.coverage, calibration.sharpness
        self.score, self.every = calibration.score, coverage.intervals if coverage else ()
        places = np.arange(len(self.every))
        if len(self.every) > MOST_INTERVALS:
            places = np.unique([np.argmin([abs(own.nominal - usual) for own in self.every]) for usual in USUAL])
        self.intervals = [self.every[n] for n in places]
        self.over_time = coverage.over_time if coverage else None
        misses = {interval: np.abs(interval.by_step - interval.nominal) for interval in self.intervals}
        worst = max(self.intervals, key=lambda interval: np.nanmax(misses[interval]), default=None)
        widths = self.sharpness.width_by_step if self.sharpness else None
        self.coverage = coverage
        self.below = list(zip(results.scope.quantiles, coverage.below, strict=True)) if coverage else []  # by quantile
        self.worst = worst  # the one that is furthest from its nominal level at some step
        self.worst_step = int(np.nanargmax(misses[worst])) + 1 if worst else 1  # from 1
        self.width_by_step = widths
        self.width = None if widths is None else float(np.nanmean(widths))
        # At some step, the outer quantiles are the wrong way round on average.
        self.crosses = widths is not None and bool((widths < 0).any())
