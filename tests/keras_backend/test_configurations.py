"""Every kind of BaseAttentive, and other Keras forecasters, from the live model to the page."""

import numpy as np
import pytest

import reportgen
from reportgen.analyses.accuracy import Accuracy
from reportgen.analyses.attention import Attention
from reportgen.analyses.importance import Importance
from reportgen.analyses.importance.rows import unscored
from reportgen.analyses.integrated_gradients import IntegratedGradients
from reportgen.analyses.overview import Overview
from reportgen.analyses.saliency import Saliency
from reportgen.analyses.selection import Selection
from reportgen.models.keras.runtime import BaseAttentiveV2, keras
from tests.keras_backend import tiny
from tests.output.reading import words

pytestmark = pytest.mark.filterwarnings("ignore")
DATA = tiny.data()
TRANSFORMER = {"architecture_config": {"encoder_type": "transformer"}}

# name: data shapes, constructor arguments, attention layers, cross-attention's lags, and what the report must say
CONFIGURATIONS = {
    "transformer": (
        {},
        {**TRANSFORMER, "final_agg": "average"},
        "cross encoder fusion",
        (6, 5, 4, 3, 2, 1),
        "a transformer block",
    ),
    "ignored-objective": (
        {},
        {"objective": "transformer", "scales": [2], "use_vsn": False},
        "cross fusion",
        (6, 4, 2),
        "library ignores",
    ),
    "no-cross": (
        {},
        {"attention_stack": ["memory", "hierarchical"]},
        "short long memory fusion",
        None,
        "unused by construction",
    ),
    "scales": (
        {},
        {"scales": [1, 3], "lookback_window": 3, "use_batch_norm": True},
        "cross fusion",
        None,
        "only padding for scale 3",
    ),
    "tft-like": (
        {"future_steps": 9},
        {"mode": "tft_like", "final_agg": "flatten"},
        "cross fusion",
        (6, 5, 4, 3, 2, 1),
        "future inputs of those steps",
    ),
    "quantiles": (
        {"static": 0},
        {"quantiles": [0.1, 0.6, 0.9], "output_dim": 2, "lookback_window": 2},
        "cross fusion",
        (2, 1),
        "the one explained is 0.6",
    ),
    "past-only": (
        {"static": 0, "future": 0},
        {"use_residuals": False},
        "cross fusion",
        (6, 5, 4, 3, 2, 1),
        "all decoder positions are identical",
    ),
    "ones": (
        {"static": 1, "dynamic": 1, "future": 1, "horizon": 1},
        {"num_heads": 1},
        "cross fusion",
        (6, 5, 4, 3, 2, 1),
        "only one position",
    ),
}


def attention_layers(results, role=None):
    return [studied.layer for studied in results.need(Attention).layers if role in (None, studied.layer.role)]


def check_audit(model, streams, forecast, **options):
    """Audits against a target that is 0.5 above the forecast, and returns the results and the report's words."""
    results = reportgen.audit(model, streams | {"target": forecast + 0.5}, **options)
    assert results.need(Accuracy).bias.value == pytest.approx(-0.5, abs=1e-4)
    assert results.finding("ig-complete").status == "pass"
    return results, words(results)


@pytest.mark.parametrize(("shapes", "arguments", "layers", "lags", "said"), CONFIGURATIONS.values(), ids=CONFIGURATIONS)
@pytest.mark.slow
def test_configuration(shapes, arguments, layers, lags, said):
    streams = tiny.data(**shapes)
    model = tiny.model(streams, shapes.get("horizon", 3), **arguments)
    forecast = model(list(streams.values())).numpy()
    options = {"output_index": 1} if forecast.ndim == 4 else {}
    results, text = check_audit(model, streams, forecast[:, :, 1] if options else forecast, **options)
    assert [layer.name for layer in attention_layers(results)] == layers.split()
    assert [layer.key_lags for layer in attention_layers(results, "cross")] == [lags] * ("cross" in layers)
    assert bool(results.get(Selection)) == arguments.get("use_vsn", True)
    assert ("dynamic_0" in unscored(results, results.need(Saliency).scaled(results.scope))) == ("cross" not in layers)
    assert said in text


class Summary(keras.Layer):
    """Stands in for cross-attention, with a softmax of its own."""

    def call(self, inputs):
        decoder, encoder = inputs
        return decoder + keras.ops.sum(keras.ops.softmax(encoder[..., :1], axis=1) * encoder, axis=1, keepdims=True)


REPLACEMENTS = {  # the builder, the place it takes, cross-attention's lags, and what the report must say
    "strided": (lambda **_: keras.layers.Conv1D(4, 2, strides=2), "hybrid_encoder", None, "of the class Conv1D"),
    "cross": (lambda **_: Summary(), "decoder_cross_attention", (6, 5, 4, 3, 2, 1), "of the class Summary"),
}


@pytest.mark.parametrize(("build", "place", "lags", "said"), REPLACEMENTS.values(), ids=REPLACEMENTS)
@pytest.mark.slow
def test_replaced_components_are_described_as_built(build, place, lags, said):
    from base_attentive.registry import DEFAULT_COMPONENT_REGISTRY

    DEFAULT_COMPONENT_REGISTRY.register(f"test.{place}", build, backend="generic", replace=True)
    model = tiny.model(
        DATA, use_vsn=False, component_overrides={place: f"test.{place}", "final_pool_last": "pool.final_mean"}
    )
    results, text = check_audit(model, DATA, model(list(DATA.values())).numpy())
    assert [layer.key_lags for layer in attention_layers(results, "cross")] == [lags]
    assert said in text
    assert "the average of the decoder positions" in text
    assert ("with an LSTM" in text) == (place != "hybrid_encoder")


@pytest.mark.slow
def test_the_v2_class_from_a_file(tmp_path):
    model = BaseAttentiveV2(2, 2, 2, forecast_horizon=3, embed_dim=4, hidden_units=4, attention_heads=2)
    model(list(DATA.values()))
    tiny.shake(model).save(tmp_path / "model.keras")
    results, _ = check_audit(tmp_path / "model.keras", DATA, model(list(DATA.values())).numpy())
    core = results.need(Overview).model.cores[0]
    assert (core.encoder, core.selection) == ("transformer", False)


@pytest.mark.slow
def test_an_ensemble_names_layers_by_member(tmp_path):
    inputs, members = tiny.inputs(DATA), [tiny.model(DATA, name=name, use_vsn=name == "a") for name in "ab"]
    model = keras.Model(inputs, keras.layers.Average()([member(inputs) for member in members]))
    model.save(tmp_path / "model.keras")
    results, _ = check_audit(tmp_path / "model.keras", DATA, model(list(DATA.values())).numpy())
    assert [layer.name for layer in attention_layers(results)] == ["a.cross", "b.cross", "a.fusion", "b.fusion"]


class Wrapper(keras.Model):
    """Takes keyword streams, rescales one and reverses another's columns."""

    def __init__(self, core):
        super().__init__()
        self.core = core

    def call(self, future, static, past):
        return self.core([2 * static + 1, past[..., ::-1], future])


@pytest.mark.slow
def test_a_wrapper_keeps_only_the_labels_that_still_hold():
    model = Wrapper(tiny.model(DATA))
    results, text = check_audit(model, DATA, model(DATA["future"], DATA["static"], DATA["dynamic"]).numpy())
    assert {weight.stream for weight in results.need(Selection).weights.values()} == {"static", "future"}
    # Reversing the columns leaves the steps.
    assert attention_layers(results, "cross")[0].key_lags == (6, 5, 4, 3, 2, 1)
    assert "rearranges its inputs" in text


def test_a_linear_model_matches_closed_forms():
    past = {"dynamic": DATA["dynamic"]}
    model = keras.Sequential([keras.Input((6, 2)), keras.layers.Flatten(), keras.layers.Dense(3)])
    results, text = check_audit(model, past, model(DATA["dynamic"]).numpy(), baseline="zeros")
    kernel = model.layers[-1].kernel.numpy().reshape(6, 2, 3)
    np.testing.assert_allclose(
        [found.value for found in results.need(Saliency).features.values()],
        np.abs(kernel).sum(axis=0).mean(axis=1),
        rtol=1e-5,
    )
    expected = np.abs(np.einsum("wtf,tfh->wfh", DATA["dynamic"], kernel)).mean(axis=(0, 2))
    np.testing.assert_allclose(
        [found.value for found in results.need(IntegratedGradients).scores.values()], expected, rtol=1e-4
    )
    assert text.count("This section does not apply") == 3


class Plain(keras.Model):
    """Causal attention used twice, and a category that reaches the forecast through a look-up."""

    def __init__(self):
        super().__init__()
        self.blocks = [keras.layers.MultiHeadAttention(2, 2)]
        self.table, self.head = keras.layers.Embedding(2, 3), keras.layers.Dense(3)

    def call(self, inputs):
        past = inputs["history"]
        for _ in range(2):
            past = past + self.blocks[0](past, past, use_causal_mask=True)
        return self.head(past[:, -1]) + self.table(keras.ops.cast(inputs["kind"][:, 0] > 0, "int32"))


def test_a_plain_model_with_its_own_attention():
    model, streams = Plain(), {"static": DATA["static"], "dynamic": DATA["dynamic"]}
    results, text = check_audit(model, streams, model({"history": DATA["dynamic"], "kind": DATA["static"]}).numpy())
    assert [(layer.name, layer.masked, layer.rows) for layer in attention_layers(results)] == [
        ("blocks[0]", True, 6),
        ("blocks[0] (call 2)", False, 1),  # only the last row is read, and a causal mask hides nothing from it
    ]
    assert results.need(Saliency).features["static_0"] is None
    assert results.need(Importance).by_name()["static_0"].effect.change.value > 0
    assert "no gradient for static_0" in text


@pytest.mark.parametrize(
    ("head", "message"),
    [
        (lambda x: [x, 2 * x], "returns 2 tensors"),
        (lambda x: keras.ops.stack([x, x], axis=2), "give the levels"),
    ],
)
def test_models_that_cannot_be_audited_faithfully_are_refused(head, message):
    past = keras.Input((6, 2))
    with pytest.raises(reportgen.InputError, match=message):
        reportgen.audit(keras.Model(past, head(past)), {"dynamic": DATA["dynamic"]})
