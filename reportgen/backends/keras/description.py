"""What can be said of a Keras model without tracing it."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from reportgen.backends.keras.architecture import describe_core
from reportgen.backends.keras.loader import Loaded
from reportgen.backends.keras.runtime import keras
from reportgen.backends.keras.structure import find_cores
from reportgen.backends.layout import Outlet
from reportgen.backends.plain import describe_plainly
from reportgen.results.common import Array
from reportgen.results.model import Model

NOT_LEARNED = ("positional_encoding", "mean", "variance", "moving_mean", "moving_variance")  # never made random


def describe(loaded: Loaded, layers: Mapping[str, Any], outlet: Outlet, lookback: int) -> Model:
    # A bias that starts at random cannot show whether it has moved.
    fixed = (layer for layer in layers.values() if not hasattr(getattr(layer, "bias_initializer", None), "seed"))
    biases = [(layer, weight.numpy()) for layer in fixed for weight in _own_weights(layer) if weight.name == "bias"]
    return replace(
        describe_plainly("keras", loaded.model.name, type(loaded.model).__name__, outlet),
        parameters=sum(weight.size for weight in loaded.weights),
        built_lookback=loaded.signature.lookback,
        verified_weights=len(loaded.weights) if loaded.from_file else None,
        repairs=loaded.repairs,
        bias_vectors=len(biases),
        initial_bias_vectors=sum(_is_initial(layer, bias) for layer, bias in biases),
        cores=tuple(describe_core(owner, core, lookback) for owner, core in find_cores(layers).items()),
        flattened=loaded.signature.flattened,
    )


def is_learned(variable: Any) -> bool:
    return "float" in variable.dtype and variable.name not in NOT_LEARNED


def _own_weights(layer: Any) -> list[Any]:
    return [value for value in vars(layer).values() if isinstance(value, keras.Variable)]


def _is_initial(layer: Any, bias: Array) -> bool:
    """Keras starts a bias at zero, an LSTM's forget gate at one, and others at a constant if it is told to."""
    constant = getattr(getattr(layer, "bias_initializer", None), "value", 0)
    return bool(np.isin(bias, (0, 1)).all() or np.all(bias == np.asarray(constant, bias.dtype)))
