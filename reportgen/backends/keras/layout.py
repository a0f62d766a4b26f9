"""Making sense of what a model returns, and choosing the part to explain."""

from typing import Any

import numpy as np

from reportgen.backends.keras.runtime import keras
from reportgen.errors import InputError
from reportgen.inputs.windows import Windows
from reportgen.probe.capabilities import Layout
from reportgen.results.config import Config, Settings


def arranged(returned: Any, layout: Layout) -> Any:
    """(windows, horizon, quantiles, outputs), as float32."""
    shape = (-1, layout.horizon, len(layout.quantiles) or 1, layout.outputs)
    return keras.ops.cast(keras.ops.reshape(_only_tensor(returned), shape), "float32")


def _only_tensor(returned: Any) -> Any:
    tensors = keras.tree.flatten(returned)
    if len(tensors) != 1:
        raise InputError(
            f"The model returns {len(tensors)} tensors. Wrap it in a Keras model that returns only the forecast."
        )
    return tensors[0]


def read_layout(returned: Any, cores: list[Any], windows: Windows, config: Config, settings: Settings) -> Layout:
    shape = tuple(_only_tensor(returned).shape[1:]) or (1,)
    known = {tuple(core.spec.quantiles) for core in cores}
    own = known.pop() if len(known) == 1 and len(shape) == 3 else ()
    quantiles = tuple(map(float, config.quantiles or own))
    if own and quantiles != own:
        raise InputError(f"The config gives quantiles {quantiles}, but the model forecasts {own}. Remove the key.")
    if len(shape) > 3 or (len(shape) == 3 and shape[1] > 1 and not quantiles):
        raise InputError(
            f"The model returns shape {shape} a window. If that is (horizon, quantiles, outputs), "
            "give the levels in the config, such as quantiles = [0.1, 0.5, 0.9]."
        )
    if quantiles and (*shape, 1)[1] != len(quantiles):
        raise InputError(f"{len(quantiles)} quantiles do not fit the model's output shape {shape}. Correct the config.")
    horizon, outputs = shape[0], int(np.prod(shape[1:])) // (len(quantiles) or 1)

    if windows.target is not None and windows.target.shape[1:] != (horizon, outputs):
        raise InputError(
            f"The model forecasts a horizon of {horizon} steps and {outputs} outputs, but 'target' in {windows.label} "
            f"has {windows.target.shape[1]} and {windows.target.shape[2]}. Make the windows as in training"
            f"{', or give quantiles in the config' if outputs > 1 and not quantiles else ''}."
        )
    if settings.output_index >= outputs:
        raise InputError(f"There is no output {settings.output_index}. Choose an index from 0 to {outputs - 1}.")
    distances = np.abs(np.array(quantiles or (0.5,)) - (0.5 if settings.quantile is None else settings.quantile))
    if settings.quantile is not None and (not quantiles or distances.min() > 5e-3):
        remedy = f"Choose from {list(quantiles)}" if quantiles else "It makes point forecasts, so leave the option out"
        raise InputError(f"The model has no quantile {settings.quantile}. {remedy}.")
    return Layout(horizon, quantiles, outputs, int(distances.argmin()), settings.output_index)
