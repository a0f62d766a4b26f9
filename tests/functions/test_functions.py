"""Functions of NumPy arrays, as people write them."""

import json
import sys
from collections import namedtuple
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import Ridge

import reportgen
from reportgen import InputError
from reportgen.analyses.importance import Importance
from reportgen.cli.main import run
from reportgen.data.model_file import ModelFile
from reportgen.data.model_source import read_model
from reportgen.models.adapter import Batch
from reportgen.models.keras import choice
from reportgen.output import html
from reportgen.workflows.verify import mismatched_sources
from tests import sound
from tests.functions.opened import FUTURE, PAST, STATIC, STREAMS, adapter, forecast
from tests.output.reading import words

LAST = PAST[:, -3:, 0]
RIDGE = Ridge().fit(PAST.reshape(len(PAST), -1), LAST)


def mix(static, dynamic, future, gain=1):
    return gain * (static[:, :1] + 2 * dynamic[:, -3:, 0] + 3 * future[..., 1])


class Mixer:
    def __call__(self, a, b, c):
        return mix(a, b, c)

    def predict(self, x_future, x_past, x_static, verbose=0):
        return mix(x_static, x_past, x_future)


@pytest.mark.parametrize(
    "function",
    [
        mix,
        partial(mix, gain=1),
        Mixer(),
        Mixer().predict,
        lambda future, static, dynamic: mix(static, dynamic, future),
        lambda *, dynamic, future=None, static=None: mix(static, dynamic, future),
        lambda s, d, f, /: mix(s, d, f),
        lambda s, future, d: mix(s, d, future),
        lambda *streams: mix(*streams),
        lambda first, *others: mix(first, *others),
        lambda **streams: mix(**streams),
        lambda dynamic, **others: mix(dynamic=dynamic, **others),
    ],
)
def test_each_stream_reaches_its_parameter(function):
    np.testing.assert_array_equal(forecast(function, STREAMS), mix(STATIC, PAST, FUTURE))


def test_a_stream_that_the_data_lacks_is_not_given():
    def function(static=None, dynamic=None, future=None):
        assert static is future is None
        return dynamic[:, -3:, 0]

    np.testing.assert_array_equal(forecast(function), LAST)


@pytest.mark.parametrize(
    "form",
    [
        lambda y: y.astype("f8"),
        lambda y: y.tolist(),
        list,
        pd.DataFrame,
        lambda y: pd.DataFrame(y).astype("Float64"),
        lambda y: [y[..., None]],
        lambda y: {"sigma": y * 0, "forecast": y},
        lambda y: namedtuple("Answer", "std mean")(y * 0, y),
        lambda y: (y, "ok", 0.5),
        lambda y: [y, y * 0 + 1 / 3],
        np.squeeze,
    ],
)
def test_forecasts_come_in_any_form(form):
    with adapter(lambda x: form(x[:, -3:, 0])) as opened:
        for count in (1, 3, 40):
            np.testing.assert_array_equal(opened.forecast(Batch({"dynamic": PAST[:count]}))[..., 0, 0], LAST[:count])


def test_a_function_may_change_its_input_and_reuse_its_output():
    buffer = np.empty((5000, 3), "f4")

    def function(dynamic):
        dynamic *= 2
        buffer[: len(dynamic)] = dynamic[:, -3:, 0]
        return buffer[: len(dynamic)]

    many = np.random.default_rng(0).standard_normal((9000, 6, 2)).astype("f4")
    before = many.copy()
    with adapter(function) as opened:
        np.testing.assert_array_equal(opened.forecast(Batch({"dynamic": many}))[..., 0, 0], 2 * before[:, -3:, 0])
    np.testing.assert_array_equal(many, before)


@pytest.mark.parametrize(
    ("model", "data", "message"),
    [
        (lambda x: x[:, -3:, 0] + np.random.default_rng().normal(0, 0.1, (len(x), 3)), None, "is random"),
        (lambda x: x[:, -3:, 0] - x.mean(), None, "mixes the windows"),
        (lambda x: x[:, -3:, 0].T, None, r"32 windows.*shape \(3, 32\)"),
        (lambda x: LAST[:32], None, "returns forecasts for 32"),
        (lambda x: [x[:, n, 0] for n in range(3)], None, "returns 3 tensors.*output = "),
        (lambda x: None, None, "returns None"),
        (lambda x: ["high"] * len(x), None, "no array of numbers"),
        (lambda x: x[:, :, 5], None, r"fails on the windows.*out of bounds.*dynamic \(windows, 6, 2\)"),
        (lambda dynamic, future: 0, {"static": STATIC, "dynamic": PAST}, "has no 'future' array"),
        (lambda a, b: a, STREAMS, r"takes \(a, b\).*one that takes \(static, dynamic, future\)"),
        (lambda a, b: 0, None, r"takes \(a, b\), but the data has dynamic"),
        (RIDGE, None, "is a Ridge.*lambda dynamic: model.predict"),
        (RIDGE.predict, None, "dim 3.*lambda dynamic: model.predict"),
        (Mixer, None, "the class Mixer"),
        ({"weight": 1}, None, "load them into the model"),
    ],
)
def test_what_cannot_be_audited_is_told_why(model, data, message):
    with pytest.raises(InputError, match=message):
        forecast(model, data)


@pytest.mark.parametrize(
    ("function", "config", "expected"),
    [
        (lambda past_returns: past_returns[:, :3, 0], {}, PAST[:, :3, 0]),
        (lambda x: x[:, :3, 0], {}, PAST[:, :3, 0]),
        (lambda future_covariates: future_covariates[..., 0], {}, FUTURE[..., 0]),
        (
            lambda a, b: a[..., 0] + b[:, :1],
            {"arguments": {"a": "future", "b": "static"}},
            FUTURE[..., 0] + STATIC[:, :1],
        ),
        (lambda x: {"a": x[:, :3, 0], "b": x[:, 3:, 0]}, {"output": "b"}, PAST[:, 3:, 0]),
    ],
)
def test_a_function_may_leave_streams_out_and_the_config_may_say_which_is_which(function, config, expected):
    np.testing.assert_array_equal(forecast(function, STREAMS, config), expected)


def strongest_period(dynamic):
    """Of the whole batch, as TimesNet takes it. Any large part of a batch has the same."""
    period = 1 + np.abs(np.fft.rfft(dynamic[..., 0] + np.array([1, -1] * 3))).mean(axis=0)[1:].argmax()
    return dynamic[:, -period, :1].repeat(3, axis=1)


def seeded(dynamic):
    return dynamic[:, -3:, 0] + np.random.default_rng(0).normal(size=(len(dynamic), 3))


@pytest.mark.parametrize(
    ("model", "said"),
    [
        (strongest_period, "mixes the windows.*stored statistics"),
        (seeded, "fixed seed.*median or quantiles"),
        (lambda dynamic: sys.exit(0), "calls sys.exit"),
    ],
)
def test_a_forecast_that_is_not_the_windows_own_is_refused(model, said):
    with pytest.raises(InputError, match=said):
        forecast(model)


@pytest.mark.parametrize("steps", [3, 5])
def test_quantiles_before_steps_are_refused(steps):
    config, offsets = {"quantiles": [0.1, 0.5, 0.9]}, np.array([-1, 0, 1])
    with pytest.raises(InputError, match="exchange the axes"):
        forecast(lambda dynamic: dynamic[:, None, :steps, 0] + offsets[:, None], config=config)
    found = forecast(lambda dynamic: dynamic[:, :steps, :1] + offsets, config=config)
    np.testing.assert_allclose(found, PAST[:, :steps, 0] - 1, atol=1e-6)


def test_large_values_give_the_audit_of_small_ones():
    rng = np.random.default_rng(0)
    x = rng.normal(size=400)
    data = sound.cut(2 * x + 0.3 * rng.normal(size=400), {"x": x}, 12, 4)
    small, large = (
        reportgen.audit(
            lambda dynamic, future: dynamic.mean(axis=1) + 2 * future[..., 0],
            data | {key: data[key] + level for key in ("dynamic", "target")},
        )
        for level in (100, 1e9)
    )
    numbers = [{k: v for k, v in reportgen.metrics(own).items() if k != "wape"} for own in (small, large)]
    assert numbers[1] == pytest.approx(numbers[0], rel=0.02)


def test_a_long_id_reaches_the_model_whole():
    ids = 20240101001 + np.arange(40)[:, None] % 3
    found = forecast(lambda static, dynamic: (static - 20240101000) * np.ones(3), {"dynamic": PAST, "static": ids})
    np.testing.assert_array_equal(found[:, 0], 1 + np.arange(40) % 3)


def two_outputs(dynamic):
    return np.stack([0.1 * dynamic[:, -3:, 0], 80 + dynamic[:, -3:, 1]], axis=2)


def test_each_output_has_its_own_scale():
    data, logged = {"dynamic": PAST, "target": two_outputs(PAST) + 0.5}, {"target": {"transform": "log"}}
    plain = reportgen.audit(two_outputs, data, config=logged)
    scaled = reportgen.audit(two_outputs, data, config=logged | {"outputs": {"1": {"scale": 10, "unit": "%"}}})
    errors = [[own.mae for own in results.analyses["outputs"].outputs] for results in (plain, scaled)]
    first = np.mean(np.exp(0.1 * PAST[:, -3:, 0]) * (np.exp(0.5) - 1))
    np.testing.assert_allclose(errors, [[first, 0.5], [first, 5]], rtol=1e-4)
    assert "1 (as the model gives it)" in words(plain)


def test_one_target_beside_several_outputs_needs_its_index():
    data = {"dynamic": PAST, "target": two_outputs(PAST)[..., 1] + 0.5}
    with pytest.raises(InputError, match="Say which output forecasts it with output_index"):
        reportgen.audit(two_outputs, data)
    results = reportgen.audit(two_outputs, data, output_index=1)
    assert [own.mae for own in results.analyses["outputs"].outputs] == [None, pytest.approx(0.5, rel=1e-4)]
    assert "no actual values" in words(results)


def test_an_audit_has_permutation_importance_and_says_what_it_lacks():
    past = np.random.default_rng(1).standard_normal((500, 6, 2)).astype("f4")
    results = reportgen.audit(lambda dynamic: 2 * dynamic[:, -3:, 0], {"dynamic": past})
    used, unused = (driver.effect.change.value for driver in results.need(Importance).features)
    assert (used, unused) == (pytest.approx(4 / np.sqrt(np.pi), rel=0.1), 0)  # twice the mean |X - Y|
    assert {gap.reason for gap in results.gaps.values()} == {"missing"}
    statuses = {finding.check: finding.status for finding in results.findings}
    assert statuses["weights-trained"] == statuses["ig-complete"] == statuses["attention-matters"] == "skipped"
    page = html.print_page(results, {})
    assert "is a function: the audit sees" in page
    assert "Keras" not in page


def test_a_named_function_is_audited_and_verified_by_its_forecasts(folder, capsys, monkeypatch):
    monkeypatch.delitem(sys.modules, "own_functions", raising=False)
    Path("own_functions.py").write_text(
        "def last(dynamic=None): return dynamic[:, -3:, 0]\ndef other(): return lambda x: x[:, -3:, 1]"
    )
    np.savez("test.npz", dynamic=PAST)
    assert run(["build", "own_functions:last", "test.npz", "-o", "a.zip", "-o", "a.json"]) == 0
    assert [f["permutation"] > 0 for f in json.loads(Path("a.json").read_text())["features"]] == [True, False]
    assert run(["verify", "a.zip", "--model", "own_functions:other", "--data", "test.npz"]) == 1
    assert run(["verify", "a.zip", "--model", "own_functions:last"]) == 2
    assert "Add --data" in capsys.readouterr().err
    assert run(["verify", "a.zip", "--model", "own_functions:last", "--data", "test.npz"]) == 0


@pytest.mark.parametrize("name", ["model.pt", "model.PTH", "last.ckpt", "forest.joblib"])
def test_a_pickle_is_never_opened(folder, name):
    Path(name).write_bytes(b"cbuiltins\nopen\n(Vunpickled\nVw\ntR.")
    with pytest.raises(InputError, match=r"pickle.*package\.module:name"):
        read_model(name)
    assert not Path("unpickled").exists()


def test_without_pytorch_the_error_gives_the_install_command(folder, monkeypatch):
    monkeypatch.setitem(sys.modules, "torch", None)
    Path("needs_torch.py").write_text("import torch")
    with pytest.raises(InputError, match="pip install 'torch"):
        read_model("needs_torch:model")
    monkeypatch.delitem(sys.modules, "keras", raising=False)
    with pytest.raises(InputError, match=r"saved on the torch backend.*pip install 'torch"):
        choice.choose_backend(ModelFile(Path("model.keras"), {}, [], "3.16.0", "torch"))


def test_annotations_may_name_what_is_not_imported():
    def model(dynamic: Tensor) -> Tensor:  # noqa: F821
        return dynamic[:, -1]

    past = np.random.default_rng(0).normal(size=(40, 4, 1))
    assert reportgen.audit(model, {"dynamic": past, "target": past[:, -1]}).analyses["accuracy"].mae.value == 0


def test_a_function_is_verified_across_rounding_but_not_across_a_change(folder):
    np.savez("test.npz", dynamic=PAST)
    results = reportgen.audit(lambda dynamic: dynamic[:, :3, 0], "test.npz")
    models = (lambda dynamic, error=error: dynamic[:, :3, 0] * (1 + error) for error in (3e-7, 3e-3))
    assert [len(list(mismatched_sources(results, model, "test.npz", None))) for model in models] == [0, 1]
