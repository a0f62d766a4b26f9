"""What ordinary models take and return, matched to the data's streams and target."""

from types import SimpleNamespace

import numpy as np
import pytest
from numpy.lib.stride_tricks import sliding_window_view

import reportgen
from reportgen import InputError
from reportgen.analyses.accuracy import Accuracy
from reportgen.data.streams import Argument, assign_streams
from reportgen.data.windows import read_windows
from reportgen.models.adapter import Batch, Layout
from reportgen.models.keras.runtime import keras
from reportgen.models.labels import as_forecasts, label_shifts
from tests.keras_backend import tiny
from tests.output.reading import words

pytestmark = pytest.mark.filterwarnings("ignore")
layers, ops = keras.layers, keras.ops
DATA = tiny.data()
PAST, FUTURE = DATA["dynamic"], DATA["future"]
ALIKE = {"dynamic": (3, 2), "future": (3, 2)}
UNLIKE = {"dynamic": (6, 2), "future": (3, 2)}
WALK = np.random.default_rng(0).normal(size=60).cumsum().astype("f4")


@pytest.mark.parametrize(
    ("shapes", "given", "streams"),
    [
        ({"unknown_reals": (3, 2), "b": (3, 2)}, ALIKE, "dynamic future"),
        ({"knownReals": (3, 2), "b": (3, 2)}, ALIKE, "future dynamic"),
        ({"dynamic_future": (3, 2), "known_past": (3, 2)}, ALIKE, "future dynamic"),
        ({"a": (3, 2), "b": (3, 2)}, ALIKE, "dynamic future"),
        ({"observed": (3, 2), "known": (6, 2)}, UNLIKE, "future dynamic"),
        ({"a": (None, 2), "b": (4,)}, {"static": (4,), "dynamic": (6, 2)}, "dynamic static"),
        ({"lags": (6,), "store": (2,)}, {"static": (2,), "dynamic": (6, 1)}, "dynamic static"),
    ],
)
def test_streams_go_by_shape_then_name_then_order(shapes, given, streams):
    assert assign_streams([Argument(*item) for item in shapes.items()], given) == streams.split()


@pytest.mark.parametrize(
    ("shapes", "given", "message"),
    [
        ({"past": (3, 2), "future": (6, 2)}, UNLIKE, "named like the dynamic stream, but by shape it is the future"),
        ({"load": (6, 1), "weather": (6, 2)}, {"dynamic": (6, 3)}, "2 past inputs.*Join their columns"),
        ({"": (5,)}, {"dynamic": (6, 1)}, r"takes \(5,\) a window, but the data has dynamic \(6, 1\)"),
    ],
)
def test_streams_that_cannot_be_assigned_are_refused(shapes, given, message):
    with pytest.raises(InputError, match=message):
        assign_streams([Argument(*item) for item in shapes.items()], given)


@pytest.mark.parametrize(("shape", "features"), [((6,), 1), ((1, 6), 1), ((12,), 2), ((6, 2, 1), 2)])
def test_a_model_gets_the_past_in_its_own_shape(shape, features):
    data = {"dynamic": PAST[..., :features]}
    model = keras.Sequential([keras.Input(shape), layers.Flatten(), layers.Dense(1)])
    kernel = model.layers[-1].kernel.numpy().reshape(6, features)
    with tiny.adapter(model, data) as adapter:
        forecast, gradients = adapter.gradient(Batch(data), np.zeros(10, int))
        assert adapter.description.flattened == (("dynamic",) if shape == (12,) else ())
    np.testing.assert_allclose(forecast, (data["dynamic"] * kernel).sum(axis=(1, 2)), atol=1e-5)
    np.testing.assert_allclose(gradients["dynamic"][0], kernel, atol=1e-6)


class Optional(keras.Model):
    def __init__(self):
        super().__init__()
        self.ahead = layers.Dense(1)

    def call(self, past, states=None, future=None, training=None):
        return past[:, -3:, 0] + (0 if future is None else self.ahead(future)[..., 0])


def test_an_optional_argument_gets_its_stream_and_is_missed():
    model, data = Optional(), {"dynamic": PAST, "future": FUTURE}
    without = model(PAST)
    with tiny.adapter(model, {"dynamic": PAST}) as adapter:
        np.testing.assert_allclose(adapter.forecast(Batch(data))[..., 0, 0], without, atol=1e-6)
    with pytest.raises(InputError, match="trained without 'future'"), tiny.adapter(model, data):
        pass
    assert not model.weights
    model = Optional()
    with_future = model(PAST, future=FUTURE)
    with tiny.adapter(model, data) as adapter:
        np.testing.assert_allclose(adapter.forecast(Batch(data))[..., 0, 0], with_future, atol=1e-6)
    with pytest.raises(InputError, match="optional argument 'future'"), tiny.adapter(model, {"dynamic": PAST}):
        pass


def test_an_optional_input_may_be_absent():
    class Adding(keras.Layer):
        def call(self, past, extra=None):
            return past[:, -3:, 0] + (0 if extra is None else extra[..., 0])

    past, extra = keras.Input((6, 2)), keras.Input((3, 2), optional=True)
    model = keras.Model([past, extra], Adding()(past, extra))
    for data, added in (({"dynamic": PAST}, 0), ({"dynamic": PAST, "future": FUTURE}, FUTURE[..., 0])):
        with tiny.adapter(model, data) as adapter:
            np.testing.assert_allclose(adapter.forecast(Batch(data))[..., 0, 0], PAST[:, -3:, 0] + added, atol=1e-6)


@pytest.mark.parametrize(
    ("outputs", "name"),
    [
        (lambda y: {"sigma": ops.exp(y), "mu": y}, "mu"),
        (lambda y: {"other": 2 * y, "predictions": y}, "predictions"),
        (lambda y: [layers.Softmax(name="a")(y), layers.Identity(name="b")(y)], "b"),
        (lambda y: [layers.Dense(5, name="a")(y), layers.Identity(name="b")(y)], "b"),
    ],
)
def test_the_forecast_is_found_among_several_outputs(outputs, name):
    past, data = keras.Input((6, 2)), {"dynamic": PAST, "target": FUTURE[..., 0]}
    with tiny.adapter(keras.Model(past, outputs(past[:, -3:, 0])), data) as adapter:
        assert adapter.description.chosen_output == name
        np.testing.assert_array_equal(adapter.forecast(Batch(data))[..., 0, 0], PAST[:, -3:, 0])


@pytest.mark.parametrize(("returned", "given"), [((2,), (1, 2)), ((1, 2), (2,))])
def test_one_step_of_several_series(returned, given):
    model = tiny.around(lambda x: layers.Reshape(returned)(x[:, -1]), PAST)
    data = {"dynamic": PAST, "target": PAST[:, 0].reshape(10, *given)}
    with tiny.adapter(model, data) as adapter:
        np.testing.assert_array_equal(adapter.forecast(Batch(data))[:, :, 0], PAST[:, -1:])
        np.testing.assert_array_equal(as_forecasts(read_windows(data), adapter).target, PAST[:, :1])


def test_only_labels_beyond_the_window_are_audited():
    spans = sliding_window_view(WALK, 10)[..., None]
    data = {"dynamic": spans[:, :8], "target": spans[:, 2:], "baseline_own": spans[:, 2:] + np.arange(8)[:, None]}
    results = reportgen.audit(tiny.around(lambda x: 1 * x, data["dynamic"]), data, data)
    accuracy = results.need(Accuracy)
    assert accuracy.mae.value == pytest.approx(np.abs(spans[:, 8:] - spans[:, 6:8]).mean(), rel=1e-4)
    cut = as_forecasts(read_windows(data), SimpleNamespace(layout=Layout(2), description=SimpleNamespace(last_steps=2)))
    np.testing.assert_allclose(cut.challengers["own"], spans[:, 8:] + [[6], [7]], atol=1e-5)
    assert "only the last 2 steps of its output" in words(results)


def test_labels_that_hold_the_whole_horizon_at_every_step():
    spans = sliding_window_view(WALK, 11)
    data = {"dynamic": spans[:, :8, None], "target": 2 * sliding_window_view(spans[:, 1:], 3, axis=1) + 1}
    with tiny.adapter(tiny.around(lambda x: x * np.float32([1, 2, 3]), data["dynamic"]), data) as adapter:
        np.testing.assert_allclose(adapter.forecast(Batch(data))[..., 0, 0], spans[:, 7:8] * [1, 2, 3], rtol=1e-6)
        target = as_forecasts(read_windows(data), adapter).target
    np.testing.assert_allclose(target[..., 0], 2 * spans[:, 8:] + 1)


@pytest.mark.parametrize("series", [WALK, np.arange(60.0), np.sin(np.arange(60) * np.pi / 3)])
def test_a_true_future_as_long_as_the_window_is_not_cut(series):
    spans = sliding_window_view(series, 16)[..., None]
    assert label_shifts(read_windows({"dynamic": spans[:, :8], "target": spans[:, 8:]})) == [None]
