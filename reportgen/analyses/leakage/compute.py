from reportgen.analyses.audit import Audit
from reportgen.analyses.leakage import Leakage
from reportgen.analyses.leakage.overlap import measure_overlap
from reportgen.analyses.leakage.suspects import find_suspects


def compute(audit: Audit) -> Leakage:
    suspects = find_suspects(audit.backtest, audit.covariates)
    return Leakage(measure_overlap(audit.backtest), suspects or (), predictable=suspects is None)
