"""The adapter is the model's own function, with its true slopes, or the model is refused."""

import logging
import sys
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

from reportgen import InputError
from reportgen.models.adapter import Batch
from reportgen.models.keras.runtime import keras, tf
from reportgen.models.keras.session import session_options
from tests.keras_backend import tiny

pytestmark = pytest.mark.filterwarnings("ignore")
layers, ops = keras.layers, keras.ops
PAST = tiny.data(count=300)["dynamic"]
DATA = Batch({"dynamic": PAST})


class Sampling(layers.Dropout):
    def call(self, inputs):
        return super().call(inputs, training=True)


def applying(function):
    return tiny.around(layers.Lambda(function, (6, 2)), PAST)


@pytest.mark.parametrize(
    ("model", "message"),
    [
        (lambda: applying(lambda x: 1013 + 5 * x + 0.2 * tf.random.normal(tf.shape(x))), "is random"),
        (lambda: applying(lambda x: 1e-9 * (x + tf.random.normal(tf.shape(x)))), "is random"),
        (lambda: applying(lambda x: x + keras.random.normal(ops.shape(x))), "is random"),
        (lambda: tiny.around(Sampling(0.2, seed=1), PAST), "is random"),
        (lambda: applying(lambda x: 1013 + x - ops.mean(x, axis=0)), "mixes the windows"),
        (lambda: keras.Sequential([keras.Input(batch_shape=(4, 6, 2)), layers.GRU(2, stateful=True)]), "is stateful"),
    ],
)
def test_a_model_that_is_no_function_of_one_window_is_refused(model, message):
    built = model()
    data = DATA | {"target": np.asarray(built(PAST[:4])).repeat(75, axis=0)}
    with pytest.raises(InputError, match=message), tiny.adapter(built, data):
        pass


def test_a_trace_that_differs_in_one_late_window_is_not_used():
    past = PAST.copy()
    past[211, :3] = 0
    model = applying(lambda x: 1000 + (x if tf.executing_eagerly() else tf.where(x == 0, 0.1, x)))
    with tiny.adapter(model, {"dynamic": past}) as adapter:
        np.testing.assert_array_equal(adapter.forecast(Batch({"dynamic": past}))[:, :, 0], 1000 + past)
        assert (adapter.capture, adapter.gradient) == (None, None)
        assert "forecasts differently" in adapter.gaps["attention"].detail


def test_a_failed_trace_is_logged_with_its_traceback(caplog):
    model = applying(lambda x: x if tf.executing_eagerly() else 1 / 0)
    with caplog.at_level(logging.DEBUG, "reportgen"), tiny.adapter(model, DATA) as adapter:
        assert "division by zero" in adapter.gaps["gradients"].detail
    assert [record.exc_info[0] for record in caplog.records if record.name == "reportgen"] == [ZeroDivisionError]


@pytest.mark.parametrize("policy", ["mixed_float16", "mixed_bfloat16"])
def test_short_floats_are_read_and_not_taken_for_noise(policy):
    model = tiny.around(lambda x: layers.MultiHeadAttention(2, 4, dtype=policy)(x, x), PAST)
    with tiny.adapter(model, DATA) as adapter:
        np.testing.assert_allclose(adapter.forecast(DATA)[:, :, 0], ops.cast(model(PAST), "float32"), atol=0.02)
        np.testing.assert_allclose(adapter.capture(Batch({"dynamic": PAST[:8]})).attention[0].sum(axis=3), 1, atol=0.02)
        assert adapter.layers[0].key_lags == (6, 5, 4, 3, 2, 1)


def test_gradients_see_through_stop_gradient():
    model = tiny.around(lambda x: x[:, -1, :1] + 6 * ops.stop_gradient(ops.mean(x[..., 1:], axis=1)), PAST)
    with tiny.adapter(model, DATA) as adapter:
        gradients = adapter.gradient(Batch({"dynamic": PAST[:1]}), np.zeros(1, int))[1]["dynamic"][0]
    np.testing.assert_allclose(gradients.T, [[0, 0, 0, 0, 0, 1], [1] * 6], atol=1e-6)


def test_gradients_see_through_stop_gradient_in_a_loop():
    class Adding(keras.Layer):
        state_size = 2

        def call(self, step, states):
            return (total := ops.stop_gradient(states[0]) + step), [total]

    with tiny.adapter(tiny.around(layers.RNN(Adding()), PAST), DATA) as adapter:
        gradients = adapter.gradient(Batch({"dynamic": PAST[:1]}), np.zeros(1, int))[1]["dynamic"][0]
    np.testing.assert_allclose(gradients.T, [[1] * 6, [0] * 6], atol=1e-6)


def test_every_bias_is_counted_and_zero_weights_forecast_zero():
    model = tiny.around(
        lambda x: layers.MultiHeadAttention(1, 2)(z := layers.LSTM(2, return_sequences=True)(x), z), PAST
    )
    with tiny.adapter(model, DATA) as adapter:
        assert (adapter.description.bias_vectors, adapter.description.initial_bias_vectors) == (5, 5)
        assert not adapter.reweighted(None)(Batch({"dynamic": PAST[:4]}), np.zeros(4, int))[0].any()


def test_threads_can_share_a_trace():
    interval = sys.getswitchinterval()
    with tiny.adapter(tiny.around(lambda x: 2 * x, PAST), DATA, batch=2) as adapter, ThreadPoolExecutor(8) as pool:
        sys.setswitchinterval(1e-6)
        try:
            forecasts = list(pool.map(adapter.forecast, [DATA] * 16))
        finally:
            sys.setswitchinterval(interval)
    np.testing.assert_array_equal(np.array(forecasts)[:, :, :, 0], [2 * PAST] * 16)


@pytest.mark.parametrize(("shown", "count", "listing"), [([], 0, ""), (["b"], 1, "1"), (["a", "b"], 2, "0,1")])
def test_the_session_uses_only_the_gpus_that_the_process_shows(monkeypatch, shown, count, listing):
    monkeypatch.setattr(tf.config, "list_physical_devices", lambda _: ["a", "b"])
    monkeypatch.setattr(tf.config, "get_visible_devices", lambda _: shown)
    monkeypatch.setattr(tf.config, "get_logical_device_configuration", lambda _: None)
    monkeypatch.setattr(tf.config.experimental, "get_memory_growth", lambda _: True)
    options = session_options()
    assert (options.device_count["GPU"], options.gpu_options.visible_device_list) == (count, listing)
    assert options.gpu_options.allow_growth == bool(shown)
