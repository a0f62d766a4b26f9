"""Where the forecast lies among the tensors that a model returns, and which part of it is explained."""

import dataclasses
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any

import numpy as np

from reportgen.config import Config, Settings
from reportgen.data.windows import Windows
from reportgen.data.words import has_word
from reportgen.errors import InputError, listed, suggest
from reportgen.models.adapter import Layout
from reportgen.models.labels import label_shifts
from reportgen.records import Array, record

FORECAST = ("forecast", "pred", "mean", "median", "point", "main", "yhat")
NOT_FORECAST = (
    *("att", "score", "weight", "align", "importance", "prob", "logit", "feature", "hidden", "state", "embed"),
    *("var", "logvar", "std", "sigma", "lower", "upper", "aux", "backcast", "recon"),
)

IN_ORDER, CLEARLY_MORE = 0.97, 0.15  # shares of the pairs of neighbours that rise

Path = tuple[Any, ...]  # of keys, field names and places


@record
class Output:
    path: Path
    name: str
    values: Array


def leaves(returned: Any, path: Path = ()) -> Iterator[tuple[Path, Any]]:
    """Yield everything inside nested containers, each with the keys that lead to it."""
    if isinstance(returned, Mapping):
        items = [(key, returned[key]) for key in sorted(returned, key=str)]
    elif isinstance(returned, tuple | list):
        items = list(zip(getattr(returned, "_fields", range(len(returned))), returned, strict=True))
    elif dataclasses.is_dataclass(returned):
        items = [(field.name, getattr(returned, field.name)) for field in dataclasses.fields(returned)]
    else:
        yield path, returned
        return
    for key, item in items:
        yield from leaves(item, (*path, key))


def leaf_at(returned: Any, path: Path) -> Any:
    for key in path:
        returned = returned[key] if isinstance(returned, Mapping) or isinstance(key, int) else getattr(returned, key)
    return returned


def read_outputs(returned: Any, as_array: Callable[[Any], Array | None], names: Sequence[str] = ()) -> list[Output]:
    """Name the returned tensors. `as_array` gives None for anything else, and `names` are the model's own."""
    found = list(leaves(returned))
    if any(isinstance(key, str) for path, _ in found for key in path):
        names = [".".join(map(str, path)) for path, _ in found]
    elif not len(names) == len(set(names)) == len(found):
        names = [f"output {n + 1}" for n in range(len(found))]
    outputs = [
        Output(path, name, values)
        for (path, leaf), name in zip(found, names, strict=True)
        if (values := as_array(leaf)) is not None
    ]
    if not outputs:
        raise InputError(
            f"The model returns {'None' if returned is None else f'a {type(returned).__name__}'}, with no array of "
            "numbers. Return the forecasts, shaped (windows, horizon)."
        )
    return outputs


def choose_output(outputs: list[Output], target: Array | None) -> Output:
    """Choose the forecast by name first, and then by shape."""
    pool = outputs
    tests: list[Callable[[Output], bool]] = [
        lambda output: bool(output.values.ndim and output.values.size),
        lambda output: not has_word(output.name, NOT_FORECAST),
        lambda output: has_word(output.name, FORECAST),
        lambda output: not _is_map(output.values),
        lambda output: target is not None and _squeezed(output.values.shape[1:]) == _squeezed(target.shape[1:]),
        lambda output: target is not None and output.values.shape[1:2] == target.shape[1:2],
    ]
    for suits in tests:
        if len(pool) == 1:
            break
        pool = list(filter(suits, pool)) or pool
    if len(pool) != 1:
        raise InputError(
            f"The model returns {len(outputs)} tensors, and any of {listed(output.name for output in pool)} could be "
            f"the forecast. Name it in the config, as in output = {pool[0].name!r}."
        )
    return pool[0]


def _is_map(values: Array) -> bool:
    """Whether the values add up to one along an axis, as attention scores and class probabilities do."""
    axes = [axis for axis in range(1, values.ndim) if values.shape[axis] > 1]
    return bool(np.all(values >= 0)) and any(np.allclose(values.sum(axis=axis), 1, atol=1e-2) for axis in axes)


def _squeezed(shape: tuple[int, ...]) -> list[int]:
    return [size for size in shape if size != 1]


@record
class OutputSpec:
    """Where the forecast lies in what the model returns."""

    layout: Layout
    path: Path
    name: str | None  # None if the model returns only one tensor
    last_steps: int | None  # of a sequence-to-sequence output, those that lie beyond the window

    def forecast(self, returned: Any, reshape: Callable[[Any, tuple[int, ...]], Any]) -> Any:
        """The forecast as (windows, horizon, quantiles, outputs), by the framework's own `reshape`."""
        return self.shaped(leaf_at(returned, self.path), reshape)

    def shaped(self, tensor: Any, reshape: Callable[[Any, tuple[int, ...]], Any]) -> Any:
        layout = self.layout
        if self.last_steps:
            tensor = tensor[:, -self.last_steps :]
        return reshape(tensor, (-1, layout.horizon, len(layout.quantiles) or 1, layout.outputs))


def read_output_spec(
    returned: list[Output],
    count: int,
    windows: Windows,
    config: Config,
    settings: Settings,
    own_quantiles: tuple[float, ...] = (),
) -> OutputSpec:
    """Work out the output spec from what the model `returned` for `count` windows."""
    named = [output for output in returned if config.output in (None, output.name)]
    if not named:
        hint = suggest(config.output or "", [output.name for output in returned])
        raise InputError(f"The config's output is {config.output!r}, which the model does not return. {hint}")
    chosen = choose_output(named, windows.target)
    if chosen.values.shape[:1] != (count,) or not chosen.values.size:
        raise InputError(
            f"Given {count} windows, the model returns shape {chosen.values.shape}. Return a forecast for each "
            "window, along the first axis: (windows, horizon)."
        )
    shape = chosen.values.shape[1:] or (1,)
    quantiles = _quantiles(own_quantiles if len(shape) == 3 else (), config)
    _refuse_exchanged_axes(chosen.values, quantiles)
    horizon, outputs = _steps_and_outputs(shape, quantiles, windows)

    last_steps = None
    shifts = label_shifts(windows) if horizon == windows.lookback else []
    if outputs > 1 and not quantiles and shifts == list(range(1, outputs + 1)):
        # Every step is labelled with the whole horizon after it.
        last_steps = 1
        horizon, outputs = outputs, 1
    elif found := [shift for shift in shifts if shift]:
        last_steps = horizon = min(found)

    if settings.output_index >= outputs:
        raise InputError(f"There is no output {settings.output_index}. Choose an index from 0 to {outputs - 1}.")
    if stray := [index for index in config.outputs if int(index) >= outputs or int(index) == settings.output_index]:
        raise InputError(
            f"The config's outputs.{stray[0]} is not one of the model's other outputs. They count from 0 to "
            f"{outputs - 1}, and the units of the explained one go under [target]."
        )
    distances = np.abs(np.array(quantiles or (0.5,)) - (0.5 if settings.quantile is None else settings.quantile))
    if settings.quantile is not None and (not quantiles or distances.min() > 5e-3):
        remedy = f"Choose from {list(quantiles)}" if quantiles else "It makes point forecasts, so leave the option out"
        raise InputError(f"The model has no quantile {settings.quantile}. {remedy}.")
    layout = Layout(horizon, quantiles, outputs, int(distances.argmin()), settings.output_index)
    return OutputSpec(layout, chosen.path, chosen.name if len(returned) > 1 else None, last_steps)


def _quantiles(own: tuple[float, ...], config: Config) -> tuple[float, ...]:
    quantiles = tuple(map(float, config.quantiles or own))
    if own and quantiles != own:
        raise InputError(f"The config gives quantiles {quantiles}, but the model forecasts {own}. Remove the key.")
    return quantiles


def _refuse_exchanged_axes(values: Array, quantiles: tuple[float, ...]) -> None:
    """Quantiles rise with their levels. If another axis does so and theirs does not, the two are exchanged."""
    if len(quantiles) < 2 or values.ndim < 3:
        return

    def rising(axis: int) -> float:
        if values.shape[axis : axis + 1] != (len(quantiles),):
            return 0
        return float(np.mean(np.diff(np.take(values, np.argsort(quantiles), axis), axis=axis) > 0))

    other = max((1, 3), key=rising)
    if rising(other) > max(IN_ORDER, rising(2) + CLEARLY_MORE):
        raise InputError(
            f"The model returns shape {values.shape[1:]} a window, with its quantiles along axis {other} of the batch. "
            f"They belong after the horizon, so exchange the axes, as swapaxes({other}, 2) does."
        )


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
    if target is None or target in ((horizon, outputs), (horizon, 1)) or (horizon == 1 and target == (outputs, 1)):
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
