"""A model's first call on the data, with its failures put in the user's terms."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import Any

import numpy as np

from reportgen.backends.instances import restored
from reportgen.backends.keras.runtime import keras
from reportgen.backends.keras.signature import Signature
from reportgen.backends.keras.structure import find_cores
from reportgen.backends.layout import Outlet, read_outlet
from reportgen.backends.outputs import read_outputs
from reportgen.backends.plain import failures_explained
from reportgen.backends.proof import Proof
from reportgen.errors import InputError, listed
from reportgen.inputs.windows import Windows
from reportgen.results.common import Array, Inputs
from reportgen.results.config import Config, Settings

UNBUILT = (
    "The model has layers without weights, so an audit would describe random ones. It was never trained, or "
    "load_model lost its weights. Pass the path of its .keras file instead."
)


def first_call(model: Any, signature: Signature, inputs: Inputs, label: str) -> Any:
    remedy = "Check that they are shaped as in training."
    with failures_explained(f"the windows of {label}", remedy):
        return signature.call(model, inputs)


def read_first_call(
    layers: Mapping[str, Any],
    signature: Signature,
    inputs: Inputs,
    windows: Windows,
    config: Config,
    settings: Settings,
) -> tuple[Outlet, Proof]:
    """Where the forecast lies, and what the probe will be held against."""
    with no_new_weights(layers, signature), keras.StatelessScope():
        returned = first_call(layers[""], signature, inputs, windows.label)
    outputs = read_outputs(returned, _as_array, getattr(layers[""], "output_names", None) or ())
    known = {tuple(core.spec.quantiles) for core in find_cores(layers).values()}
    quantiles = known.pop() if len(known) == 1 else ()
    outlet = read_outlet(outputs, len(inputs["dynamic"]), windows, config, settings, quantiles)
    own = keras.ops.convert_to_numpy(forecast_of(outlet, returned))
    return outlet, Proof(inputs, own, [layer.compute_dtype for layer in layers.values()], windows)


def forecast_of(outlet: Outlet, returned: Any) -> Any:
    return keras.ops.cast(outlet.forecast(returned, keras.ops.reshape), "float32")


def _as_array(leaf: Any) -> Array | None:
    if keras.ops.is_tensor(leaf) or isinstance(leaf, np.ndarray):
        return np.asarray(keras.ops.convert_to_numpy(leaf), "f4")
    return None


@contextmanager
def no_new_weights(layers: Mapping[str, Any], signature: Signature) -> Iterator[None]:
    """Stops a call before it gives the user's model fresh random weights."""
    model, attempts = layers[""], []
    count = len(model.weights)

    def refuse(*_: Any, **__: Any) -> None:
        attempts.append(True)
        raise InputError(UNBUILT)

    try:
        with restored(layers):
            for layer in layers.values():
                vars(layer)["add_weight"] = refuse
            yield
    finally:  # Keras rewords what a layer raises, and a layer may add weights through new layers of its own
        if attempts or len(model.weights) != count:
            optional = [slot.key for slot in signature.slots if slot.optional]
            remedy = f" If it was trained without {listed(optional)}, remove that stream." if optional else ""
            raise InputError(UNBUILT + remedy)
