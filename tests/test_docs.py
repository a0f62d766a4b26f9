"""The examples in the README and the docs, run as written."""

import doctest
import inspect
import json
import re
import shlex
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import reportgen
from reportgen.analyses.registry import CHECKS, THRESHOLDS
from reportgen.cli.main import run
from reportgen.figures import gallery
from reportgen.figures.style import encode, new_figure
from tests import stored
from tests.keras_backend import tiny
from tests.needs import pango

pytestmark = pytest.mark.filterwarnings("ignore")
ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", ROOT / "docs" / "inputs.md"]  # first, since they write the files that others read
PAGES += sorted(set(ROOT.glob("docs/*.md")) - set(PAGES))


def blocks(language):
    return [
        code for page in PAGES for code in re.findall(rf"```{language}\n(.*?)```", page.read_text("utf-8"), re.DOTALL)
    ]


@pytest.mark.slow
def test_the_examples_run(folder, monkeypatch):
    pango()
    # Other tests draw the figures, which here would take most of the time.
    blank = gallery.Picture(encode(new_figure(1)), [])
    monkeypatch.setattr(gallery, "draw", lambda results, *_, **__: dict.fromkeys(gallery.drawings(results), blank))
    keras, streams = tiny.keras, tiny.data(count=40)
    inputs = tiny.inputs(streams)
    model = keras.Model(
        inputs, keras.layers.Dense(3)(keras.layers.Concatenate()([keras.layers.Flatten()(x) for x in inputs]))
    )
    model.save("model.keras")
    target = streams["dynamic"][:, :3, 0]
    np.savez("test.npz", **streams, target=target)
    np.savez("train.npz", **{stream: -values for stream, values in streams.items()}, target=-target)
    Path("history.json").write_text(json.dumps({"loss": [2, 1]}))
    Path("audit.toml").write_text(*blocks("toml"), "utf-8")
    days, rng = pd.date_range("2024-01-01", periods=70), np.random.default_rng(0)
    columns = {name: rng.random(140) for name in ("sales", "price", "offer")}
    pd.DataFrame({"date": np.tile(days, 2), "shop": np.repeat(["a", "b"], 70), **columns}).to_csv("sales.csv")

    stored.history().to_csv("history.csv", index=False)
    stored.backtest(stored.history()).to_parquet("cv.parquet")

    commands = [line for code in blocks("sh") for line in code.splitlines() if line.startswith("reportgen ")]
    assert {command.split()[1] for command in commands} == {"build", "render", "verify", "compare", "fit", "evaluate"}
    for command in commands:
        assert run(shlex.split(command)[1:]) == 0, command
    frame = pd.DataFrame({"date": days, "area": 1, "age": 2})
    frame[["load", "heat", "sin", "cos"]] = rng.random((70, 4))
    names = {"model": model, "frame": frame, "y": target} | {f"x_{name}": values for name, values in streams.items()}
    for code in blocks("python"):
        exec(code, names)
    assert Path("changes.json").exists()


@pytest.mark.parametrize("name", sorted(set(reportgen.__all__) - {"InputError", "Results"}))
def test_help_is_enough_and_its_example_runs(name, folder):
    function = getattr(reportgen, name)
    described = re.search(r"Parameters\n\s*-+\n(.*?)\n\s*(Returns|Raises)\n", inspect.getdoc(function), re.DOTALL)[1]
    heads = " ".join(line.partition(":")[0] for line in described.splitlines() if not line.startswith(" "))
    assert set(inspect.signature(function).parameters) == set(re.findall(r"\w+", heads))
    example = doctest.DocTestParser().get_doctest(function.__doc__, {}, name, None, 0)
    assert example.examples
    assert not doctest.DocTestRunner().run(example).failed


def test_links_resolve():
    for page in PAGES:
        for link in re.findall(r'(?:\]\(|src=")(?!http|#)([^)"#]+)', page.read_text("utf-8")):
            assert (page.parent / link).exists(), f"{page.name}: {link}"


def test_every_check_and_threshold_is_documented():
    methods = "".join((ROOT / "docs" / page).read_text("utf-8") for page in ("methods.md", "forecasts.md"))
    for name in [*THRESHOLDS, *CHECKS]:
        assert f"`{name}`" in methods
