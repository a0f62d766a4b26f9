"""Attention of any make: read, ablated and patched as its formula says, and labelled by lag only where that is true."""

import numpy as np
import pytest
from scipy.special import softmax

import reportgen
from reportgen.models.adapter import Batch
from reportgen.models.interventions import ActivationPatch, UniformAblation
from reportgen.models.keras.runtime import keras, tf
from tests.keras_backend import tiny
from tests.output.reading import words

pytestmark = pytest.mark.filterwarnings("ignore")
layers, ops = keras.layers, keras.ops
PAST = tiny.data(dynamic=3)["dynamic"]
DATA, DONORS = Batch({"dynamic": PAST}), Batch({"dynamic": PAST[::-1].copy()})
PADDED = PAST.copy()
PADDED[7, :2] = 0
LAGS = (6, 5, 4, 3, 2, 1)


def forecasts(adapter, changes, data=DATA):
    return [forecast.reshape(10, -1) for _, forecast in adapter.ablate(data, DONORS, changes)[1]]


def spelled_out(x):
    powers = ops.exp(x[..., :1] - ops.max(x[..., :1], axis=1, keepdims=True))
    return ops.sum(x * (powers / (ops.sum(powers, axis=1, keepdims=True) + 1e-9)), axis=1)


POOLINGS = {  # each is sum_t softmax_t(x[t, 0]) x[t]
    "layer": lambda x: ops.sum(layers.Softmax(axis=1)(x[..., :1]) * x, axis=1),
    "dot": lambda x: layers.Dot(axes=1)([layers.Activation("softmax")(x[..., 0]), x]),
    "einsum": lambda x: ops.einsum("bt,btf->bf", ops.softmax(x[..., 0]), x),
    "repeated": lambda x: ops.sum(x * layers.Permute((2, 1))(layers.RepeatVector(3)(ops.softmax(x[..., 0]))), axis=1),
    "exp": spelled_out,
    "Attention": lambda x: layers.Attention()([ops.ones_like(x[:, :1, :1]), x, x[..., :1]]),
}


@pytest.mark.parametrize("pool", POOLINGS.values(), ids=POOLINGS)
def test_a_softmax_over_time_is_read_ablated_and_patched(pool):
    weights = softmax(PAST[..., 0], axis=1)
    with tiny.adapter(tiny.around(pool, PAST), DATA) as adapter:
        assert [(a.heads, a.rows, a.keys, a.key_lags) for a in adapter.layers] == [(1, 1, 6, LAGS)]
        np.testing.assert_allclose(adapter.capture(DATA).attention[0][:, 0, 0], weights, atol=1e-6)
        ablated, patched, by_head = forecasts(adapter, [UniformAblation(0), ActivationPatch(0), ActivationPatch(0, 0)])
    np.testing.assert_allclose(ablated, PAST.mean(axis=1), atol=1e-5)
    np.testing.assert_allclose([patched, by_head], [np.einsum("bt,btf->bf", weights, PAST)[::-1]] * 2, atol=1e-5)


def test_a_uniform_ablation_spares_logits_that_are_also_the_values():
    with tiny.adapter(tiny.around(lambda x: ops.sum(ops.softmax(v := x[..., 0]) * v, axis=1), PAST), DATA) as adapter:
        np.testing.assert_allclose(
            forecasts(adapter, [UniformAblation(0)])[0][:, 0], PAST[..., 0].mean(axis=1), atol=1e-5
        )


@pytest.mark.parametrize("heads_first", [False, True])
def test_heads_folded_into_the_batch(heads_first):
    def attend(x):  # each feature is a head, and looks at itself
        z = ops.reshape(ops.transpose(x, (2, 0, 1) if heads_first else (0, 2, 1)), (-1, 6, 1))
        mixed = ops.matmul(ops.softmax(ops.transpose(z, (0, 2, 1))), z)
        return ops.transpose(ops.reshape(mixed, (3, -1))) if heads_first else ops.reshape(mixed, (-1, 3))

    weights = softmax(PAST, axis=1)
    pooled = (weights * PAST).sum(axis=1)
    with tiny.adapter(tiny.around(attend, PAST), DATA) as adapter:
        assert adapter.layers[0].key_lags == LAGS
        np.testing.assert_allclose(adapter.capture(DATA).attention[0][:, :, 0], weights.swapaxes(1, 2), atol=1e-6)
        (patched,) = forecasts(adapter, [ActivationPatch(0, 1)])
    np.testing.assert_allclose(patched, np.where([False, True, False], pooled[::-1], pooled), atol=1e-5)


class Forwarding(layers.MultiHeadAttention):
    def call(self, query, value, key=None, **options):
        return super().call(query, value, key, **options)


@pytest.mark.parametrize(
    ("make", "listed"),
    [
        (layers.AdditiveAttention, True),
        (lambda: layers.GroupQueryAttention(2, 4, 2), False),
        (lambda: Forwarding(2, 2, dropout=0.1), False),
    ],
)
def test_maps_are_the_scores_that_the_layer_returns(make, listed):
    layer = make()

    def attend(x, **options):
        return layer([x, x], **options) if listed else layer(x, x, **options)

    with tiny.adapter(tiny.around(attend, PAST), DATA) as adapter:
        (maps,) = adapter.capture(DATA).attention
        assert adapter.layers[0].key_lags == LAGS
        own, *heads = forecasts(
            adapter, [ActivationPatch(0), *(ActivationPatch(0, head) for head in range(adapter.layers[0].heads))]
        )
        base = adapter.forecast(DATA).reshape(10, -1)
    np.testing.assert_allclose(
        maps, attend(PAST, return_attention_scores=True)[1].numpy().reshape(maps.shape), atol=1e-5
    )
    np.testing.assert_allclose(own, base[::-1], atol=1e-5)
    np.testing.assert_allclose(sum(head - base for head in heads), own - base, atol=1e-5)


def by_hand(x):
    hidden = ops.cast(ops.all(ops.equal(x, 0), axis=-1), "float32")
    return ops.einsum("bt,btf->bf", ops.softmax((x[..., 0] - 1e9 * hidden) / 2.0), x)


def masked_powers(x):
    powers = ops.exp(x[..., 0]) * ops.cast(ops.any(ops.not_equal(x, 0), axis=-1), "float32")
    return ops.einsum("bt,btf->bf", powers / ops.sum(powers, axis=1, keepdims=True), x)


@pytest.mark.parametrize(
    "attend",
    [
        by_hand,
        masked_powers,
        lambda x: layers.Attention()([masked := layers.Masking()(x), masked])[:, -1],
        lambda x: layers.MultiHeadAttention(1, 2)(masked := layers.Masking()(x), masked)[:, -1],
        lambda x: layers.MultiHeadAttention(1, 2, dropout=0.1)(masked := layers.Masking()(x), masked)[:, -1],
    ],
)
def test_one_padded_window_keeps_its_mask(attend):
    model, data = tiny.around(attend, PAST), Batch({"dynamic": PADDED})
    with tiny.adapter(model, data) as adapter:
        np.testing.assert_allclose(adapter.forecast(data)[:, :, 0, 0], model(PADDED), atol=1e-5)
        uniform = adapter.capture(data).uniform[0][:, 0, -1]
        ablated = forecasts(adapter, [UniformAblation(0)], data)[0]
        assert adapter.description.padding == {"dynamic": 0}
    np.testing.assert_allclose(uniform[[0, 7]], [[1 / 6] * 6, [0, 0, 0.25, 0.25, 0.25, 0.25]], atol=1e-6)
    if not model.weights:
        np.testing.assert_allclose(ablated[7], PAST[7, 2:].mean(axis=0), atol=1e-5)


ENCODERS = {
    "recurrent": (lambda x: layers.GRU(4, return_sequences=True)(x), LAGS),
    "backwards": (lambda x: ops.flip(x, axis=1), LAGS[::-1]),
    "cropped": (lambda x: x[:, 1:-1:2], (5, 3)),
    "normalised": (lambda x: x - ops.mean(x, axis=1, keepdims=True), LAGS),
    "pooled": (lambda x: layers.AveragePooling1D(2)(x), None),
    "mixed": (lambda x: x / 100 + ops.flip(ops.cumsum(x, axis=1), axis=1) + ops.cumsum(x, axis=1), None),
    "features": (lambda x: ops.transpose(ops.concatenate([x, x], axis=2), (0, 2, 1)), None),  # as many as steps
}


@pytest.mark.parametrize(("encode", "lags"), ENCODERS.values(), ids=ENCODERS)
def test_keys_are_lags_only_if_each_stands_for_one_step(encode, lags):
    with tiny.adapter(tiny.around(lambda x: layers.Attention()([z := encode(x), z]), PAST), DATA) as adapter:
        assert (adapter.layers[0].key_lags, adapter.layers[0].key_axis == "lags") == (lags, bool(lags))


def test_deep_patches_of_folded_channels_are_spans():
    def patched(x):
        tokens = ops.reshape(ops.transpose(x - x[:, -1:], (0, 2, 1)), (-1, 4, 4))
        for _ in range(2):
            tokens = tokens + layers.MultiHeadAttention(2, 2)(tokens, tokens)
        return ops.reshape(tokens, (-1, 2, 16))[:, 1]

    past = np.random.default_rng(0).normal(size=(40, 16, 2)).astype("f4")
    with tiny.adapter(tiny.around(patched, past), {"dynamic": past}) as adapter:
        found = {(own.heads, own.folds, own.kept_folds, own.key_spans) for own in adapter.layers}
    assert found == {(2, 2, 1, ((16, 13), (12, 9), (8, 5), (4, 1)))}


class Looking(keras.Layer):
    state_size = 3

    def call(self, step, states):
        state = ops.softmax(states[0] + step) * step
        return state, [state]


class LinearAttention(keras.Layer):
    def call(self, x):
        return ops.sigmoid(x) * x


@pytest.mark.parametrize(
    "attend",
    [
        lambda x: layers.RNN(Looking(name="it"))(x),
        lambda x: LinearAttention(name="it")(x),
        lambda x: layers.MultiHeadAttention(1, 2, name="it")(x[..., None], x[..., None])[..., 0],
        lambda x: ops.transpose(layers.Attention(name="it")([z := ops.transpose(x, (1, 0, 2)), z]) * 0, (1, 0, 2)) + x,
    ],
)
def test_attention_that_cannot_be_read_is_named(attend):
    with tiny.adapter(tiny.around(attend, PAST), DATA) as adapter:
        assert (adapter.layers, len(adapter.description.unreadable_layers)) == ((), 1)
        assert adapter.description.unreadable_layers[0] in adapter.gaps["attention"].detail
        assert adapter.gradient


def test_the_report_tells_unread_attention_from_none():
    model = tiny.around(lambda x: LinearAttention(name="squeeze")(x)[:, -1], PAST)
    text = words(reportgen.audit(model, DATA))
    assert "squeeze was not read" in text
    assert "has no attention" not in text


def test_a_softmax_activation_is_not_attention():
    with tiny.adapter(tiny.around(lambda x: layers.Dense(2)(layers.Dense(4, "softmax")(x)), PAST), DATA) as adapter:
        assert (adapter.layers, adapter.description.unreadable_layers, adapter.gaps) == ((), (), {})


def test_a_call_under_tf_function_is_read_and_still_works_afterwards():
    class Compiled(keras.Model):
        def __init__(self):
            super().__init__()
            self.score = layers.Dense(1)

        @tf.function
        def call(self, past):
            return tf.reduce_sum(tf.nn.softmax(self.score(past), axis=1) * past, axis=1)

    model = Compiled()
    before = model(PAST)
    with tiny.adapter(model, DATA) as adapter:
        assert adapter.layers[0].key_lags == LAGS
    np.testing.assert_array_equal(model(PAST), before)
    assert not tf.config.functions_run_eagerly()
