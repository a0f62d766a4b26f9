"""Tiny Keras models, and data that fits them."""

import warnings
from contextlib import contextmanager

import numpy as np

from reportgen.analyses.registry import THRESHOLDS
from reportgen.config import Settings
from reportgen.data.config import read_config
from reportgen.data.windows import read_windows
from reportgen.models.keras.loader import adopt
from reportgen.models.keras.runtime import BaseAttentive, keras

SIZES = {
    "embed_dim": 4,
    "hidden_units": 4,
    "lstm_units": 4,
    "attention_units": 4,
    "vsn_units": 4,
    "num_heads": 2,
    "memory_size": 3,
}


def data(static=2, dynamic=2, future=2, lookback=6, horizon=3, future_steps=None, count=10):
    rng = np.random.default_rng(0)
    shapes = {"static": (static,), "dynamic": (lookback, dynamic), "future": (future_steps or horizon, future)}
    return {stream: rng.normal(size=(count, *shape)).astype("f4") for stream, shape in shapes.items()}


def shake(model):
    """Stands in for training: fresh biases are all zero, which hides loading faults and makes steps of layer norms."""
    rng = np.random.default_rng(0)
    for weight in model.trainable_weights:
        weight.assign(weight.numpy() + rng.normal(0, 0.3, weight.shape if weight.name != "memory" else ()).astype("f4"))
    return model


def unbuilt(streams, horizon=3, kind=BaseAttentive, **arguments):
    keras.utils.set_random_seed(0)
    with warnings.catch_warnings(action="ignore"):
        widths = (values.shape[-1] for values in streams.values())
        return kind(*widths, forecast_horizon=horizon, **{**SIZES, "attention_stack": ["cross"], **arguments})


def model(streams, horizon=3, **arguments):
    built = unbuilt(streams, horizon, **arguments)
    built(list(streams.values()))
    return shake(built)


def inputs(streams):
    return [keras.Input(values.shape[1:]) for values in streams.values()]


def around(body, past):
    """A model of the past alone."""
    keras.utils.set_random_seed(0)
    given = keras.Input(past.shape[1:])
    return keras.Model(given, body(given))


@contextmanager
def adapter(live, streams, config=None, batch=None, **settings):
    from reportgen.models.keras.on_tensorflow import open_adapter  # the rest of this file also serves Keras on torch

    windows, declared = read_windows(streams), read_config(config, THRESHOLDS)
    with open_adapter(adopt(live, windows, declared), windows, declared, Settings(**settings), batch) as opened:
        yield opened
