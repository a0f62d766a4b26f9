"""Warm integrated gradients from the mean baseline, as an audit runs them. Leaves its pairs for Xplique."""

import json
import time
from pathlib import Path

import numpy as np

from reportgen.backends.keras.loader import load
from reportgen.backends.keras.probe import open_probe
from reportgen.inputs.model_file import read_model_file
from reportgen.inputs.windows import read_windows
from reportgen.measure.forecasts import measure_forecasts
from reportgen.measure.integrated import Attributor
from reportgen.plan.plan import Plan
from reportgen.progress import silent
from reportgen.results.config import Config, Settings

windows, config, settings = read_windows("256.npz"), Config(), Settings()
with open_probe(load(read_model_file(Path("model.keras")), windows, config), windows, config, settings) as probe:
    plan = Plan(windows, None, config, settings, probe.layout.horizon)
    forecasts, pairs, rows = measure_forecasts(plan, probe, silent), plan.pairs, plan.rows[plan.pairs.rows]
    inputs = plan.pick(pairs.rows)
    probe.gradient(inputs, pairs.steps)  # about as many rows as warm Xplique up

    start = time.perf_counter()
    attributor = Attributor(plan, probe, probe.gradient, forecasts, np.ones(len(plan.features), bool))
    _, errors, taken = attributor.attribute(rows, pairs.steps)
    seconds = time.perf_counter() - start

np.savez("pairs.npz", steps=pairs.steps, **inputs, **{f"{s}_start": v[0] for s, v in attributor.start(rows).items()})
print(json.dumps({"ms": 1000 * seconds / len(pairs), "worst": errors.max(), "gradients": taken / len(pairs)}))
