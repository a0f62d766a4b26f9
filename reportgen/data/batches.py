"""Join a tf.data.Dataset, a PyDataset or any other source of batches, without importing their libraries."""

from collections.abc import Iterable, Iterator, Mapping, Sized
from typing import Any

import numpy as np

from reportgen.data import limits
from reportgen.data.values import as_array
from reportgen.errors import InputError

ENDLESS, UNKNOWN = -1, -2  # as tf.data's cardinality() gives them


def is_batched(data: Any) -> bool:
    if isinstance(data, Mapping | tuple | list | bytes) or hasattr(data, "shape"):
        return False
    return isinstance(data, Iterable) or _is_indexed(data)


def _is_indexed(data: Any) -> bool:
    """Tell whether batches are read by index, like a PyDataset's. Its class is asked, since `num_batches` may raise."""
    return hasattr(type(data), "num_batches") or (hasattr(data, "__getitem__") and not isinstance(data, Iterable))


def refuse_dropped_batch(data: Any, label: str) -> None:
    """A loader that drops its last, short batch would leave the newest windows out of the test in silence."""
    sampler = getattr(data, "batch_sampler", None) or data
    if getattr(sampler, "drop_last", False):
        source = getattr(sampler, "sampler", None)
        if not isinstance(source, Sized) or len(source) % sampler.batch_size:
            raise InputError(f"The loader of {label} drops its last windows. Make it again with drop_last=False.")
    while (source := getattr(data, "_input_dataset", None)) is not None:  # tf.data has no public way to ask
        if getattr(data, "_drop_remainder", False) and (_count(source) < 0 or _count(source) % int(data._batch_size)):
            raise InputError(f"The dataset of {label} drops its last windows. Batch it with drop_remainder=False.")
        data = source


def join_batches(data: Any, label: str) -> Any:
    """Join all batches in a single pass, so that a dataset that shuffles keeps each target with its inputs."""
    problem, remedy = f"The batches of {label} cannot be read as arrays", "Check that a loop over it works."
    with limits.refusing(problem, remedy, Exception):  # the user's own pipeline may raise anything
        batches = list(_read(data, label))
    if not batches:
        raise InputError(f"There is no batch in {label}. If it is a generator that was used up, make it again.")
    return _join(batches, label)


def _read(data: Any, label: str) -> Iterator[Any]:
    count = _count(data)
    if count == ENDLESS:
        raise InputError(f"The batches of {label} never end. Give one pass: remove repeat(), or set num_batches.")
    size = 0
    batches = (data[n] for n in range(count)) if _is_indexed(data) else data
    for n, given in enumerate(batches):
        arrays: list[np.ndarray] = []
        batch = _copied(given, arrays)
        if any(not array.ndim for array in arrays) or len({len(array) for array in arrays}) > 1:
            raise InputError(
                f"An element of {label} has the shapes {', '.join(str(array.shape) for array in arrays)}, so it is "
                "not a batch of windows. Batch it, as with .batch(32)."
            )
        size += sum(array.nbytes for array in arrays)
        if count == UNKNOWN and (n >= limits.UNCOUNTED_BATCHES or size > limits.UNCOUNTED_BYTES):
            raise InputError(
                f"The batches of {label} had not ended after {n:,}, and may never. "
                "Give one pass of fewer batches, as with .take(100), or give arrays."
            )
        limits.check_size(f"In memory, {label}", size, limits.DATA_BYTES, "Give fewer batches, as with .take(100).")
        yield batch


def _count(data: Any) -> int:
    if hasattr(data, "cardinality"):
        return int(data.cardinality())
    if hasattr(type(data), "num_batches"):
        return ENDLESS if data.num_batches is None else int(data.num_batches)
    return len(data) if _is_indexed(data) else UNKNOWN


def _copied(part: Any, arrays: list[np.ndarray]) -> Any:
    """Copy a batch, since a generator may fill the same buffer again. Each array is also added to `arrays`."""
    if isinstance(part, Mapping):
        return {key: _copied(item, arrays) for key, item in part.items()}
    if isinstance(part, tuple | list):
        return tuple(_copied(item, arrays) for item in part)
    if part is None:
        return None
    arrays.append(as_array(part).copy())
    return arrays[-1]


def _join(parts: list[Any], label: str) -> Any:
    def outline(part: Any) -> Any:
        if isinstance(part, dict):
            return set(part)
        if isinstance(part, tuple):
            return len(part)
        return None if part is None else part.shape[1:]

    first = parts[0]
    if any(outline(part) != outline(first) for part in parts):
        raise InputError(f"The batches of {label} differ in shape. Pad every window to the same length.")
    if isinstance(first, dict):
        return {key: _join([part[key] for part in parts], label) for key in first}
    if isinstance(first, tuple):
        return tuple(_join(list(items), label) for items in zip(*parts, strict=True))
    return None if first is None else np.concatenate(parts)
