"""Windows in memory, in any form that Keras's fit takes, as arrays under the keys of an .npz file."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from reportgen.data.batches import is_batched, join_batches
from reportgen.data.keys import KEYS, choose, is_known
from reportgen.data.streams import assign_arrays
from reportgen.data.values import as_array
from reportgen.errors import InputError
from reportgen.records import STREAMS, Array

FORMS = "a path, a mapping, (x, y), (static, dynamic, future, target) with None for what is absent, or a dataset"
NAMED_PARTS = 'parts = ["dynamic", "target", "unused", "future"]'


def read_memory(data: Any, label: str, parts: Sequence[str] = ()) -> tuple[dict[str, Array], list[str]]:
    """Return the arrays that an audit uses, and the keys of those that it does not. `parts` names a tuple's."""
    if batched := is_batched(data):
        data = join_batches(data, label)
    if isinstance(data, np.ndarray):
        data = (data,)
    if isinstance(data, tuple | list):
        data = _from_named_parts(data, parts, label) if parts else _from_sequence(data, label, batched=batched)
    if not isinstance(data, Mapping):
        raise InputError(f"Give {label} as {FORMS}, not as {type(data).__name__}.")
    arrays, unused = {}, {}
    for key in data:
        if not is_known(str(key)):
            unused[str(key)] = ()
        elif (values := data[key]) is not None:
            arrays[str(key)] = _as_array(values, str(key), label)
            if KEYS.get(str(key).lower()) == "static" and hasattr(values, "columns") and "static_names" not in data:
                arrays["static_names"] = np.asarray(values.columns)
    chosen = choose({key: values.shape for key, values in arrays.items()} | unused, label)
    return {key: arrays[key] for key in chosen}, list(unused)


def _as_array(values: Any, key: str, label: str) -> Array:
    try:
        return as_array(values)
    except ValueError as error:
        raise InputError(f"The windows of {key!r} in {label} differ in shape. Make them equal.") from error


def _from_named_parts(data: Sequence[Any], names: Sequence[str], label: str) -> dict[str, Any]:
    """Inputs in a list of their own count as parts too, and a name that the audit does not know leaves one unused."""
    flat = [item for part in data for item in (part if _is_several(part) and not isinstance(part, Mapping) else [part])]
    if len(flat) != len(names):
        raise InputError(f"The config's parts has {len(names)} names, but {label} has {len(flat)} parts. Name each.")
    return dict(zip(names, flat, strict=True))


def _from_sequence(parts: tuple[Any, ...] | list[Any], label: str, *, batched: bool) -> dict[str, Any]:
    if len(parts) > 4 or (len(parts) == 4 and len(getattr(parts[0], "shape", ())) > 2):
        raise InputError(
            f"The {len(parts)} parts of {label} are not (static, dynamic, future, target). Name the parts in the "
            f"config, in order, as in {NAMED_PARTS}."
        )
    if len(parts) == 4 or (len(parts) == 3 and not _ends_in_weights(parts, label, batched=batched)):
        return dict(zip((*STREAMS, "target"), parts, strict=False))
    if len(parts) not in (1, 2, 3):
        raise InputError(f"Give {label} as {FORMS}, not as {len(parts)} parts.")
    x, y, weights = [*parts, None, None][:3]
    y = _only_target(y, label)
    extras = {key: values for key, values in {"target": y, "sample_weight": weights}.items() if values is not None}
    inputs = _from_inputs(x, None if y is None else _as_array(y, "target", label).shape, label)
    if inputs.keys() & extras.keys():
        raise InputError(f"{label} has a 'target' among its inputs, and another beside them. Rename or remove one.")
    return inputs | extras


def _only_target(y: Any, label: str) -> Any:
    if not _is_several(y):
        return y
    if len(y) != 1:
        raise InputError(f"There are {len(y)} targets in {label}. Give only the forecast's, as (x, target).")
    return next(iter(y.values() if isinstance(y, Mapping) else y))


def _ends_in_weights(parts: tuple[Any, ...] | list[Any], label: str, *, batched: bool) -> bool:
    """Whether three parts are Keras's (x, y, sample_weight), and not (static, dynamic, future)."""
    last_axes = None if parts[2] is None else _as_array(parts[2], "future", label).ndim
    return _is_several(parts[0]) or last_axes == 1 or (batched and last_axes != 3)


def _is_several(part: Any) -> bool:
    """Whether this is several arrays, and not one that is written as nested lists."""
    if isinstance(part, tuple | list):
        return len(part) <= 8 and all(item is None or len(getattr(item, "shape", ())) for item in part)
    return isinstance(part, Mapping)


def _from_inputs(x: Any, target: tuple[int, ...] | None, label: str) -> dict[str, Any]:
    if not _is_several(x):
        return {"dynamic": x}
    if isinstance(x, Mapping):
        given = {str(key): item for key, item in x.items() if item is not None}
    elif len(x) == 3 and any(item is None for item in x):
        return dict(zip(STREAMS, x, strict=True))
    else:
        given = {f"input {n}": item for n, item in enumerate(x, 1) if item is not None}
    about = {key: item for key, item in given.items() if is_known(key) and KEYS.get(key.lower()) not in STREAMS}
    shapes = {key: _as_array(item, key, label).shape for key, item in given.items() if key not in about}
    streams = assign_arrays(shapes, target, label, ordered=not isinstance(x, Mapping))
    return about | {stream: given[key] for stream, key in streams.items()}
