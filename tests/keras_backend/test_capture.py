import numpy as np
import pytest

import reportgen
from reportgen.analyses.accuracy import Accuracy
from reportgen.analyses.importance import Importance
from reportgen.models.adapter import Batch
from reportgen.models.graph import capture
from reportgen.models.interventions import ActivationPatch, Edit, UniformAblation
from reportgen.models.keras import hooks, on_tensorflow, session
from reportgen.models.keras.runtime import keras, tf
from reportgen.models.keras.structure import find_selection, walk
from reportgen.output.json_keys import audit_keys
from tests.keras_backend import tiny

pytestmark = pytest.mark.xdist_group("capture")
DATA = Batch(tiny.data())


@pytest.fixture(scope="module")
def model():
    return tiny.model(DATA, attention_stack=["cross", "hierarchical", "memory"], lookback_window=4)


@pytest.fixture(scope="module")
def adapter(model):
    with tiny.adapter(model, DATA, batch=4) as opened:
        yield opened


def plainly(model, streams=DATA):
    return model(list(streams.values())).numpy()[..., 0]


def changes(adapter, *wanted):
    def work(rows):
        batch = DATA.take(rows)
        ablated = not isinstance(wanted[0], Edit)
        donors = DATA.take(slice(None, None, -1)).take(rows)
        base, variants = adapter.ablate(batch, donors, wanted) if ablated else adapter.shortcut(batch, wanted, rows)
        return [(forecast - base)[..., 0, 0] for _, forecast in variants]

    return np.concatenate(list(adapter.in_batches(work, 10)), axis=1)


def state(model):
    attributes = {path: {key: id(value) for key, value in vars(layer).items()} for path, layer in walk(model).items()}
    return attributes, [variable.numpy().tobytes() for variable in model.variables]


def test_capture_changes_no_forecast(model, adapter):
    np.testing.assert_allclose(adapter.forecast(DATA)[..., 0, 0], plainly(model), atol=1e-5)


def test_layers_are_named_by_owner_and_keys_by_lag(adapter):
    assert [layer.name for layer in adapter.layers] == ["cross", "short", "long", "memory", "fusion"]
    assert adapter.layers[0].key_lags == (4, 3, 2, 1)
    assert adapter.layers[3].inert == "identical-slots"


def test_captured_tensors_are_those_that_keras_computes(model, adapter, monkeypatch):
    layer, seen = model.decoder_cross_attention.cross_attention, []
    original = layer.call

    def spy(*args, **kwargs):
        output, scores = original(*args, **{**kwargs, "return_attention_scores": True})
        seen.append(scores)
        return output

    monkeypatch.setitem(vars(layer), "call", spy)
    plainly(model)
    batches = list(adapter.in_batches(lambda rows: adapter.capture(DATA.take(rows)), 10))
    np.testing.assert_allclose(np.concatenate([batch.attention[0] for batch in batches]), seen[0], atol=1e-5)
    weights = model.dynamic_processor._vsn.variable_importances_.numpy()[..., 0]
    np.testing.assert_allclose(np.concatenate([batch.selection["dynamic"] for batch in batches]), weights, atol=1e-5)


def test_gradients_match_finite_differences(model, adapter):
    rng, steps = np.random.default_rng(1), np.arange(10) % 3
    gradients = adapter.gradient(DATA, steps)[1]
    for stream, values in DATA.items():
        way = rng.normal(size=values.shape).astype("f4")
        up, down = (
            plainly(model, DATA | {stream: values + step * way})[np.arange(10), steps] for step in (2e-3, -2e-3)
        )
        slopes = (gradients[stream] * way).reshape(10, -1).sum(axis=1)
        assert np.median(np.abs((up - down) / 4e-3 - slopes)) < 0.02 * np.abs(slopes).mean() + 1e-4


def test_a_uniform_ablation_equals_zero_queries(model, adapter):
    layer, before, saved = model.decoder_cross_attention.cross_attention, plainly(model), model.get_weights()
    layer.query_dense.set_weights([0 * weight for weight in layer.query_dense.get_weights()])
    expected = plainly(model) - before
    model.set_weights(saved)
    assert np.abs(expected).max() > 1e-4
    np.testing.assert_allclose(changes(adapter, UniformAblation(0))[0], expected, atol=1e-5)


@pytest.mark.parametrize("head", [None, 1])
def test_an_activation_patch_equals_replacing_what_the_output_projection_gets(model, adapter, head, monkeypatch):
    projection, before = model.decoder_cross_attention.cross_attention.output_dense, plainly(model)
    original, taken = projection.call, np.array([head is None, True])[:, None]
    monkeypatch.setitem(vars(projection), "call", lambda heads, **_: original(tf.where(taken, heads[::-1], heads)))
    expected = plainly(model) - before
    assert np.abs(expected).max() > 1e-4
    np.testing.assert_allclose(changes(adapter, ActivationPatch(0, head))[0], expected, atol=1e-5)


@pytest.mark.parametrize("stream", list(DATA))
def test_reusing_encodings_equals_running_the_edited_input(model, adapter, stream):
    def negate(inputs, _):
        inputs[stream][..., 1] *= -1

    expected = plainly(model, DATA | {stream: DATA[stream] * np.float32([1, -1])}) - plainly(model)
    np.testing.assert_allclose(changes(adapter, Edit({stream: [1]}, negate))[0], expected, atol=1e-5)


@pytest.mark.slow
def test_an_audit_traces_once_leaves_everything_as_it_was_and_ignores_batch_size(model, monkeypatch):
    import matplotlib as mpl

    def settings():
        return dict(mpl.rcParams), tf.config.optimizer.get_experimental_options(), keras.layers.MultiHeadAttention.call

    traces, original, before, numbers = [], session.Graph.__init__, (state(model), settings()), []
    monkeypatch.setattr(session.Graph, "__init__", lambda *args, **kwargs: traces.append(original(*args, **kwargs)))
    for batch in (7, 64):
        monkeypatch.setattr(on_tensorflow, "choose_batch", lambda *_, batch=batch: batch)
        found = audit_keys(reportgen.audit(model, DATA))
        numbers.append(
            [f[key] for f in found["features"] for key in ("vsn", "saliency", "integrated_gradients", "permutation")]
        )
        numbers[-1] += [layer[key] for layer in found["attention"] for key in ("entropy", "uniform_shift")]
    assert len(traces) == 2
    assert (state(model), settings()) == before
    np.testing.assert_allclose(*numbers, rtol=2e-3, atol=1e-6)


def test_a_failure_while_tracing_leaves_the_model_as_it_was(model, monkeypatch):
    before = state(model)
    monkeypatch.setattr(hooks, "StreamHook", lambda *_: 1 / 0)
    with tiny.adapter(model, DATA) as opened:
        assert (opened.gaps["attention"].reason, opened.capture) == ("failed", None)
    assert state(model) == before


def test_a_failure_to_read_attention_costs_nothing_else(model, monkeypatch):
    monkeypatch.setattr(capture, "AttentionCapture", lambda *_: 1 / 0)
    with tiny.adapter(model, DATA) as opened:
        assert (list(opened.gaps), opened.capture) == (["attention", "gates"], None)
        assert opened.gradient(DATA, np.zeros(10, int))[1]["dynamic"].any()


@pytest.mark.slow
def test_selection_is_found_under_any_name_or_is_said_to_be_unread(model, monkeypatch):
    processor, selection = model.static_processor, model.static_processor._vsn
    monkeypatch.delitem(vars(processor), "_vsn")
    monkeypatch.setitem(vars(processor), "renamed", selection)
    monkeypatch.setitem(vars(processor), "call", lambda x, **_: processor._post_grn(selection(x)))
    lost = model.future_processor
    monkeypatch.setattr(hooks, "find_selection", lambda layer: None if layer is lost else find_selection(layer))
    with tiny.adapter(model, DATA) as opened:
        assert list(opened.capture(DATA).selection) == ["static", "dynamic", "future"]  # by what moves its keys
        assert not opened.description.unread_selection
    monkeypatch.setattr(capture, "label_selection", lambda *_: None)
    with tiny.adapter(model, DATA) as opened:
        assert list(opened.capture(DATA).selection) == ["static", "dynamic"]
        assert opened.description.unread_selection


def test_a_model_that_cannot_be_traced_is_called_plainly():
    class Eager(keras.Model):
        def call(self, past):
            return 2 * past.numpy()[:, -3:, 0] if tf.executing_eagerly() else 1 / 0

    past, model = DATA["dynamic"], Eager()
    model.built = True
    results = reportgen.audit(model, {"dynamic": past, "target": 2 * past[:, -3:, 0] + 1})
    assert results.need(Accuracy).bias.value == pytest.approx(-1)
    assert [driver.tier for driver in results.need(Importance).features] == ["high", "low"]
    assert results.gaps["gradients"].reason == "failed"
