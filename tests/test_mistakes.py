"""Each check on a real Keras model: once with its mistake planted, and once without."""

import numpy as np
import pytest

import reportgen
from reportgen.analyses.attention import Attention
from reportgen.analyses.registry import CHECKS
from reportgen.models.keras.runtime import keras
from reportgen.results.findings import worst_status
from tests import sound
from tests.keras_backend import tiny
from tests.output.reading import words

pytestmark = pytest.mark.filterwarnings("ignore")
layers, ops = keras.layers, keras.ops
LOOKBACK, HORIZON, DAYS = 8, 3, 900
CONFIG = {"direction": {"price": "down"}, "expect": {"price": "high"}, "quantiles": sound.LEVELS}
VOUCHED = CONFIG | {"features": {"price": {"known_ahead": True}}}


def sales(twist=lambda day, price: 0, noise=0.3, **more):
    """Half of the value three days before, less the price, and some noise."""
    rng, day = np.random.default_rng(0), np.arange(DAYS)
    price, y = rng.standard_normal(DAYS), np.full(DAYS, 20.0)
    shocks = noise * rng.standard_normal(DAYS) + twist(day, price)
    for t in day[HORIZON:]:
        y[t] = 10 + 0.5 * y[t - HORIZON] - price[t] + shocks[t]
    future = {"price": price, "other": rng.standard_normal(DAYS)} | {name: make(y) for name, make in more.items()}
    return sound.cut(y, future, LOOKBACK, HORIZON)


def linear(memory=0.5, price=-1.0, level=10.0, width=0.3, lagged=lambda past: past[:, -HORIZON:]):
    past, future = inputs = keras.Input((LOOKBACK, 1)), keras.Input((HORIZON, 2))
    hidden, head = layers.Dense(1), layers.Dense(3)
    model = keras.Model(inputs, head(hidden(ops.concatenate([lagged(past), future], axis=2)))[..., None])
    hidden.set_weights([np.array([[memory], [price], [0]]), np.array([level])])
    head.set_weights([np.ones((1, 3)), width * np.array([-1.2816, 0, 1.2816])])
    return model


def audit(model=None, data=None, split=sound.by_time, edit=lambda test: test, **options):
    train, test = split(data or sales())
    return reportgen.audit(model or linear(), edit(test), train, **{"config": VOUCHED} | options)


def shuffled(data):
    order = np.random.default_rng(0).permutation(len(data["target"]))
    return sound.take(data, order[250:]), sound.take(data, order[:250])


def memorised():
    """A wide network, trained until it knows its few windows by heart."""
    train, test = sound.by_time(sales(noise=1.0))
    train, inputs = sound.take(train, slice(None, None, 12)), [keras.Input((LOOKBACK, 1)), keras.Input((HORIZON, 2))]
    keras.utils.set_random_seed(0)
    flat = layers.Concatenate()([layers.Flatten()(inputs[0] - 20), layers.Flatten()(inputs[1])])
    model = keras.Model(inputs, 20 + layers.Dense(HORIZON)(layers.Dense(128, "relu")(flat)))
    model.compile(keras.optimizers.Adam(0.01), "mse", steps_per_execution=100)
    repeats = np.arange(300 * len(train["target"])) % len(train["target"])
    streams = [train[stream][repeats] for stream in ("dynamic", "future")]
    model.fit(streams, train["target"][repeats], batch_size=len(train["target"]), verbose=0)
    return reportgen.audit(model, test, train)


def untrained():
    streams = tiny.data(count=12)
    model = tiny.unbuilt(streams)
    model(list(streams.values()))
    return reportgen.audit(model, streams)


def attending(sharpness=2.0, heads=(1, -1), keys=lambda past: past, skip=0.0, jump=0.0):
    """Each head picks out the largest or the smallest past values, and the forecast is the sum of what they pick."""
    values, past = np.random.default_rng(0).standard_normal((200, 12, 1)).astype("f4"), keras.Input((12, 1))
    attention = layers.MultiHeadAttention(len(heads), 1, use_bias=False)
    picked = attention(ops.ones_like(past[:, :2]), keys(past))
    model = keras.Model(past, picked + skip * past[:, -1:] + jump * ops.sign(past[:, :1]))
    ones = np.ones((1, len(heads), 1))
    outputs = np.where(heads, 1, 0.05).reshape(-1, 1, 1)  # flat heads add only a little of the average
    attention.set_weights([sharpness * np.reshape(heads, ones.shape), ones, ones, outputs])
    return reportgen.audit(model, {"dynamic": values}, windows=40 if jump else 256)


def sink(past):
    return ops.zeros_like(past) + np.eye(12, 1, dtype="f4")


def with_idle_weights():
    past = keras.Input((LOOKBACK, 1))
    model = keras.Model(past, past[:, -HORIZON:] + 0 * layers.Dense(1)(past[:, -HORIZON:]))
    return reportgen.audit(model, {"dynamic": sales()["dynamic"]})


def rippled():
    inputs = keras.Input((LOOKBACK, 1)), keras.Input((HORIZON, 2))
    model = keras.Model(inputs, linear()(inputs) + 0.02 * ops.sin(300 * inputs[1][..., 1:, None]))
    return reportgen.audit(model, sales(), config=CONFIG, windows=100)


def misweighted():
    """Only one static input varies to speak of, and the selection network's weights are turned against it."""
    streams = tiny.data(count=60)
    streams = {
        "static": streams["static"] * np.float32([1, 1e-4]),
        **{s: 1e-4 * streams[s] for s in ("dynamic", "future")},
    }
    model = tiny.model(streams)
    selection = model.static_processor._vsn
    for _ in range(2):
        model(list(streams.values()))
        if selection.variable_importances_.numpy()[:, 0].mean() > 0.5:
            selection.variable_importance_dense.kernel.assign(-selection.variable_importance_dense.kernel)
    return reportgen.audit(model, streams)


def last_value(past):
    return ops.repeat(past[:, -1:], HORIZON, axis=1)


def point_forecast(model):
    return keras.Model(model.inputs, model.outputs[0][:, :, 1])


def partly_unpriced(test):
    return test | {"future": np.where(np.arange(len(test["future"]))[:, None, None] % 5, test["future"], np.nan)}


def second_output_in_cents(factor=100):
    model, data = point_forecast(linear()), sales()
    both = keras.Model(model.inputs, ops.concatenate([model.outputs[0], factor * model.outputs[0]], axis=2))
    return audit(both, data | {"target": np.tile(data["target"].reshape(-1, HORIZON, 1), 2)}, config=None)


def late(day):
    return day > 0.9 * DAYS


MISTAKES = {
    "held-out": ("fail", lambda: audit(split=shuffled)),
    "target-leak": ("fail", lambda: audit(data=sales(other=lambda y: np.log(np.roll(y, 1))))),
    "known-in-time": ("warn", lambda: audit(config=CONFIG)),
    "forecasts-aligned": ("fail", lambda: audit(linear(memory=50, price=-100, level=1000))),
    "unbiased": ("warn", lambda: audit(point_forecast(linear(level=13)), config=None)),
    "generalises": ("warn", memorised),
    "drift": ("warn", lambda: audit(edit=lambda test: test | {"future": test["future"] + [2, 0]})),
    "data-consistent": ("warn", lambda: audit(edit=lambda test: sound.take(test, np.arange(400) % 200))),
    "weights-trained": ("fail", untrained),
    "forecast-varies": ("fail", lambda: audit(linear(memory=1e-4, price=0, level=20))),
    "forecasts-complete": ("warn", lambda: audit(edit=partly_unpriced)),
    "other-outputs": ("warn", second_output_in_cents),
    "beats-baseline": ("fail", lambda: audit(linear(price=-0.5))),
    "more-than-echo": ("warn", lambda: audit(linear(memory=1, price=-0.05, level=0, lagged=last_value))),
    "weak-spots": ("warn", lambda: audit(data=sales(lambda day, price: 1.5 * (day % 7 == 6)))),
    "stable-over-time": ("warn", lambda: audit(data=sales(lambda day, price: 1.5 * price * late(day)))),
    "forecasts-possible": ("warn", lambda: audit(linear(price=-15))),
    "quantiles-calibrated": ("warn", lambda: audit(linear(width=0.1))),
    "uses-history": ("warn", lambda: audit(linear(memory=1e-3, level=20))),
    "direction-met": ("warn", lambda: audit(linear(price=1))),
    "expectations-met": ("warn", lambda: audit(linear(price=-0.001))),
    "attention-has-pattern": ("warn", lambda: attending(sharpness=0.05)),
    "attention-matters": ("warn", lambda: attending(skip=500)),
    "attention-faithful": ("warn", lambda: attending(sharpness=6, keys=sink, skip=1)),
    "heads-differ": ("warn", lambda: attending(heads=(1, 1.02))),
    "vsn-agrees": ("warn", misweighted),
    "methods-agree": ("warn", rippled),
    "stable-across-runs": ("warn", lambda: audit(reruns=linear(price=1))),
    "ig-complete": ("fail", lambda: attending(jump=1)),
    "depends-on-weights": ("fail", with_idle_weights),
}


@pytest.mark.parametrize("check", CHECKS)
def test_the_mistake_is_caught_and_reaches_the_verdict(check):
    status, planted = MISTAKES[check]
    results = planted()
    assert worst_status(results.findings, check) == status
    assert {results.verdict.model, results.verdict.explanations} & (
        {"stop"} if status == "fail" else {"stop", "caution"}
    )
    assert words(results)


def test_a_sound_forecaster_raises_nothing():
    results = audit(reruns=[linear(memory=0.45, level=11, price=-1.1)])
    statuses = {check: worst_status(results.findings, check) for check in CHECKS}
    assert statuses.pop("unbiased") == "skipped"  # for a median
    assert statuses.pop("other-outputs") == "skipped"
    assert second_output_in_cents(factor=1).status("other-outputs") == "pass"
    assert audit(point_forecast(linear()), config=None).status("unbiased") == "pass"
    assert {check for check, status in statuses.items() if status != "pass"} == {
        *("attention-has-pattern", "attention-matters", "attention-faithful", "heads-differ", "vsn-agrees")
    }
    assert set(statuses.values()) == {"pass", "skipped"}


def test_one_sharp_head_among_many_is_believed_by_name():
    results = attending(heads=(1, *[0] * 31))
    assert results.need(Attention).layers[0].entropy > 0.98
    assert "believe only the maps of head 1 of" in words(results)
    assert {finding.status for finding in results.findings if finding.check.startswith("attention")} == {"pass"}


def test_a_head_that_adds_a_constant_is_not_needed_and_not_believed():
    results = attending(sharpness=6, keys=sink, skip=1)
    assert [effect.change.value for effect in results.need(Attention).layers[0].heads_patched] == [0, 0]
    assert (results.verdict.explanations, results.verdict.pictures[0]) == ("stop", "attention")
    assert "what they point at is not what drives the forecast" in words(results)


def test_a_skip_connection_does_not_hide_what_was_learned():
    past = keras.Input((LOOKBACK, 1))
    keras.utils.set_random_seed(0)
    model = keras.Model(past, past[:, -1] + 0.01 * layers.Dense(HORIZON)(layers.Flatten()(past)))
    assert reportgen.audit(model, {"dynamic": sales()["dynamic"]}).finding("depends-on-weights").status == "pass"
