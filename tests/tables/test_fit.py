import inspect
import io
import json
import shlex
import tomllib
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import reportgen
from reportgen.analyses.accuracy import Accuracy
from reportgen.analyses.attention import Attention
from reportgen.analyses.importance import Importance
from reportgen.analyses.overview import Overview
from reportgen.analyses.selection import Selection
from reportgen.cli import fit as command
from reportgen.cli.main import run
from reportgen.data.tables.keywords import read_options
from reportgen.models.keras import training
from reportgen.models.recipe import Recipe
from reportgen.progress import silent
from reportgen.workflows import fit as fitting
from reportgen.workflows.run_files import RUN_FILES
from tests.keras_backend import tiny
from tests.output.reading import words

pytestmark = pytest.mark.filterwarnings("ignore")
FIT = "fit shops.csv --time day --target sales --future offer --series shop "
FIT += "--lookback 7 --horizon 2 --out run"
OPTIONS = {"time": "day", "target": "sales", "series": "shop", "lookback": 7, "horizon": 2}
REQUEST = read_options(**OPTIONS)


def files_of(training):
    files = {}
    fitting.train_and_audit("shops.csv", REQUEST, training, (), files, silent)
    return files


@pytest.fixture
def shops(folder):
    rng = np.random.default_rng(0)
    offer, shop = rng.integers(2, size=600), np.repeat(["north", "south"], 300)
    sales = rng.normal(500 + 80 * offer, 5) * np.where(shop == "south", 10, 1)
    pd.DataFrame(
        {"day": np.tile(pd.date_range("2023-01-01", periods=300), 2), "shop": shop, "offer": offer, "sales": sales}
    ).assign(closed=0).to_csv("shops.csv")


@pytest.fixture
def untrained(shops, sound, monkeypatch):
    """Training and auditing that take no time. Gives what each audit was asked, with its files read."""
    asked = []

    def audit(model, test, *_, explain, reruns, progress):
        asked.append({"explain": explain, "models": [path.read_bytes() for path in (model, *reruns)], **np.load(test)})
        return sound

    monkeypatch.setattr(fitting, "_train", lambda _, recipe, *__: fitting._Fitted(b"%d" % recipe.seed, b"{}", []))
    monkeypatch.setattr(fitting, "audit", audit)
    return asked


@pytest.mark.slow
def test_fit_learns_in_real_units_and_build_gives_the_same_audit(shops, monkeypatch, capsys):
    monkeypatch.setenv("SOURCE_DATE_EPOCH", "0")
    assert run(shlex.split(f"{FIT} --steps 150 --set num_heads=1 --set attention_stack=cross -o run/fit.zip")) == 0
    results = reportgen.read("run/fit.zip")
    assert 10 < results.need(Accuracy).mae.value < 40  # the noise alone gives 4 in the north, and 40 in the south
    assert results.need(Importance).drivers()[0].name == "offer"
    model = results.need(Overview).model
    assert (model.cores[0].heads, results.scope.series, results.provenance.period[1]) == (
        1,
        2,
        "2023-10-26 00:00",
    )
    assert not model.repairs  # so Keras's own loader restored every weight
    assert model.skip_wrapper.shares.core > 0.8  # only it sees the offer
    assert f"the BaseAttentive carries {model.skip_wrapper.shares.core:.0%}" in words(results)
    assert results.need(Attention).by_name()["cross"].layer.key_lags == (7, 6, 5, 4, 3, 2, 1)
    assert results.need(Selection).weights.keys() >= {"offer"}
    assert not results.gaps

    build = "build run/model.keras run/test.npz --train run/train.npz --history run/history.json"
    assert run(f"{build} --config run/audit.toml -o build.zip".split()) == 0
    assert Path("build.zip").read_bytes() == Path("run/fit.zip").read_bytes()
    assert run(FIT.split()) == 2
    assert "earlier run" in capsys.readouterr().err


def test_a_collapse_is_retried_and_reported(shops, monkeypatch):
    attempts = []

    def collapse_once(recipe, *_):
        attempts.append(recipe)
        return training.Trained(None, {"loss": [len(attempts)]}, collapsed=len(attempts) == 1)

    monkeypatch.setattr(training, "train", collapse_once)
    monkeypatch.setattr(training, "saved_bytes", lambda _: b"")
    monkeypatch.setattr(fitting, "audit", lambda *_, **__: None)
    files = files_of(fitting.Training())
    assert attempts[1].rate < attempts[0].rate
    assert json.loads(files["history.json"]) == {"loss": [2]}
    assert "collapsed" in tomllib.loads(files["audit.toml"].decode())["notes"][-1]


def test_the_saved_sample_does_not_depend_on_the_seed(untrained, monkeypatch):
    monkeypatch.setattr(fitting, "SAVED_WINDOWS", {"test": 20, "training": 20})
    first, second = (files_of(fitting.Training(seed=n)) for n in (0, 1))
    assert "An even sample of 20 training windows" in first["audit.toml"].decode()
    for name in ("train.npz", "test.npz"):
        np.testing.assert_equal(*(dict(np.load(io.BytesIO(files[name]))) for files in (first, second)))


def test_a_window_to_explain_is_in_the_saved_sample(untrained, monkeypatch):
    monkeypatch.setattr(fitting, "SAVED_WINDOWS", {"test": 3, "training": 3})
    days = ["2023-10-20", "2023-10-21", "2023-10-22"]
    reportgen.fit("shops.csv", **OPTIONS, explain=[f"south@{day}" for day in days])
    rows = np.array(untrained[0]["explain"]) - 1
    assert untrained[0]["series"][rows].tolist() == ["south"] * 3
    np.testing.assert_array_equal(untrained[0]["time"][rows], np.array(days, "M8[s]"))


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("--explain north@2023-02-01", "No usable window of the test period"),
        ("--explain 2023-10-20", "Name one"),
        ("--explain 500", "no window 500"),
        ("--target closed", "never changes"),
        ("--runs 18", "limit of 17"),
    ],
)
def test_what_cannot_be_done_is_refused_before_training(shops, monkeypatch, capsys, options, message):
    monkeypatch.delattr(fitting, "_train")
    assert run(f"{FIT} {options} -o r.json".split()) == 2
    assert message in capsys.readouterr().err


def test_each_run_has_its_seed_and_its_file_until_it_is_overwritten(untrained, sound):
    frame = pd.read_csv("shops.csv")
    assert reportgen.fit(frame, **OPTIONS, runs=3, seed=5, out="run") is sound
    assert untrained[0]["models"] == [b"5", b"6", b"7"]
    assert [in_run()[f"model{ending}.keras"] for ending in ("", "-2", "-3")] == [b"5", b"6", b"7"]
    with pytest.raises(reportgen.InputError, match="add overwrite"):
        reportgen.fit(frame, **OPTIONS, out="run")
    assert run(f"{FIT} --runs 2 --overwrite -o r.json".split()) == 0
    assert in_run().keys() == {*RUN_FILES, "model-2.keras"}
    reportgen.fit(frame, **OPTIONS, out="run", overwrite=True)
    assert in_run().keys() == set(RUN_FILES)


def test_the_function_has_the_options_of_the_command():
    of_command, of_function = (inspect.signature(fit).parameters.keys() for fit in (command.fit, reportgen.fit))
    assert of_command - of_function == {"overrides", "output", "fail_on", "verbose"}


@pytest.fixture
def earlier(untrained):
    """An earlier run's files."""
    Path("run").mkdir()
    for name in (*RUN_FILES, "model-2.keras", "report.html", "report.pdf", "mine.json"):
        Path("run", name).write_bytes(b"earlier")
    return in_run()


def in_run(folder="run"):
    return {path.name: path.read_bytes() for path in Path(folder).iterdir() if path.is_file()}


@pytest.mark.parametrize("stage", ["reportgen.workflows.fit.audit", "reportgen.output.json_keys.to_json"])
def test_ctrl_c_after_training_keeps_the_model_beside_the_earlier_run(earlier, monkeypatch, capsys, stage):
    def interrupt(*_, **__):
        raise KeyboardInterrupt

    monkeypatch.setattr(stage, interrupt)
    assert run(f"{FIT} --overwrite -o run/new.json".split()) == 130
    assert in_run() == earlier
    assert in_run("run/unaudited-1").keys() == set(RUN_FILES)
    assert (
        "To audit it, run: reportgen build run/unaudited-1/model.keras run/unaudited-1/test.npz"
        in capsys.readouterr().err
    )


def test_models_that_were_trained_survive_a_later_failure(untrained, monkeypatch):
    def train(_, recipe, *__):
        return fitting._Fitted(b"%f" % (1 / (2 - recipe.seed)), b"{}", [])

    monkeypatch.setattr(fitting, "_train", train)
    with pytest.raises(ZeroDivisionError, match=r"kept in run\..*--rerun run/model-2.keras"):
        reportgen.fit("shops.csv", **OPTIONS, runs=3, out="run")
    assert in_run().keys() == {*RUN_FILES, "model-2.keras"}


@pytest.mark.parametrize(
    ("column", "cell", "epoch", "said"),
    [
        ("sales", 1e20, "0", "'sales' at 2023-10-18 00:00 in the series 'south' is too far"),
        ("sky", "x" * 600, "0", "Row 591 of 'sky' has over 400 characters"),
        ("sky", "dry", "yesterday", "SOURCE_DATE_EPOCH"),
    ],
)
def test_what_would_end_the_audit_is_refused_before_training(shops, monkeypatch, column, cell, epoch, said):
    monkeypatch.delattr(fitting, "_train")
    monkeypatch.setenv("SOURCE_DATE_EPOCH", epoch)
    frame = pd.read_csv("shops.csv").assign(sky="dry")
    frame.loc[590, column] = cell
    with pytest.raises(reportgen.InputError, match=said):
        reportgen.fit(frame, **OPTIONS, past="sky")


def test_a_latin_1_file_name_and_private_windows_reach_the_config(untrained):
    name = Path("shops.csv").rename("caf\udce9.csv").name
    assert run([*FIT.replace("shops.csv", name).split(), "--no-include-windows", "-o", "r.json"]) == 0
    config = tomllib.loads(in_run()["audit.toml"].decode())
    assert (config["include_windows"], "caf" in config["split"]) == (False, True)


def test_the_test_period_does_not_choose_the_floor(untrained, monkeypatch):
    floors = []
    monkeypatch.setattr(
        fitting, "_train", lambda _, own, *__: floors.append(own.floor) or fitting._Fitted(b"", b"", [])
    )
    frame = pd.read_csv("shops.csv")
    for last in (500, -500):
        frame.loc[599, "sales"] = last
        reportgen.fit(frame, **OPTIONS)
    assert floors[0] == floors[1] is not None


def test_the_earlier_files_go_with_the_earlier_model(earlier, capsys):
    assert run(f"{FIT} --overwrite -o run/new.json".split()) == 0
    assert in_run().keys() == {*RUN_FILES, "new.json", "mine.json"}
    assert [name for name, content in in_run().items() if content == b"earlier"] == ["mine.json"]
    assert "earlier model: 'mine.json'" in capsys.readouterr().err


@pytest.mark.parametrize(
    ("argument", "message"),
    [("num_head=1", "Did you mean 'num_heads'"), ("static_input_dim=3", "table fixes it"), ("name=a+b", "be named")],
)
def test_a_mistyped_argument_leaves_no_folder(shops, capsys, argument, message):
    assert run(f"{FIT} --set {argument} -o r.json".split()) == 2
    assert message in capsys.readouterr().err
    assert not Path("run").exists()


@pytest.mark.slow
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
    first, second = (training.train(recipe, take, 21, given, silent) for given in (validation, (streams, 1e4 * target)))
    np.testing.assert_allclose(first.history["loss"], second.history["loss"], rtol=1e-4)
    best = np.argmin(first.history["val_loss"])
    assert best < 9
    forecast = first.model(list(streams.values())).numpy()[:, :, 1]
    assert np.abs(forecast + target).mean() == pytest.approx(first.history["val_mae"][best], rel=1e-4)
    assert all(head.kernel.numpy().item() > 0 for head in first.model.quantile_distribution_head.output_layers)
    assert (first.collapsed, second.collapsed) == (False, True)
