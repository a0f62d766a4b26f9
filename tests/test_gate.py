"""A gate passes only what it has judged, whatever the model's own code does."""

import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

from reportgen.cli.main import run
from reportgen.verdict.gate import tripped
from tests import toy

MODEL = "def model(dynamic):\n    return dynamic[:, -4:, 0]\n"


@pytest.fixture
def build(folder, monkeypatch, request):
    """Audits the `model` of a module with that code, and gives the exit status."""
    monkeypatch.setattr(sys, "path", sys.path.copy())
    name = f"mine_{abs(hash(request.node.name))}"

    def status(code, *options, data=None):
        np.savez("test.npz", **(data or toy.windows(60)))
        Path(f"{name}.py").write_text(code)
        return run(["build", f"{name}:model", "test.npz", "-o", "r.json", *options])

    return status


def test_a_level_trips_on_an_unknown_model_but_not_on_unknown_explanations():
    unscored = {key: values for key, values in toy.windows().items() if key != "target"}
    assert tripped({"fail"}, toy.audit(data=unscored)) == {"beats-baseline": "skipped"}
    assert tripped({"fail"}, toy.audit(data=toy.windows(12))) == {"beats-baseline": "skipped"}
    assert not tripped({"weights-trained"}, toy.audit(data=unscored))
    plain = toy.audit(toy.Toy().adapter(capture=None, ablate=None, gradient=None, layers=()))
    assert (plain.verdict.explanations, tripped({"warn"}, plain)) == ("unknown", {})


def test_the_command_says_why_nothing_was_judged(build, capsys):
    assert build(MODEL, "--fail-on", "fail", data={"dynamic": toy.windows()["dynamic"]}) == 1
    said = capsys.readouterr().out
    assert "the data has no actual values" in said
    assert "tripped on beats-baseline (not made). It passes only what could be judged." in said


@pytest.mark.parametrize(
    "code",
    [
        f"{MODEL}raise SystemExit(0)",
        "def model():\n    raise SystemExit",
        "def model(dynamic):\n    raise SystemExit(0)",
    ],
)
def test_code_that_exits_is_an_error(build, capsys, code):
    assert build(code, "--fail-on", "fail") == 2
    assert "sys.exit" in capsys.readouterr().err


def test_a_function_may_import_a_neighbour_when_it_is_called(build):
    Path("neighbour_of_mine.py").write_text("STEPS = 4")
    assert build("def model(dynamic):\n    from neighbour_of_mine import STEPS\n    return dynamic[:, -STEPS:, 0]") == 0


@pytest.mark.slow
def test_the_models_choices_for_the_process_hold(folder):
    np.savez("test.npz", **toy.windows(60))
    code = "import multiprocessing, os\nmultiprocessing.set_start_method('spawn')\n"
    Path("mine.py").write_text(f"{code}assert os.environ['KERAS_BACKEND'] == 'jax'\n{MODEL}")
    command = [sys.executable, "-m", "reportgen", "build", "mine:model", "test.npz", "-o", "r.html"]
    done = subprocess.run(command, capture_output=True, text=True, env=os.environ | {"KERAS_BACKEND": "jax"})
    assert done.returncode == 0, done.stderr
