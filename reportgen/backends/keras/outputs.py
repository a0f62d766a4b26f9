"""Finding the forecast among the tensors that a model returns."""

from typing import Any

import numpy as np

from reportgen.backends.keras.runtime import keras
from reportgen.errors import InputError, listed
from reportgen.inputs.words import has_word
from reportgen.results.common import Array

FORECAST = ("forecast", "pred", "mean", "median", "point", "main", "yhat")
NOT_FORECAST = (
    *("att", "score", "weight", "align", "importance", "prob", "logit", "feature", "hidden", "state", "embed"),
    *("var", "logvar", "std", "sigma", "lower", "upper", "aux", "backcast", "recon"),
)


def choose_output(model: Any, returned: Any, target: Array | None) -> tuple[int, str | None]:
    """Its place among the flattened outputs and, if there are others, its name. By name first, and then by shape."""
    tensors = keras.tree.flatten(returned)
    pool = [n for n, tensor in enumerate(tensors) if keras.ops.is_tensor(tensor) or isinstance(tensor, np.ndarray)]
    if len(pool) == 1:
        return pool[0], None
    names = _names(model, returned)
    for suits in (
        lambda n: not has_word(names[n], NOT_FORECAST),
        lambda n: has_word(names[n], FORECAST),
        lambda n: not _is_map(np.asarray(tensors[n], "f4")),
        lambda n: target is not None and _squeezed(tensors[n].shape[1:]) == _squeezed(target.shape[1:]),
        lambda n: target is not None and tuple(tensors[n].shape[1:2]) == target.shape[1:2],
    ):
        pool = list(filter(suits, pool)) or pool
    if len(pool) != 1:
        raise InputError(
            f"The model returns {len(tensors)} tensors, and any of {listed(names[n] for n in pool)} could be the "
            "forecast. Wrap it in a Keras model that returns only the forecast, or a dict with the key 'forecast'."
        )
    return pool[0], names[pool[0]]


def _names(model: Any, returned: Any) -> list[str]:
    paths = [path for path, _ in keras.tree.flatten_with_path(returned)]
    if any(isinstance(key, str) for path in paths for key in path):
        return [".".join(map(str, path)) for path in paths]
    if len(names := getattr(model, "output_names", None) or ()) == len(set(names)) == len(paths):
        return list(names)
    return [f"output {n + 1}" for n in range(len(paths))]


def _is_map(values: Array) -> bool:
    """Attention scores and class probabilities add up to one."""
    axes = [axis for axis in range(1, values.ndim) if values.shape[axis] > 1]
    return bool(values.min() >= 0) and any(np.allclose(values.sum(axis=axis), 1, atol=1e-2) for axis in axes)


def _squeezed(shape: Any) -> list[int]:
    return [size for size in shape if size != 1]
