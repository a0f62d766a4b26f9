"""Warm integrated gradients from the mean baseline, as an audit runs them. Leaves its pairs for Xplique."""

import json
import time
from pathlib import Path

import numpy as np

from reportgen.analysis.integrated import Attributor, reference_input
from reportgen.analysis.pairs import sample_pairs
from reportgen.analysis.study import Study
from reportgen.inputs.model_file import read_model_file
from reportgen.inputs.windows import read_windows
from reportgen.model.loading import load
from reportgen.model.probing import open_probe
from reportgen.results.config import Config, Settings

windows, config, settings = read_windows("256.npz"), Config(), Settings()
with open_probe(load(read_model_file(Path("model.keras")), windows, config), windows, config, settings) as probe:
    study = Study(probe, windows, None, config, settings)
    pairs, reference = sample_pairs(study), reference_input(study)
    inputs = study.pick(pairs.rows)
    probe.gradient(inputs, pairs.steps)  # about as many rows as warm Xplique up

    start = time.perf_counter()
    attributor = Attributor(study, pairs, reference, np.ones(len(reference), bool))
    _, errors, taken = attributor.attribute(inputs, pairs.steps)
    seconds = time.perf_counter() - start

np.savez("pairs.npz", steps=pairs.steps, **inputs, **{f"{s}_start": v[0] for s, v in attributor.start(inputs).items()})
print(json.dumps({"ms": 1000 * seconds / len(pairs), "worst": errors.max(), "gradients": taken / len(pairs)}))
