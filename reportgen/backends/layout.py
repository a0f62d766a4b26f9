"""Making sense of what a model returns, and choosing the part to explain."""

from collections.abc import Callable
from typing import Any

import numpy as np

from reportgen.backends.labels import label_shifts
from reportgen.backends.outputs import Output, Path, choose_output, leaf_at
from reportgen.errors import InputError
from reportgen.inputs.windows import Windows
from reportgen.probe.capabilities import Layout
from reportgen.results.common import record
from reportgen.results.config import Config, Settings


@record
class Outlet:
    """Where the forecast lies in what the model returns."""

    layout: Layout
    path: Path
    name: str | None  # None if it is the only one
    last_steps: int | None  # of a sequence-to-sequence output, those that lie beyond the window

    def forecast(self, returned: Any, reshape: Callable[[Any, tuple[int, ...]], Any]) -> Any:
        """(windows, horizon, quantiles, outputs). `reshape` is the framework's."""
        return self.shaped(leaf_at(returned, self.path), reshape)

    def shaped(self, tensor: Any, reshape: Callable[[Any, tuple[int, ...]], Any]) -> Any:
        layout = self.layout
        if self.last_steps:
            tensor = tensor[:, -self.last_steps :]
        return reshape(tensor, (-1, layout.horizon, len(layout.quantiles) or 1, layout.outputs))


def read_outlet(
    returned: list[Output],
    count: int,
    windows: Windows,
    config: Config,
    settings: Settings,
    own_quantiles: tuple[float, ...] = (),
) -> Outlet:
    """`returned` is the model's answer for `count` windows."""
    chosen = choose_output(returned, windows.target)
    if chosen.values.shape[:1] != (count,) or not chosen.values.size:
        raise InputError(
            f"Given {count} windows, the model returns shape {chosen.values.shape}. Return a forecast for each "
            "window, along the first axis: (windows, horizon)."
        )
    shape = chosen.values.shape[1:] or (1,)
    quantiles = _quantiles(own_quantiles if len(shape) == 3 else (), config)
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
    return Outlet(layout, chosen.path, chosen.name if len(returned) > 1 else None, last_steps)


def _quantiles(own: tuple[float, ...], config: Config) -> tuple[float, ...]:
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
        remedy += ". If only the last steps of its output are forecasts, return only those, as Keras's Cropping1D does"
    elif (horizon, outputs) == (target[0] * target[1], 1):
        remedy += f". If its output is that shape flattened, reshape it, as Keras's Reshape({target}) does"
    elif outputs > 1 and not quantiles:
        remedy += ", or give quantiles in the config"
    raise InputError(
        f"The model forecasts a horizon of {horizon} steps and {outputs} outputs, but 'target' in {windows.label} "
        f"has {target[0]} and {target[1]}. {remedy}."
    )
