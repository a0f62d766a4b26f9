import numpy as np

from reportgen.analyses.audit import Audit
from reportgen.analyses.importance import Importance
from reportgen.analyses.overview import Example, ExampleKind, Overview, drawn_inputs


def compute(audit: Audit) -> Overview:
    rows, covariates = example_rows(audit), audit.covariates
    names, typical = covariates.windows.names["dynamic"], np.array([rows["typical"]])
    past_inputs = np.full((audit.backtest.lookback, len(names)), np.nan)
    for name in drawn_inputs(audit.get(Importance), names):
        values = covariates.as_given(name, typical)[0].astype("f8")
        past_inputs[:, names.index(name)] = audit.config.units_of(name).real(values)
    examples = tuple(make_example(audit, kind, row) for kind, row in rows.items())
    return Overview(audit.experiment.model.description, audit.training_log, examples, past_inputs)


def example_rows(audit: Audit) -> dict[ExampleKind, int]:
    """The windows with the median and the largest error or, lacking actual values, forecast."""
    backtest, scored = audit.backtest, audit.backtest.actual is not None
    ranked = np.argsort(backtest.window_mae if scored else backtest.forecast.point.mean(axis=1), kind="stable")
    return {"typical": int(ranked[len(ranked) // 2]), "worst" if scored else "highest": int(ranked[-1])}


def make_example(audit: Audit, kind: ExampleKind, row: int) -> Example:
    backtest = audit.backtest
    names, outer, actual = backtest.timeline.names, backtest.forecast.outer_quantiles(), backtest.actual
    past = backtest.history(np.array([row]))[0] if backtest.history else None
    if past is not None and backtest.covariates and (name := backtest.covariates.lag_feature):
        past = np.where(backtest.covariates.missing(name)[row], np.nan, past)
    return Example(
        kind=kind,
        number=backtest.number(row),
        time=backtest.when(row),
        series=None if names is None else str(names[row]),
        past=past,
        forecast=backtest.forecast.point[row].copy(),
        actual=None if actual is None else actual[row].copy(),
        interval=None if outer is None else outer[:, row].copy(),
        mae=None if actual is None else float(backtest.window_mae[row]),
    )
