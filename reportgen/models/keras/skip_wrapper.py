"""The skip wrapper, which adds the level of the target's past and a linear map of it to a BaseAttentive's forecast.

`fit` builds it, and an audit recognises it in any model. Its layers are all Keras's own, so the file loads without
reportgen. Their names are in saved models, and must not change.
"""

import warnings
from collections.abc import Mapping
from typing import Any

import numpy as np

from reportgen.data.windows import Windows
from reportgen.models.description import Shares, SkipWrapper
from reportgen.models.instances import restored
from reportgen.models.keras.runtime import BaseAttentiveV2, keras
from reportgen.models.keras.signature import Signature
from reportgen.models.keras.structure import walk
from reportgen.records import STREAMS, Array, Inputs

PARTS = ("level_part", "linear_part", "core_part")
SUM = "sum_of_parts"
CORE_GAIN = 0.3  # so that training starts close to the window's mean
LEAST_VARIANCE = 0.1  # of a window's past, in the target's own: after a flat past, the core must still be heard
FIRST_POWER = 0.35  # of that variance. Training takes it towards 0.5 if swings grow with the past's, and else to 0
MEASURED_WINDOWS = 256
MEASURED_VALUES = 2**17  # of the inputs, in one call


def with_skip_wrapper(core: Any, sample: Inputs, floor: float | None, name: str) -> Any:
    """Wrap a built BaseAttentive. The first past input must be the target's own, and `floor` is the lowest forecast."""
    layers, ops = keras.layers, keras.ops
    inputs = [keras.Input(sample[stream].shape[1:], name=stream) for stream in STREAMS]
    core_forecast = core(inputs)
    one_step = (1,) * (len(core_forecast.shape) - 2)  # the axes of quantiles and outputs
    horizon = core_forecast.shape[1]

    past = inputs[STREAMS.index("dynamic")][:, :, 0]
    level = ops.mean(past, axis=1, keepdims=True)
    centred = past - level
    variance = ops.mean(ops.square(centred), axis=1, keepdims=True) + LEAST_VARIANCE
    power = layers.Dense(1, use_bias=False, kernel_initializer=keras.initializers.Constant(FIRST_POWER), name="power")
    spread = ops.exp(power(ops.log(variance)))
    linear = layers.Dense(horizon, use_bias=False, kernel_initializer="zeros", name="linear_map")(centred)
    parts = [
        layers.Reshape((1, *one_step), name=PARTS[0])(level),
        layers.Reshape((horizon, *one_step), name=PARTS[1])(linear),
        layers.Rescaling(CORE_GAIN, name=PARTS[2])(core_forecast * layers.Reshape((1, *one_step))(spread)),
    ]
    forecast = layers.Add(name=SUM)(parts)
    return keras.Model(inputs, forecast if floor is None else ops.maximum(forecast, floor), name=name)


def start_from_last_value(model: Any, past: Array, target: Array) -> None:
    """Start the linear map at the last value, as far as the target persists. A price does, and is slow to learn it."""
    level = past.mean(axis=1, keepdims=True, dtype="f8")
    persistence = np.linalg.lstsq(past[:, -1:] - level, target.mean(axis=(1, 2)) - level[:, 0], rcond=None)[0].item()
    kernel = model.get_layer("linear_map").kernel
    weights = np.zeros(kernel.shape, "f4")
    weights[-1] = np.clip(persistence, 0, 1)
    kernel.assign(weights)


def without_floor(model: Any) -> Any:
    """Return a model of the same layers but the floor, where a forecast has no gradient and could never rise."""
    return keras.Model(model.input, model.get_layer(SUM).output)


def read_skip_wrapper(model: Any, signature: Signature, windows: Windows, quantile: int) -> SkipWrapper | None:
    """Measure each part's share of the forecast, if the model's values show that it has the skip wrapper."""
    named = {layer.name: layer for layer in model.layers} if isinstance(model, keras.Function) else {}
    cores = [layer for layer in named.values() if isinstance(layer, BaseAttentiveV2)]
    if not named.keys() >= {*PARTS, SUM} or len(cores) != 1 or len(model.outputs) != 1:
        return None
    rows = np.unique(np.random.default_rng(0).permutation(len(windows))[:MEASURED_WINDOWS])
    inputs = windows.take(rows)
    level, linear, core, forecast = _values(model, named, signature, inputs, quantile)
    total = level + linear + core
    past = inputs["dynamic"][:, :, 0]
    tolerance = 1e-4 * max(np.abs(past).max(), np.abs(total).max())
    level_is_mean = np.allclose(level[:, 0], past.mean(axis=1), atol=tolerance)
    forecast_is_sum = np.allclose(np.maximum(total, forecast.min()), forecast, atol=tolerance)
    if not (level_is_mean and forecast_is_sum):
        return None
    shares = None
    if total.std() > tolerance:
        centred = total - total.mean()
        shares = Shares(*(round(float(np.mean(part * centred) / total.var()), 4) for part in (level, linear, core)))
    has_floor = model.outputs[0] is not named[SUM].output
    floored = round(float(np.mean(total < forecast - tolerance)), 4) if has_floor else None
    return SkipWrapper(windows.names["dynamic"][0], len(rows), shares, floored)


def _values(model: Any, named: Mapping[str, Any], signature: Signature, inputs: Inputs, quantile: int) -> list[Any]:
    """Return the parts and the forecast at that quantile, each of shape (windows, horizon)."""
    count = len(inputs["dynamic"])
    calls = min(count, 1 + sum(values.size for values in inputs.values()) // MEASURED_VALUES)
    found = []
    with warnings.catch_warnings(action="ignore"), restored(walk(model)), keras.StatelessScope():
        opened = keras.Model(model.input, [*(named[name].output for name in PARTS), model.outputs[0]])
        for rows in np.array_split(np.arange(count), calls):
            returned = signature.call(opened, {stream: values[rows] for stream, values in inputs.items()})
            whole = np.broadcast_arrays(*(np.asarray(tensor, "f8") for tensor in returned))
            found.append([values.reshape(*values.shape[:2], -1)[:, :, quantile] for values in whole])
    return list(np.concatenate(found, axis=1))
