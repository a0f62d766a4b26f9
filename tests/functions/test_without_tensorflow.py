"""Only Keras models need TensorFlow."""

import json
import zipfile

import h5py
import numpy as np
import pandas as pd
import pytest

from tests.functions.opened import PAST
from tests.functions.without import KERAS_STACK, run_without

COMMANDS = """
import reportgen
from reportgen.cli.main import run

assert reportgen.audit(lambda dynamic: dynamic[:, -3:, 0], "test.npz").findings
assert "keras" not in sys.modules
assert run(["build", "model.keras", "test.npz", "-o", "audit.json"]) == 2
assert run(["demo"]) == 2
assert run("fit sales.csv --target sales --time date --horizon 2 --lookback 7 --out run".split()) == 2
"""


@pytest.mark.parametrize("hidden", [("tensorflow",), KERAS_STACK])
@pytest.mark.slow
def test_a_function_is_audited_and_keras_commands_say_what_to_install(folder, hidden):
    np.savez("test.npz", dynamic=PAST)
    sales = np.random.default_rng(0).random(200)
    pd.DataFrame({"date": pd.date_range("2024-01-01", periods=200), "sales": sales}).to_csv("sales.csv", index=False)
    with h5py.File("model.weights.h5", "w") as weights:
        weights["layers/dense/vars/0"] = np.ones((2, 3), "f4")
    with zipfile.ZipFile("model.keras", "w") as model:
        model.writestr("config.json", json.dumps({"class_name": "Sequential", "config": {}}))
        model.writestr("metadata.json", json.dumps({"keras_version": "3.16.0"}))
        model.write("model.weights.h5")

    errors = " ".join(run_without(hidden, COMMANDS).split())
    assert errors.count(f"not installed here: {', '.join(hidden)}. Run: pip install 'tensorflow>=") == 3
    assert "Traceback" not in errors
