"""Is the error on held-out windows far above that on the training windows?"""

from reportgen.analyses.analysis import ACTUALS, MODEL, Analysis, Requirement
from reportgen.records import record
from reportgen.stats.estimate import Estimate

TRAINING = Requirement("no-train", lambda audit: audit.backtest.training)


@record
class Generalisation:
    train_mae: Estimate
    difficulty: float  # how many times harder the held-out windows are for a naive forecast


ANALYSIS = Analysis(Generalisation, requires=(MODEL, ACTUALS, TRAINING))
