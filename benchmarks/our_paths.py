"""Warm integrated gradients from the mean baseline, as an audit runs them. Leaves its pairs for Xplique."""

import json
import time
from pathlib import Path

import numpy as np

from reportgen.analyses.integrated_gradients.attributor import Attributor
from reportgen.analyses.registry import THRESHOLDS
from reportgen.backtest.from_windows import backtest_of
from reportgen.config import Settings
from reportgen.data.config import read_config
from reportgen.data.model_file import read_model_file
from reportgen.data.windows import read_windows
from reportgen.experiment.experiment import Experiment
from reportgen.models.keras.loader import load
from reportgen.models.keras.on_tensorflow import open_adapter

windows, config, settings = read_windows("256.npz"), read_config(None, THRESHOLDS), Settings()
with open_adapter(load(read_model_file(Path("model.keras")), windows, config), windows, config, settings) as adapter:
    backtest, _ = backtest_of(windows, None, config, adapter.layout.horizon)
    experiment = Experiment(adapter, backtest, settings)
    rows, steps = experiment.pairs
    inputs = experiment.batch(rows)
    adapter.gradient(inputs, steps)  # about as many rows as warm Xplique up

    start = time.perf_counter()
    attributor = Attributor(experiment, np.ones(len(experiment.covariates.columns), bool))
    _, errors = attributor.attribute(rows, steps)
    seconds = time.perf_counter() - start

np.savez("pairs.npz", steps=steps, **inputs, **{f"{s}_start": v[0] for s, v in attributor.start(rows).items()})
gradients = attributor.gradients_taken / len(rows)
print(json.dumps({"ms": 1000 * seconds / len(rows), "worst": errors.max(), "gradients": gradients}))
