"""What needs a process of its own: Keras on torch, and leaving TensorFlow alone."""

import json
import os
import subprocess
import sys
from pathlib import Path

import pytest

import reportgen
from reportgen.models.keras import runtime
from tests.functions.without import KERAS_STACK, run_without
from tests.torch_backend.small import torch

WITHOUT_TENSORFLOW = """
import sys
from reportgen.cli.main import run
from tests.functions.opened import forecast
from tests.torch_backend.small import around

forecast(lambda x: x[:, -3:, 0])
forecast(around(lambda _, x: x.softmax(1) * x))
assert "keras" not in sys.modules
assert run(["build", "model.keras", "test.npz", "-o", "audit.json"]) == 0
assert "tensorflow" not in sys.modules
"""
MODULE = """
import reportgen
from tests.functions.opened import PAST
from tests.torch_backend.small import around

assert not reportgen.audit(around(lambda _, x: x.softmax(1) * x), {"dynamic": PAST}).gaps
"""
FUNCTIONAL = """
import keras
import reportgen
from tests.functions.opened import PAST

past = keras.Input((6, 2))
keras.Model(past, keras.layers.Dense(3)(keras.layers.Flatten()(past))).save("model.keras")
assert not reportgen.audit("model.keras", {"dynamic": PAST}).gaps
"""


def python(*arguments, **variables):
    environment = {name: value for name, value in os.environ.items() if not name.endswith("_BACKEND")}
    environment["PYTHONPATH"] = os.pathsep.join([str(Path(__file__).parents[2]), *sys.path])
    done = subprocess.run([sys.executable, *arguments], env=environment | variables, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr[-3000:]


def test_a_module_needs_neither_keras_nor_tensorflow():
    run_without(KERAS_STACK, MODULE)


def test_keras_on_torch_needs_no_tensorflow(folder):
    run_without(("tensorflow",), FUNCTIONAL, KERAS_BACKEND="torch")


def test_a_file_saved_on_torch_is_audited_on_torch(folder):
    python("-m", "tests.torch_backend.keras_on_torch", KERAS_BACKEND="torch")
    python("-c", WITHOUT_TENSORFLOW)
    audit = json.loads(Path("audit.json").read_text())
    assert audit["accuracy"]["mae"] == pytest.approx(2, abs=1e-4)
    assert [layer["layer"] for layer in audit["attention"]] == ["cross", "fusion"]
    assert audit["provenance"]["versions"]["torch"] == torch.__version__

    assert runtime.BACKEND == "tensorflow"
    with pytest.raises(reportgen.InputError, match=r"saved on the torch backend.*KERAS_BACKEND=torch"):
        reportgen.audit("model.keras", "test.npz")
