"""Shapley values of single forecasts, against SHAP's PermutationExplainer. Needs `pip install shap`.

Both are warm, share out the same drivers against the same 256 real windows, and call the same traced model. Errors are
against the enumeration of every coalition, as a share of the mean size of a Shapley value.
"""

import time
from math import factorial
from pathlib import Path

import numpy as np
import shap

from reportgen.analyses.attention import Attention
from reportgen.analyses.audit import Audit
from reportgen.analyses.importance.compute import screening
from reportgen.analyses.overview.compute import example_rows, make_example
from reportgen.analyses.registry import THRESHOLDS
from reportgen.analyses.shapley.compute import explain
from reportgen.backtest.from_windows import backtest_of
from reportgen.config import Settings
from reportgen.data.config import read_config
from reportgen.data.model_file import read_model_file
from reportgen.data.windows import read_windows
from reportgen.experiment.experiment import Experiment
from reportgen.models.opening import open_model


def worth_of(experiment, row, players):
    """The mean forecast over the reference windows, for each coalition."""
    covariates, rows = experiment.covariates, np.arange(len(experiment.backtest))
    windows = experiment.batch(rows)

    def worth(coalition):
        inputs = {stream: values.copy() for stream, values in windows.items()}
        for n in np.flatnonzero(coalition):
            names = (name for driver in players[n] for name in covariates.drivers[driver])
            for stream, column in map(covariates.columns.get, names):
                inputs[stream][..., column] = windows[stream][row][..., column]
        return experiment.layout.explained(experiment.model.forecast(windows.with_inputs(inputs))).mean(axis=0)

    return lambda coalitions: np.array([worth(coalition) for coalition in coalitions])


def enumerated(worth, count):
    coalitions = np.arange(2**count)[:, None] >> np.arange(count) & 1
    values, contributions = worth(coalitions), []
    for player in range(count):
        others = np.flatnonzero(coalitions[:, player] == 0)
        weights = [factorial(size) * factorial(count - size - 1) for size in coalitions[others].sum(axis=1)]
        contributions.append(np.average(values[others + 2**player] - values[others], axis=0, weights=weights))
    return np.array(contributions)


def compare(audit, kind, row):
    example = make_example(audit, kind, row)
    start = time.perf_counter()
    explanation = explain(audit, row, example)
    ours = time.perf_counter() - start
    players = [[own.driver] if own.driver else explanation.lesser for own in explanation.contributions]
    worth, count = worth_of(audit.experiment, row, players), len(players)
    exact = enumerated(worth, count)

    def report(method, seconds, contributions):
        error = np.abs(contributions - exact).mean() / np.abs(exact).mean()
        print(f"| {count} | {method} | {seconds:.1f} s | {error:.2%} | {seconds / ours:.1f} |", flush=True)

    report("reportgen", ours, np.array([own.by_step for own in explanation.contributions]))
    explainer = shap.PermutationExplainer(worth, np.zeros((1, count)), seed=0)
    explainer(np.ones((1, count)), max_evals=2 * count + 1, silent=True)  # compiles its loops
    for method, options in (("SHAP, five orders", {"max_evals": 5 * (2 * count + 1)}), ("SHAP at its default", {})):
        start = time.perf_counter()
        contributions = explainer(np.ones((1, count)), silent=True, **options).values[0]
        report(method, time.perf_counter() - start, contributions)


if __name__ == "__main__":
    windows, config, settings = read_windows("256.npz"), read_config(None, THRESHOLDS), Settings()
    with open_model(read_model_file(Path("model.keras")), windows, config, settings) as opened:
        backtest, config = backtest_of(windows, None, config, opened.adapter.layout.horizon)
        experiment = Experiment(opened.adapter, backtest, settings)
        audit = Audit(experiment.sample, config, settings, experiment)
        # An audit has these before it explains a forecast, so they are not timed.
        screening(audit)
        audit.get(Attention)
        print("| Drivers | Method | Time | Error | Times as long |\n| --- | --- | --- | --- | --- |")
        for kind, row in reversed(example_rows(audit).items()):
            compare(audit, kind, row)
