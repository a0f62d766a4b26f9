"""The layers that `fit` puts around its BaseAttentive: making them, and reading them back from any model.

They are all Keras's own, so the file loads without reportgen.
"""

import warnings
from collections.abc import Mapping
from typing import Any

import numpy as np

from reportgen.backends.instances import restored
from reportgen.backends.keras.runtime import BaseAttentiveV2, keras
from reportgen.backends.keras.signature import Signature
from reportgen.backends.keras.structure import walk
from reportgen.inputs.windows import Windows
from reportgen.results.common import STREAMS, Array, Inputs
from reportgen.results.surround import Shares, Surround

PARTS = ("level_part", "linear_part", "core_part")
SUM = "sum_of_parts"
CORE_GAIN = 0.3  # so that training starts close to the window's mean
LEAST_VARIANCE = 0.1  # of a window's past, in the target's own: after a flat past, the core must still be heard
FIRST_POWER = 0.35  # of that variance. Training takes it towards 0.5 if swings grow with the past's, and else to 0
MEASURED_WINDOWS = 256
MEASURED_VALUES = 2**17  # of the inputs, in one call


def surrounded(core: Any, sample: Inputs, floor: float | None, name: str) -> Any:
    """`core` has been called. The first past input is the target's own, and `floor` is the lowest forecast."""
    layers, ops = keras.layers, keras.ops
    inputs = [keras.Input(sample[stream].shape[1:], name=stream) for stream in STREAMS]
    own = core(inputs)
    one_step = (1,) * (len(own.shape) - 2)  # the axes of quantiles and outputs
    horizon = own.shape[1]

    past = inputs[STREAMS.index("dynamic")][:, :, 0]
    level = ops.mean(past, axis=1, keepdims=True)
    shape = past - level
    variance = ops.mean(ops.square(shape), axis=1, keepdims=True) + LEAST_VARIANCE
    power = layers.Dense(1, use_bias=False, kernel_initializer=keras.initializers.Constant(FIRST_POWER), name="power")
    spread = ops.exp(power(ops.log(variance)))
    linear = layers.Dense(horizon, use_bias=False, kernel_initializer="zeros", name="linear_map")(shape)
    parts = [
        layers.Reshape((1, *one_step), name=PARTS[0])(level),
        layers.Reshape((horizon, *one_step), name=PARTS[1])(linear),
        layers.Rescaling(CORE_GAIN, name=PARTS[2])(own * layers.Reshape((1, *one_step))(spread)),
    ]
    forecast = layers.Add(name=SUM)(parts)
    return keras.Model(inputs, forecast if floor is None else ops.maximum(forecast, floor), name=name)


def start_from_last_value(model: Any, past: Array, target: Array) -> None:
    """As far as the target's `past`, (windows, steps), persists. A price does, and would be slow to learn it."""
    level = past.mean(axis=1, keepdims=True, dtype="f8")
    persistence = np.linalg.lstsq(past[:, -1:] - level, target.mean(axis=(1, 2)) - level[:, 0], rcond=None)[0].item()
    kernel = model.get_layer("linear_map").kernel
    weights = np.zeros(kernel.shape, "f4")
    weights[-1] = np.clip(persistence, 0, 1)
    kernel.assign(weights)


def without_floor(model: Any) -> Any:
    """The same layers and weights. A forecast on the floor has no gradient, so it could never learn to rise."""
    return keras.Model(model.input, model.get_layer(SUM).output)


def read_surround(model: Any, signature: Signature, windows: Windows, quantile: int) -> Surround | None:
    """None unless the model's values show that it is put together as `surrounded` does it."""
    named = {layer.name: layer for layer in model.layers} if isinstance(model, keras.Function) else {}
    cores = [layer for layer in named.values() if isinstance(layer, BaseAttentiveV2)]
    if not named.keys() >= {*PARTS, SUM} or len(cores) != 1 or len(model.outputs) != 1:
        return None
    rows = np.unique(np.random.default_rng(0).permutation(len(windows))[:MEASURED_WINDOWS])
    inputs = windows.take(rows)
    level, linear, core, forecast = _values(model, named, signature, inputs, quantile)
    total, own_past = level + linear + core, inputs["dynamic"][:, :, 0]
    slack = 1e-4 * max(np.abs(own_past).max(), np.abs(total).max())
    floor = forecast.min()
    if not (
        np.allclose(level[:, 0], own_past.mean(axis=1), atol=slack)
        and np.allclose(np.maximum(total, floor), forecast, atol=slack)
    ):
        return None
    shares = None
    if total.std() > slack:
        centred = total - total.mean()
        shares = Shares(*(round(float(np.mean(part * centred) / total.var()), 4) for part in (level, linear, core)))
    has_floor = model.outputs[0] is not named[SUM].output
    floored = round(float(np.mean(total < forecast - slack)), 4) if has_floor else None
    return Surround(windows.names["dynamic"][0], len(rows), shares, floored)


def _values(model: Any, named: Mapping[str, Any], signature: Signature, inputs: Inputs, quantile: int) -> list[Any]:
    """The parts and the forecast, each (windows, horizon), of that quantile."""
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
