"""Large models and large maps."""

import tracemalloc

import numpy as np
import pytest

import reportgen
from reportgen.analyses.attention.pooling import MAP_CELLS, as_stored, bands
from reportgen.data import limits
from reportgen.models.adapter import Batch
from reportgen.models.keras.runtime import keras
from reportgen.models.keras.session import LARGEST_CONSTANT
from tests.keras_backend import tiny

PAST = tiny.data()["dynamic"]


def test_a_weight_too_large_for_a_constant_is_read_and_can_be_replaced():
    wide, head = keras.layers.Dense(LARGEST_CONSTANT // 12 + 1), keras.layers.Dense(3)
    model = tiny.around(lambda past: head(wide(keras.layers.Flatten()(past))), PAST)
    kernel, steps = wide.kernel.numpy().copy(), np.zeros(len(PAST), int)
    with tiny.adapter(model, {"dynamic": PAST}) as adapter:
        inputs = Batch({"static": np.empty((10, 0), "f4"), "dynamic": PAST, "future": np.empty((10, 3, 0), "f4")})
        slopes = adapter.gradient(inputs, steps)[1]["dynamic"]
        np.testing.assert_allclose(slopes[0].ravel(), kernel @ head.kernel.numpy()[:, 0], atol=1e-5)
        assert not adapter.reweighted(None)(inputs, steps)[1]["dynamic"].any()
    np.testing.assert_array_equal(wide.kernel.numpy(), kernel)


def by_hand(past):
    return keras.ops.softmax(keras.ops.einsum("bqc,bkc->bqk", past, past)) @ past


@pytest.mark.parametrize("attend", [lambda past: keras.layers.MultiHeadAttention(1, 2)(past, past), by_hand])
def test_maps_past_the_limit_are_refused(attend, monkeypatch):
    monkeypatch.setattr(limits, "ATTENTION_WEIGHTS", 35)
    with pytest.raises(reportgen.InputError, match="36 weights for each window"):
        reportgen.audit(tiny.around(lambda past: attend(past)[:, :3, :1], PAST), {"dynamic": PAST})


@pytest.mark.parametrize(("rows", "keys"), [(24, 48), (96, 336), (336, 336), (1001, 900)])
def test_a_large_map_is_stored_as_means_of_neighbouring_rows(rows, keys):
    maps = np.random.default_rng(0).dirichlet(np.ones(keys), (2, rows)).astype("f4")
    stored = as_stored(maps)
    assert stored[0].size <= max(MAP_CELLS, 24 * keys)
    means = [part.mean(axis=1) for part in np.split(maps, bands(rows, stored.shape[1])[1:], axis=1)]
    np.testing.assert_allclose(stored, np.stack(means, axis=1), rtol=1e-3, atol=1e-7)


@pytest.mark.parametrize("shape", ["many series", "many outputs"])
def test_memory_follows_the_data(shape):
    rng = np.random.default_rng(0)
    if shape == "many series":
        data = {
            "dynamic": rng.normal(size=(20_000, 8)),
            "series": np.arange(20_000) // 2,
            "time": np.arange(20_000) % 2,
        }
        model, config = lambda dynamic: dynamic[:, -2:, 0], None
    else:
        levels = np.linspace(0.04, 0.96, 23)
        spread = (levels[:, None] + np.zeros((48, 1, 20))).astype("f4")
        data = {"dynamic": rng.normal(size=(300, 8))}
        model, config = lambda dynamic: dynamic[:, -1, :, None, None] + spread, {"quantiles": list(levels)}
    forecasts = model(data["dynamic"][..., None].astype("f4"))
    data["target"] = rng.normal(size=(len(forecasts), *forecasts.shape[1::2]))
    reportgen.audit(lambda dynamic: dynamic[:, -1], {"dynamic": data["dynamic"][:40], "target": rng.normal(size=40)})
    tracemalloc.start()
    try:
        reportgen.audit(model, data, config=config)
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert peak < 4 * forecasts.nbytes + 60e6
