"""Shapley values of single forecasts, against SHAP's PermutationExplainer. Needs `pip install shap`.

Both are warm, share out the same drivers against the same 256 real windows, and call the same traced model. Errors are
against the enumeration of every coalition, as a share of the mean size of a part.
"""

import time
from math import factorial
from pathlib import Path

import numpy as np
import shap

from reportgen.backends.opening import open_model
from reportgen.inputs.model_file import read_model_file
from reportgen.inputs.windows import read_windows
from reportgen.measure.forecasts import measure_forecasts
from reportgen.measure.ranking import Ranking
from reportgen.measure.stories import story_rows, tell
from reportgen.measure.swaps import every_part, measure_swaps
from reportgen.plan.plan import Plan
from reportgen.progress import silent
from reportgen.results.config import Config, Settings


def worth_of(plan, probe, row, players):
    """The mean forecast over the reference windows, for each coalition."""
    windows = plan.windows.take(np.arange(len(plan.windows)))

    def worth(coalition):
        inputs = {stream: values.copy() for stream, values in windows.items()}
        for n in np.flatnonzero(coalition):
            for stream, column in (plan.columns[name] for driver in players[n] for name in plan.drivers[driver]):
                inputs[stream][..., column] = windows[stream][row][..., column]
        return probe.layout.explained(probe.forecast(inputs)).mean(axis=0)

    return lambda coalitions: np.array([worth(coalition) for coalition in coalitions])


def enumerated(worth, count):
    coalitions = np.arange(2**count)[:, None] >> np.arange(count) & 1
    values, parts = worth(coalitions), []
    for player in range(count):
        others = np.flatnonzero(coalitions[:, player] == 0)
        weights = [factorial(size) * factorial(count - size - 1) for size in coalitions[others].sum(axis=1)]
        parts.append(np.average(values[others + 2**player] - values[others], axis=0, weights=weights))
    return np.array(parts)


def compare(plan, probe, forecasts, ranking, row):
    start = time.perf_counter()
    told = tell(plan, probe, forecasts, ranking, row)
    ours = time.perf_counter() - start
    players = [[part.driver] if part.driver else told.lesser for part in told.parts]
    worth, count = worth_of(plan, probe, row, players), len(players)
    exact = enumerated(worth, count)

    def report(method, seconds, parts):
        error = np.abs(parts - exact).mean() / np.abs(exact).mean()
        print(f"| {count} | {method} | {seconds:.1f} s | {error:.2%} | {seconds / ours:.1f} |", flush=True)

    report("reportgen", ours, np.array([part.by_step for part in told.parts]))
    explainer = shap.PermutationExplainer(worth, np.zeros((1, count)), seed=0)
    explainer(np.ones((1, count)), max_evals=2 * count + 1, silent=True)  # compiles its loops
    for method, options in (("SHAP, five orders", {"max_evals": 5 * (2 * count + 1)}), ("SHAP at its default", {})):
        start = time.perf_counter()
        parts = explainer(np.ones((1, count)), silent=True, **options).values[0]
        report(method, time.perf_counter() - start, parts)


if __name__ == "__main__":
    windows, config, settings = read_windows("256.npz"), Config(), Settings()
    with open_model(read_model_file(Path("model.keras")), windows, config, settings) as opened:
        probe = opened.probe
        plan = Plan(windows, None, config, settings, probe.layout.horizon)
        forecasts = measure_forecasts(plan, probe, silent)
        ranking = Ranking(plan, forecasts, measure_swaps(plan, probe, silent, every_part(plan)))
        print("| Drivers | Method | Time | Error | Times as long |\n| --- | --- | --- | --- | --- |")
        for row in story_rows(plan, forecasts):
            compare(plan, probe, forecasts, ranking, row)
