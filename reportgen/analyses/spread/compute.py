import numpy as np

from reportgen.analyses.accuracy.outliers import far_out
from reportgen.analyses.audit import Audit
from reportgen.analyses.spread import Spread
from reportgen.stats.summaries import gap_median, mean_difference


def compute(audit: Audit) -> Spread:
    spreads, actual = audit.sample.spreads, audit.backtest.actual
    of_actuals = None
    if actual is not None:
        of_actuals = mean_difference(np.where(far_out(actual), gap_median(actual), actual)[audit.sample.rows])
    return Spread(spreads.within, spreads.between if audit.backtest.series.several else None, of_actuals)
