import io
import json
import shlex
import tomllib
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import reportgen
from reportgen.backends.keras import training
from reportgen.backends.recipe import Recipe
from reportgen.cli.main import run
from reportgen.progress import silent
from reportgen.tables.request import Request
from reportgen.workflows import fit as fitting
from tests.keras_backend import tiny

pytestmark = pytest.mark.filterwarnings("ignore")
FIT = "fit shops.csv --time day --target sales --future offer --series shop --static shop "
FIT += "--lookback 7 --horizon 2 --out run"
REQUEST = Request(("day",), "sales", 7, 2, series=("shop",))


@pytest.fixture
def shops(folder):
    rng = np.random.default_rng(0)
    offer, shop = rng.integers(2, size=600), np.repeat(["north", "south"], 300)
    sales = rng.normal(500 + 80 * offer + 100 * (shop == "south"), 5)
    pd.DataFrame(
        {"day": np.tile(pd.date_range("2023-01-01", periods=300), 2), "shop": shop, "offer": offer, "sales": sales}
    ).to_csv("shops.csv")


def test_fit_learns_in_real_units_and_build_gives_the_same_audit(shops, monkeypatch, capsys):
    monkeypatch.setenv("SOURCE_DATE_EPOCH", "0")
    assert run(shlex.split(f"{FIT} --steps 200 --set num_heads=1 -o run/fit.zip")) == 0
    build = "build run/model.keras run/test.npz --train run/train.npz --history run/history.json"
    assert run(f"{build} --config run/audit.toml -o build.zip".split()) == 0
    assert Path("build.zip").read_bytes() == Path("run/fit.zip").read_bytes()
    results = reportgen.read("build.zip")
    assert 3 < results.data.accuracy.mae.value < 15
    assert results.effects.drivers()[0].name == "offer"
    assert (results.data.model.cores[0].heads, results.data.counts.series, results.provenance.period[1]) == (
        1,
        2,
        "2023-10-26 00:00",
    )
    assert run(FIT.split()) == 2
    assert "earlier run" in capsys.readouterr().err


def test_a_collapse_is_retried_and_reported(shops, monkeypatch):
    attempts = []

    def collapse_once(recipe, *_):
        attempts.append(recipe)
        return training.Trained(None, {"loss": [len(attempts)]}, collapsed=len(attempts) == 1)

    monkeypatch.setattr(training, "train", collapse_once)
    monkeypatch.setattr(training, "saved_bytes", lambda _: b"")
    files = fitting.fit(Path("shops.csv"), REQUEST, {}, 10, 0, silent)
    assert attempts[1].rate < attempts[0].rate
    assert json.loads(files["history.json"]) == {"loss": [2]}
    assert "collapsed" in tomllib.loads(files["audit.toml"].decode())["notes"][-1]


def test_the_saved_sample_does_not_depend_on_the_seed(shops, monkeypatch):
    monkeypatch.setattr(fitting, "_train", lambda *_: (b"", b"", []))
    monkeypatch.setattr(fitting, "SAVED_WINDOWS", {"test": 20, "training": 20})
    first, second = (fitting.fit(Path("shops.csv"), REQUEST, {}, 10, seed, silent) for seed in (0, 1))
    assert "An even sample of 20 training windows" in first["audit.toml"].decode()
    for name in ("train.npz", "test.npz"):
        np.testing.assert_equal(*(dict(np.load(io.BytesIO(files[name]))) for files in (first, second)))


@pytest.fixture
def earlier(shops, monkeypatch):
    """An earlier run's files, and training that takes no time."""
    monkeypatch.setattr(fitting, "_train", lambda *_: (b"new", b"{}", []))
    Path("run").mkdir()
    for name in (*fitting.RUN_FILES, "report.html", "report.pdf", "mine.json"):
        Path("run", name).write_bytes(b"earlier")
    return in_run()


def in_run():
    return {path.name: path.read_bytes() for path in Path("run").iterdir()}


@pytest.mark.parametrize("stage", ["reportgen.workflows.fit.audit", "reportgen.output.json_keys.to_json"])
def test_ctrl_c_after_training_leaves_the_earlier_run(earlier, sound, monkeypatch, stage):
    def interrupt(*_, **__):
        raise KeyboardInterrupt

    monkeypatch.setattr(fitting, "audit", lambda *_, **__: sound)
    monkeypatch.setattr(stage, interrupt)
    assert run(f"{FIT} --overwrite -o run/new.json".split()) == 130
    assert in_run() == earlier


def test_the_earlier_reports_go_with_the_earlier_model(earlier, sound, monkeypatch, capsys):
    monkeypatch.setattr(fitting, "audit", lambda *_, **__: sound)
    assert run(f"{FIT} --overwrite -o run/new.json".split()) == 0
    assert in_run().keys() == {*fitting.RUN_FILES, "new.json", "mine.json"}
    assert [name for name, content in in_run().items() if content == b"earlier"] == ["mine.json"]
    assert "earlier model: 'mine.json'" in capsys.readouterr().err


def test_a_mistyped_argument_leaves_no_folder(shops, capsys):
    assert run(f"{FIT} --set num_head=1".split()) == 2
    assert "Did you mean 'num_heads'" in capsys.readouterr().err
    assert not Path("run").exists()


def test_training_is_seeded_keeps_the_best_checkpoint_and_detects_a_constant_forecast():
    streams = tiny.data(count=21)
    target = streams["future"][..., :1]

    def take(rows):
        return {stream: values[rows] for stream, values in streams.items()}, target[rows]

    arguments = {
        **tiny.SIZES,
        "use_vsn": False,
        "hidden_units": 16,
        "attention_units": 16,
        "final_agg": "flatten",
        "attention_stack": ["cross"],
        "use_batch_norm": True,
        "quantiles": [0.2, 0.5],
    }
    recipe, validation = (
        Recipe(arguments, steps=30, batch=8, rate=0.01, warm_up=0, validate_every=3),
        (streams, -target),
    )
    first, second = (training.train(recipe, take, 21, validation, silent) for _ in range(2))
    np.testing.assert_allclose(first.history["loss"], second.history["loss"], rtol=1e-4)
    best = np.argmin(first.history["val_loss"])
    assert best < 9
    forecast = first.model(list(streams.values())).numpy()[:, :, 1]
    assert np.abs(forecast + target).mean() == pytest.approx(first.history["val_mae"][best], rel=1e-4)
    assert all(head.kernel.numpy().item() > 0 for head in first.model.quantile_distribution_head.output_layers)
    assert not training.train(recipe, take, 21, (streams, target), silent).collapsed
    assert training.train(replace(recipe, steps=1), take, 21, (streams, 1e4 * target), silent).collapsed
