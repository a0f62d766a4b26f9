import numpy as np

from reportgen.analyses.audit import Audit
from reportgen.analyses.leakage import Leakage
from reportgen.analyses.leakage.overlap import measure_overlap
from reportgen.analyses.leakage.suspects import find_suspects
from reportgen.stats.summaries import gap_mean


def compute(audit: Audit) -> Leakage:
    backtest = audit.backtest
    suspects, step_change = find_suspects(backtest, audit.covariates), None
    if backtest.actual is not None:
        last = backtest.history(slice(None)) if backtest.history else backtest.known.around(slice(None), np.array([-1]))
        step_change = float(np.nan_to_num(gap_mean(np.abs(backtest.actual[:, 0] - last[:, -1])))) or None
    return Leakage(measure_overlap(backtest), suspects or (), suspects is None, step_change)
