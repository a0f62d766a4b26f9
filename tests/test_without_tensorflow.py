"""Only Keras models need TensorFlow. Each process here has its import blocked, and CI also runs this without it.

This file imports nothing from the other tests, so that it can run against an installed wheel.
"""

import json
import subprocess
import sys
import zipfile
from importlib import import_module
from importlib.util import find_spec
from pathlib import Path

import numpy as np
import pytest

from reportgen import InputError
from reportgen.output.pdf import load_weasyprint

pytestmark = pytest.mark.xdist_group("without-tensorflow")
BLOCK = "import sys; sys.modules['tensorflow'] = None\n" if find_spec("tensorflow") else ""
CUT_WINDOWS = """
import numpy as np, pandas as pd, reportgen
load = np.random.default_rng(0).normal(size=120).cumsum()
frame = pd.DataFrame({"day": pd.date_range("2024-01-01", periods=120), "load": load})
np.savez("test.npz", **reportgen.windows(frame, time="day", target="load", lookback=6, horizon=2))
"""
FUNCTION = """
def forecast(dynamic):
    return 0.9 * dynamic[:, [-1, -1], 0]
"""
TORCH_MODULE = """
import torch
model = torch.nn.Sequential(torch.nn.Flatten(), torch.nn.Linear(6, 2))
"""


def python(folder, code, *arguments):
    return subprocess.run([sys.executable, "-c", BLOCK + code, *arguments], cwd=folder, capture_output=True, text=True)


def command(folder, line, status=0):
    done = python(folder, "from reportgen.cli.main import main; main()", *line.split())
    assert done.returncode == status, done.stderr
    return done


@pytest.fixture(scope="module")
def case(tmp_path_factory):
    """A folder with a function, and windows that `reportgen.windows` cut."""
    folder = tmp_path_factory.mktemp("without_tensorflow")
    (folder / "naive.py").write_text(FUNCTION)
    done = python(folder, CUT_WINDOWS)
    assert done.returncode == 0, done.stderr
    return folder


def test_windows_are_cut(case):
    assert np.load(case / "test.npz")["dynamic"].shape == (113, 6, 1)


@pytest.mark.slow
def test_a_function_is_audited_rendered_verified_and_compared(case):
    try:
        load_weasyprint()
    except InputError:
        pytest.skip("Pango is not installed")
    command(case, "build naive:forecast test.npz -o a.html -o a.pdf")
    assert "<img" in (case / "a.html").read_text("utf-8")
    command(case, "render a.pdf -o a.zip")
    assert "reproduce" in command(case, "verify a.zip --model naive:forecast --data test.npz --recompute").stdout
    assert "unchanged" in command(case, "compare a.pdf a.zip -o changes.html").stdout


@pytest.mark.skipif(not find_spec("torch"), reason="PyTorch is not installed")
def test_a_torch_module_is_audited(case):
    (case / "linear.py").write_text(TORCH_MODULE)
    command(case, "build linear:model test.npz -o torch.json")
    assert "torch" in json.loads((case / "torch.json").read_text("utf-8"))["provenance"]["versions"]


def write_empty_model(path: Path):
    """The file passes as a Keras model until it is loaded."""
    (weights := path.with_name("model.weights.h5")).touch()
    if find_spec("h5py"):
        import_module("h5py").File(weights, "w").close()
    with zipfile.ZipFile(path, "w") as archive:
        archive.writestr("config.json", json.dumps({"module": "keras", "class_name": "Sequential", "config": {}}))
        archive.writestr("metadata.json", json.dumps({"keras_version": "3.12.0"}))
        archive.write(weights, weights.name)


@pytest.mark.parametrize("line", ["build model.keras test.npz", "demo"])
def test_what_needs_tensorflow_says_so(case, line):
    write_empty_model(case / "model.keras")
    said = command(case, f"{line} -o refused.json", status=2).stderr
    assert "Traceback" not in said
    error = said.splitlines()[-1]
    assert error.startswith("Error: ")
    remedy = "need Python 3.14" if sys.version_info >= (3, 15) else "here: tensorflow. Run: pip install 'tensorflow>="
    assert remedy in error
    assert len(error) < 400
