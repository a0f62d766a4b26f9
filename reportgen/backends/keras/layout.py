"""Making sense of what a model returns, and choosing the part to explain."""

from typing import Any

import numpy as np

from reportgen.backends.keras.outputs import choose_output
from reportgen.backends.keras.runtime import keras
from reportgen.backends.keras.structure import find_cores, walk
from reportgen.backends.labels import label_shifts
from reportgen.errors import InputError
from reportgen.inputs.windows import Windows
from reportgen.probe.capabilities import Layout
from reportgen.results.common import record
from reportgen.results.config import Config, Settings


@record
class Outlet:
    """Where the forecast lies in what the model returns."""

    layout: Layout
    place: int  # among the flattened outputs
    name: str | None  # None if it is the only one
    last_steps: int | None  # of a sequence-to-sequence output, those that lie beyond the window

    def forecast(self, returned: Any) -> Any:
        """(windows, horizon, quantiles, outputs), as float32."""
        tensor, layout = keras.tree.flatten(returned)[self.place], self.layout
        if self.last_steps:
            tensor = tensor[:, -self.last_steps :]
        shape = (-1, layout.horizon, len(layout.quantiles) or 1, layout.outputs)
        return keras.ops.cast(keras.ops.reshape(tensor, shape), "float32")


def read_outlet(model: Any, returned: Any, windows: Windows, config: Config, settings: Settings) -> Outlet:
    place, name = choose_output(model, returned, windows.target)
    shape = tuple(keras.tree.flatten(returned)[place].shape[1:]) or (1,)
    quantiles = _quantiles(model, shape, config)
    horizon, outputs = _steps_and_outputs(shape, quantiles, windows)

    last_steps, shifts = None, label_shifts(windows) if horizon == windows.lookback else []
    if outputs > 1 and not quantiles and shifts == list(range(1, outputs + 1)):
        last_steps, horizon, outputs = 1, outputs, 1  # every step is labelled with the whole horizon after it
    elif found := [shift for shift in shifts if shift]:
        last_steps = horizon = min(found)

    if settings.output_index >= outputs:
        raise InputError(f"There is no output {settings.output_index}. Choose an index from 0 to {outputs - 1}.")
    distances = np.abs(np.array(quantiles or (0.5,)) - (0.5 if settings.quantile is None else settings.quantile))
    if settings.quantile is not None and (not quantiles or distances.min() > 5e-3):
        remedy = f"Choose from {list(quantiles)}" if quantiles else "It makes point forecasts, so leave the option out"
        raise InputError(f"The model has no quantile {settings.quantile}. {remedy}.")
    layout = Layout(horizon, quantiles, outputs, int(distances.argmin()), settings.output_index)
    return Outlet(layout, place, name, last_steps)


def _quantiles(model: Any, shape: tuple[int, ...], config: Config) -> tuple[float, ...]:
    known = {tuple(core.spec.quantiles) for core in find_cores(walk(model)).values()}
    own = known.pop() if len(known) == 1 and len(shape) == 3 else ()
    quantiles = tuple(map(float, config.quantiles or own))
    if own and quantiles != own:
        raise InputError(f"The config gives quantiles {quantiles}, but the model forecasts {own}. Remove the key.")
    return quantiles


def _steps_and_outputs(shape: tuple[int, ...], quantiles: tuple[float, ...], windows: Windows) -> tuple[int, int]:
    target = None if windows.target is None else windows.target.shape[1:]
    if len(shape) == 1 and (target == (1, shape[0]) or (shape[0] == len(quantiles) and target in (None, (1, 1)))):
        shape = (1, *shape)  # one step, of several series or quantiles
    if len(shape) > 3 or (len(shape) == 3 and shape[1] > 1 and not quantiles):
        raise InputError(
            f"The model returns shape {shape} a window. If that is (horizon, quantiles, outputs), "
            "give the levels in the config, such as quantiles = [0.1, 0.5, 0.9]."
        )
    if quantiles and (*shape, 1)[1] != len(quantiles):
        raise InputError(f"{len(quantiles)} quantiles do not fit the model's output shape {shape}. Correct the config.")
    horizon, outputs = shape[0], int(np.prod(shape[1:])) // (len(quantiles) or 1)
    if target is None or target == (horizon, outputs) or (horizon == 1 and target == (outputs, 1)):
        return horizon, outputs

    remedy = "Make the windows as in training"
    if horizon == windows.lookback and target[0] < horizon:
        remedy += ". If only the last steps of its output are forecasts, end the model with Cropping1D"
    elif (horizon, outputs) == (target[0] * target[1], 1):
        remedy += f". If its output is that shape flattened, end the model with Reshape({target})"
    elif outputs > 1 and not quantiles:
        remedy += ", or give quantiles in the config"
    raise InputError(
        f"The model forecasts a horizon of {horizon} steps and {outputs} outputs, but 'target' in {windows.label} "
        f"has {target[0]} and {target[1]}. {remedy}."
    )
