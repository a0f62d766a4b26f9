"""A model's first call on the data, with its failures put in the user's terms."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import Any

import numpy as np

from reportgen.config import Config, Settings
from reportgen.data.windows import Windows
from reportgen.errors import InputError, listed
from reportgen.models.adapter import Batch
from reportgen.models.instances import restored
from reportgen.models.keras.runtime import keras
from reportgen.models.keras.signature import Signature
from reportgen.models.keras.structure import find_cores
from reportgen.models.output_spec import OutputSpec, read_output_spec, read_outputs
from reportgen.models.parity import ParityCheck
from reportgen.models.plain import failures_explained
from reportgen.records import Array, Inputs

UNBUILT = (
    "The model has layers without weights, so an audit would describe random ones. It was never trained, or "
    "load_model lost its weights. Pass the path of its .keras file instead."
)


def first_call(model: Any, signature: Signature, inputs: Inputs, label: str) -> Any:
    with failures_explained(f"the windows of {label}", "Check that they are shaped as in training."):
        return signature.call(model, inputs)


def read_first_call(
    layers: Mapping[str, Any],
    signature: Signature,
    inputs: Batch,
    windows: Windows,
    config: Config,
    settings: Settings,
) -> tuple[OutputSpec, ParityCheck]:
    """Call the model once, to find its output spec and the forecasts for the parity check."""
    with no_new_weights(layers, signature), keras.StatelessScope():
        returned = first_call(layers[""], signature, inputs, windows.label)
    outputs = read_outputs(returned, _as_array, getattr(layers[""], "output_names", None) or ())
    known = {tuple(core.spec.quantiles) for core in find_cores(layers).values()}
    quantiles = known.pop() if len(known) == 1 else ()
    spec = read_output_spec(outputs, len(inputs["dynamic"]), windows, config, settings, quantiles)
    own = keras.ops.convert_to_numpy(forecast_of(spec, returned))
    return spec, ParityCheck(inputs, own, [layer.compute_dtype for layer in layers.values()], windows)


def forecast_of(spec: OutputSpec, returned: Any) -> Any:
    return keras.ops.cast(spec.forecast(returned, keras.ops.reshape), "float32")


def _as_array(leaf: Any) -> Array | None:
    if keras.ops.is_tensor(leaf) or isinstance(leaf, np.ndarray):
        return np.asarray(keras.ops.convert_to_numpy(leaf), "f4")
    return None


@contextmanager
def no_new_weights(layers: Mapping[str, Any], signature: Signature) -> Iterator[None]:
    """Stop a call before it gives the user's model fresh random weights."""
    model = layers[""]
    attempts = []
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
