"""Finding the forecast among the tensors that a model returns."""

import dataclasses
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any

import numpy as np

from reportgen.errors import InputError, listed
from reportgen.inputs.words import has_word
from reportgen.results.common import Array, record

FORECAST = ("forecast", "pred", "mean", "median", "point", "main", "yhat")
NOT_FORECAST = (
    *("att", "score", "weight", "align", "importance", "prob", "logit", "feature", "hidden", "state", "embed"),
    *("var", "logvar", "std", "sigma", "lower", "upper", "aux", "backcast", "recon"),
)

Path = tuple[Any, ...]  # of keys, field names and places


@record
class Output:
    path: Path
    name: str
    values: Array


def leaves(returned: Any, path: Path = ()) -> Iterator[tuple[Path, Any]]:
    """Whatever is no container, with the way to it."""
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
    """`as_array` gives None for what is no tensor. `names` are the model's own for the places in a list."""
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
    """By name first, and then by shape."""
    if len(pool := outputs) == 1:
        return pool[0]
    tests: list[Callable[[Output], bool]] = [
        lambda output: bool(output.values.ndim and output.values.size),
        lambda output: not has_word(output.name, NOT_FORECAST),
        lambda output: has_word(output.name, FORECAST),
        lambda output: not _is_map(output.values),
        lambda output: target is not None and _squeezed(output.values.shape[1:]) == _squeezed(target.shape[1:]),
        lambda output: target is not None and output.values.shape[1:2] == target.shape[1:2],
    ]
    for suits in tests:
        pool = list(filter(suits, pool)) or pool
    if len(pool) != 1:
        raise InputError(
            f"The model returns {len(outputs)} tensors, and any of {listed(output.name for output in pool)} could be "
            "the forecast. Wrap it in a model that returns only the forecast, as one array, or a dict with the key "
            "'forecast'."
        )
    return pool[0]


def _is_map(values: Array) -> bool:
    """Attention scores and class probabilities add up to one."""
    axes = [axis for axis in range(1, values.ndim) if values.shape[axis] > 1]
    return bool(np.all(values >= 0)) and any(np.allclose(values.sum(axis=axis), 1, atol=1e-2) for axis in axes)


def _squeezed(shape: tuple[int, ...]) -> list[int]:
    return [size for size in shape if size != 1]
