"""What can be said of a Keras model without tracing it."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from reportgen.backends.keras.architecture import describe_core
from reportgen.backends.keras.layout import Outlet
from reportgen.backends.keras.loader import Loaded
from reportgen.backends.keras.runtime import keras
from reportgen.backends.keras.structure import find_cores
from reportgen.results.common import Array
from reportgen.results.model import Model


def describe(loaded: Loaded, layers: Mapping[str, Any], outlet: Outlet, lookback: int) -> Model:
    model, layout = loaded.model, outlet.layout
    # A bias that starts at random cannot show whether it has moved.
    fixed = (layer for layer in layers.values() if not hasattr(getattr(layer, "bias_initializer", None), "seed"))
    biases = [(layer, weight.numpy()) for layer in fixed for weight in _own_weights(layer) if weight.name == "bias"]
    return Model(
        name=model.name,
        kind=type(model).__name__,
        parameters=sum(weight.size for weight in loaded.weights),
        outputs=layout.outputs,
        quantiles=layout.quantiles,
        explained_quantile=layout.quantiles[layout.quantile_index] if layout.quantiles else None,
        built_lookback=loaded.signature.lookback,
        verified_weights=len(loaded.weights) if loaded.from_file else None,
        repairs=loaded.repairs,
        bias_vectors=len(biases),
        initial_bias_vectors=sum(_is_initial(layer, bias) for layer, bias in biases),
        cores=tuple(describe_core(owner, core, lookback) for owner, core in find_cores(layers).items()),
        unreadable_layers=(),
        unlabelled_selection=False,
        chosen_output=outlet.name,
        last_steps=outlet.last_steps,
        flattened=loaded.signature.flattened,
    )


def _own_weights(layer: Any) -> list[Any]:
    return [value for value in vars(layer).values() if isinstance(value, keras.Variable)]


def _is_initial(layer: Any, bias: Array) -> bool:
    """Keras starts a bias at zero, an LSTM's forget gate at one, and others at a constant if it is told to."""
    constant = getattr(getattr(layer, "bias_initializer", None), "value", 0)
    return bool(np.isin(bias, (0, 1)).all() or np.all(bias == np.asarray(constant, bias.dtype)))
