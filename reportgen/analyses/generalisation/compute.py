import numpy as np

from reportgen.analyses.accuracy.naive import from_own_history
from reportgen.analyses.analysis import Absent
from reportgen.analyses.audit import Audit
from reportgen.analyses.generalisation import Generalisation
from reportgen.backtest.backtest import Backtest
from reportgen.experiment.experiment import batch_of
from reportgen.records import Rows
from reportgen.stats.jackknife import Blocks
from reportgen.stats.sampling import stratified

WINDOWS = 512


def compute(audit: Audit) -> Generalisation | Absent:
    experiment, train = audit.experiment, audit.backtest.training
    if train is None or train.actual is None or train.covariates is None:
        return Absent("no-training-error")
    rows = train.timeline.order[stratified(len(train), WINDOWS, experiment.rng("training error"))]
    outputs = [experiment.model.forecast(batch_of(train, rows[part])) for part in experiment.chunks(len(rows))]
    forecast = train.covariates.scale.real(experiment.layout.explained(np.concatenate(outputs)), rows)
    if not np.isfinite(forecast).all():
        return Absent("no-training-error")
    then, now = _naive_error(train, rows), _naive_error(audit.backtest, slice(None))
    mae = Blocks(train.block_of[rows]).mean(np.abs(forecast - train.actual[rows]), floor=0)
    return Generalisation(mae, now / then if then else 1.0)


def _naive_error(backtest: Backtest, rows: Rows) -> float:
    assert backtest.actual is not None
    actual = backtest.actual[rows]
    forecasts = [np.median(actual, axis=0), *from_own_history(backtest, rows).values()]
    return min(float(np.abs(forecast - actual).mean()) for forecast in forecasts)
