"""One attention model, with the same weights in Keras, in torch and in NumPy."""

import numpy as np
import pytest
from scipy.special import softmax

import reportgen
from reportgen.analyses.saliency import Saliency
from reportgen.models.keras.runtime import keras
from tests.torch_backend.small import nn, shaken, torch

RNG = np.random.default_rng(0)
PAST, FUTURE = (RNG.standard_normal(shape).astype("f4") for shape in ((200, 6, 2), (200, 3, 2)))


class Model(nn.Module):
    def __init__(self):
        super().__init__()
        self.past, self.ahead, self.head = nn.Linear(2, 4), nn.Linear(2, 4), nn.Linear(4, 1)
        self.attention = nn.MultiheadAttention(4, 2, batch_first=True)

    def forward(self, dynamic, future):
        keys, queries = self.past(dynamic).tanh(), self.ahead(future)
        return self.head(self.attention(queries, keys, keys)[0])


MODULE = shaken(Model())
WEIGHTS = {name: tensor.numpy() for name, tensor in MODULE.state_dict().items()}
KERNELS = WEIGHTS["attention.in_proj_weight"].reshape(3, 2, 2, 4).transpose(0, 3, 1, 2)  # query, key and value
BIASES = WEIGHTS["attention.in_proj_bias"].reshape(3, 2, 2)


def dense(name):
    return [WEIGHTS[f"{name}.weight"].T, WEIGHTS[f"{name}.bias"]]


def in_keras():
    past, future = keras.Input((6, 2), name="past"), keras.Input((3, 2), name="future")
    layers = {name: keras.layers.Dense(units) for name, units in (("past", 4), ("ahead", 4), ("head", 1))}
    attention = keras.layers.MultiHeadAttention(2, 2, name="attention")
    mixed = attention(layers["ahead"](future), keras.ops.tanh(layers["past"](past)))
    model = keras.Model([past, future], layers["head"](mixed))
    for name, layer in layers.items():
        layer.set_weights(dense(name))
    kernel, bias = dense("attention.out_proj")
    projections = [weight for pair in zip(KERNELS, BIASES, strict=True) for weight in pair]
    attention.set_weights([*projections, kernel.reshape(2, 2, 4), bias])
    return model


def in_numpy(dynamic, future):
    def linear(name, x):
        return x @ dense(name)[0] + dense(name)[1]

    keys, queries = np.tanh(linear("past", dynamic)), linear("ahead", future)
    q, k, v = (
        np.einsum("wsi,ihd->whsd", x, KERNELS[n]) + BIASES[n][:, None] for n, x in enumerate((queries, keys, keys))
    )
    mixed = softmax(q @ k.mT / np.sqrt(2), axis=-1) @ v
    return linear("head", linear("attention.out_proj", mixed.swapaxes(1, 2).reshape(len(mixed), 3, 4)))


def numbers(found, path=""):
    """Every number and word in a part of the results, by its path."""
    if hasattr(found, "__dataclass_fields__"):
        found = vars(found)
    if isinstance(found, tuple | list | np.ndarray):
        found = dict(enumerate(found))
    if not isinstance(found, dict):
        return {path: found}
    return {name: value for key, item in found.items() for name, value in numbers(item, f"{path}/{key}").items()}


def test_the_audit_does_not_depend_on_the_framework():
    target = in_numpy(PAST, FUTURE) + RNG.normal(0, 0.1, (200, 3, 1))
    data = {"dynamic": PAST, "future": FUTURE, "target": target}
    on_tensorflow, on_torch, as_function = (reportgen.audit(model, data) for model in (in_keras(), MODULE, in_numpy))

    def same(other, *parts):
        expected, got = (
            numbers({part: (vars(results) | results.analyses)[part] for part in parts})
            for results in (on_tensorflow, other)
        )
        assert len(expected) > 100
        assert got.keys() == expected.keys()
        for path, value in expected.items():
            is_number = isinstance(value, float | np.floating)
            assert got[path] == (pytest.approx(value, rel=1e-3, abs=1e-4, nan_ok=True) if is_number else value), path

    of_forecasts = "spread", "importance", "failures"
    same(on_torch, *of_forecasts, "attention", "heads", "contrast", "integrated_gradients", "conclusion", "verdict")
    same(as_function, *of_forecasts)
    np.testing.assert_allclose(
        *([slope.value for slope in r.need(Saliency).features.values()] for r in (on_torch, on_tensorflow)), 1e-4
    )
    # Of all the checks, only this one knows how each framework starts its weights.
    statuses = [
        [(found.check, found.subject, found.status) for found in results.findings if found.check != "weights-trained"]
        for results in (on_tensorflow, on_torch)
    ]
    assert statuses[0] == statuses[1]
    assert on_torch.provenance.versions["torch"] == torch.__version__
