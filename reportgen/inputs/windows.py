"""Forecast windows: from a file, a mapping or a tuple to validated float32 arrays."""

import hashlib
import os
import warnings
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from reportgen.errors import InputError, listed, suggest
from reportgen.inputs import limits
from reportgen.inputs.npz import Shapes, read_npz
from reportgen.results.common import STREAMS, Array, Inputs, Stream, record
from reportgen.results.config import Names
from reportgen.results.data import BUILT_IN_BASELINES
from reportgen.results.provenance import Source

WindowsSource = str | os.PathLike[str] | Mapping[str, Any] | Sequence[Any]

AXES = {
    "static": ({2}, "(windows, features)"),
    "dynamic": ({3}, "(windows, lookback, features)"),
    "future": ({3}, "(windows, horizon, features)"),
    "target": ({1, 2, 3}, "(windows, horizon) or (windows, horizon, outputs)"),
    "time": ({1}, "(windows,)"),
    "series": ({1}, "(windows,)"),
}
KEYS = {
    **{key: key for key in (*AXES, *(f"{stream}_names" for stream in STREAMS))},
    **{f"x_{stream}": stream for stream in STREAMS},
    "y_target": "target",
}
CHALLENGER = "baseline_"


@record
class Windows:
    """The usable windows of one source. An absent stream has zero width."""

    label: str  # what messages call the source
    source: Source
    given: int
    numbers: Array  # each usable window's index among the given ones
    inputs: Inputs
    names: dict[Stream, tuple[str, ...]]
    named: frozenset[Stream]  # streams whose names the user gave
    target: Array | None  # (windows, horizon, outputs)
    time: Array | None
    series: Array | None
    challengers: dict[str, Array]  # other models' forecasts, shaped and scaled like the target

    def __len__(self) -> int:
        return len(self.numbers)

    @property
    def lookback(self) -> int:
        return int(self.inputs["dynamic"].shape[1])

    def take(self, rows: Array | slice) -> Inputs:
        return {stream: values[rows] for stream, values in self.inputs.items()}

    def when(self, row: int) -> str | None:
        if self.time is None:
            return None
        time = self.time[row]
        return str(time).replace("T", " ").removesuffix(":00") if time.dtype.kind == "M" else f"time {time:.15g}"


def read_windows(data: WindowsSource, names: Names | None = None, label: str = "the data") -> Windows:
    file = None
    if isinstance(data, str | os.PathLike):
        label, file = str(data), Path(data).name
        found = read_npz(Path(data), lambda shapes: _choose(shapes, label))
    else:
        found = _from_memory(data, label)
    arrays = {KEYS[key.lower()]: values for key, values in found.items() if key.lower() in KEYS}
    rivals = {key: _as_float(values, key, label) for key, values in found.items() if _is_challenger(key)}

    numeric = {key: _as_float(arrays.pop(key), key, label) for key in (*STREAMS, "target") if key in arrays}
    count = len(numeric["dynamic"])
    target = numeric.get("target")
    if target is not None:
        numeric["target"] = target = target.reshape((*target.shape, 1, 1)[:3])
    inputs = {s: numeric.get(s, np.zeros((count, 0) if s == "static" else (count, 0, 0), "f4")) for s in STREAMS}
    time = _as_time(arrays["time"], label) if "time" in arrays else None
    series = _as_text(arrays["series"]) if "series" in arrays else None
    given_names = {s: getattr(names, s, None) or arrays.get(f"{s}_names") for s in STREAMS}

    windows = Windows(
        label=label,
        source=Source(file, _digest({**numeric, "time": time, "series": series})),
        given=count,
        numbers=np.arange(count),
        inputs=inputs,
        names=_feature_names(given_names, inputs, label),
        named=frozenset(stream for stream in STREAMS if given_names[stream] is not None),
        target=target,
        time=time,
        series=series,
        challengers={key[len(CHALLENGER) :]: a.reshape((*a.shape, 1, 1)[:3]) for key, a in rivals.items()},
    )
    windows = _without_gaps(windows, numeric)
    for name, forecasts in windows.challengers.items():
        if not (finite := np.isfinite(forecasts).all(axis=(1, 2))).all():
            raise InputError(
                f"'{CHALLENGER}{name}' in {label} holds NaN or infinity for window {windows.numbers[finite.argmin()] + 1}. "
                "Fill it in, or leave that window out of every array."
            )
    return windows


def _is_challenger(key: str) -> bool:
    return key.lower().startswith(CHALLENGER) and bool(key[len(CHALLENGER) :].strip())


def _check_challenger(key: str, shape: tuple[int, ...], target: tuple[int, ...] | None, label: str) -> None:
    if target is None:
        raise InputError(f"{label} has {key!r} but no 'target' to score it on. Add the target, or remove it.")
    ours, theirs = ((*axes, 1, 1)[:3] for axes in (target, shape))
    if len(shape) > 3 or theirs not in (ours, (*ours[:2], 1)):
        raise InputError(f"{key!r} in {label} has shape {shape}, but 'target' has {target}. Shape it like the target.")
    if key[len(CHALLENGER) :] in BUILT_IN_BASELINES:
        raise InputError(f"{key!r} in {label} is named like one of the audit's own baselines. Rename it.")


def _from_memory(data: Mapping[str, Any] | Sequence[Any], label: str) -> dict[str, Array]:
    if isinstance(data, tuple | list):
        if len(data) == 2 and isinstance(data[0], tuple | list):  # Keras's (inputs, target)
            data = (*data[0], data[1]) if len(data[0]) == 3 else ()
        if len(data) not in (3, 4):
            raise InputError(
                f"Give {label} as (static, dynamic, future), with the target last if there is one, "
                "and None for a stream that the model lacks."
            )
        data = dict(zip((*STREAMS, "target"), data, strict=False))
    if not isinstance(data, Mapping):
        raise InputError(f"Give {label} as a path, a mapping or a tuple of arrays, not as {type(data).__name__}.")
    arrays = {}
    for key, values in data.items():
        if values is not None:
            try:
                arrays[str(key)] = values.astype("f8").filled(np.nan) if np.ma.is_masked(values) else np.asarray(values)
            except ValueError as error:
                raise InputError(f"The windows of {key!r} in {label} differ in shape. Make them equal.") from error
            if KEYS.get(str(key).lower()) == "static" and hasattr(values, "columns") and "static_names" not in data:
                arrays["static_names"] = np.asarray(values.columns)
    return {key: arrays[key] for key in _choose({key: values.shape for key, values in arrays.items()}, label)}


def _choose(found: Shapes, label: str) -> list[str]:
    """The keys to load, once their shapes are known to fit each other and the limits."""
    chosen = [key for key in found if key.lower() in KEYS]
    shapes = {KEYS[key.lower()]: found[key] for key in chosen}
    if len(shapes) < len(chosen):
        raise InputError(f"{label} holds one array under two spellings, among {listed(chosen, 12)}. Keep one.")
    for key in found.keys() - chosen:
        # A misspelt target or name list would otherwise be dropped without a word.
        missing = [known for known, meant in KEYS.items() if meant not in shapes]
        if "target" not in shapes and key.lower() in ("y", "y_true", "y_test", "y_train", "labels"):
            raise InputError(f"{label} has {key!r} but no 'target'. Save it under the key 'target'.")
        if close := [known for known in missing if key.lower().rstrip("s") == known.rstrip("s")]:
            raise InputError(f"{label} has the unknown key {key!r}. {suggest(key, close)}")
    if "dynamic" not in shapes:
        raise InputError(f"{label} has no 'dynamic' array, only {listed(found) or 'nothing'}. Save the past there.")
    for key, (ranks, axes) in AXES.items():
        if key in shapes and len(shapes[key]) not in ranks:
            raise InputError(f"{key!r} in {label} has shape {shapes[key]}. Reshape it to {axes}.")
    counts = {key: shapes[key][0] for key in AXES if key in shapes}
    if len(set(counts.values())) > 1:
        raise InputError(f"The arrays in {label} hold different numbers of windows: {counts}. Slice them alike.")
    for key in ("dynamic", "target"):
        if 0 in shapes.get(key, ()):
            raise InputError(f"{key!r} in {label} is empty, with shape {shapes[key]}. Save at least one window.")
    lookback = shapes["dynamic"][1]
    limits.check_count(f"The lookback of {label}", lookback, limits.LOOKBACK)
    limits.check_count(f"The horizon of {label}", (*shapes.get("target", (0,)), 0)[1], limits.HORIZON)
    limits.check_count(f"The future of {label}", shapes.get("future", (0, 0))[1], lookback + limits.HORIZON)
    width = sum(shapes[stream][-1] for stream in STREAMS if stream in shapes)
    limits.check_count(f"The number of features in {label}", width, limits.FEATURES)
    challengers = [key for key in found if _is_challenger(key)]
    for key in challengers:
        _check_challenger(key, found[key], shapes.get("target"), label)
    return chosen + challengers


def _as_float(values: Array, key: str, label: str) -> Array:
    problem = f"{key!r} in {label} holds {values.dtype.name} values, not real numbers. Encode them as in training."
    if values.dtype.kind not in "fiubO":
        raise InputError(problem)
    try:
        with np.errstate(over="ignore"):  # what overflows float32 is left out, like infinity
            return np.ascontiguousarray(values, dtype=np.float32)
    except (TypeError, ValueError) as error:
        raise InputError(problem) from error


def _as_text(values: Any) -> Array:
    texts = [v.decode("utf-8", "backslashreplace") if isinstance(v, bytes) else str(v) for v in np.ravel(values)]
    return np.array(texts, dtype=str)


def _as_time(values: Array, label: str) -> Array:
    """Dates as datetime64[s]. Plain numbers stay numbers: they order the windows but are not dates."""
    if values.dtype.kind == "O":
        values = np.array(values.tolist())
    time = values if values.dtype.kind in "iufM" else _as_text(values)
    if time.dtype.kind == "M" and len(np.unique(time.astype("M8[s]"))) < len(np.unique(time)):
        time = (time - time.min()) / np.timedelta64(1, "s")  # steps under a second
    try:
        with warnings.catch_warnings(action="ignore"):  # NumPy warns that it converts a zone to UTC
            time = time.astype("f8" if time.dtype.kind in "iuf" else "M8[s]")
    except ValueError as error:
        raise InputError(
            f"'time' in {label} cannot be read as dates ({error}). Save it as datetime64, or like 2024-01-31T09:00."
        ) from error
    # NumPy reads texts such as "7" and "20240131" as years.
    valid = (
        np.isfinite(time) if time.dtype.kind == "f" else (time > np.datetime64("1000")) & (time < np.datetime64("9999"))
    )
    if not valid.all():
        raise InputError(
            f"'time' in {label} is missing or not a date for window {valid.argmin() + 1}. Save it as datetime64."
        )
    return time


def _feature_names(given: Mapping[Stream, Any], inputs: Inputs, label: str) -> dict[Stream, tuple[str, ...]]:
    names = {}
    for stream, values in inputs.items():
        width = values.shape[-1]
        listing = [f"{stream}_{n}" for n in range(width)] if given[stream] is None else given[stream]
        names[stream] = tuple(_as_text(listing).tolist())
        if len(names[stream]) != width:
            raise InputError(
                f"{stream}_names lists {len(names[stream])} names, but {stream!r} in {label} has {width} features. "
                "Give one name for each."
            )
    every = [name for stream in STREAMS for name in names[stream]]
    if any(not name.strip() or len(name) > limits.NAME_LENGTH for name in every):
        raise InputError(f"A feature name of {label} is blank or over {limits.NAME_LENGTH} characters. Rename it.")
    if repeated := [name for name, times in Counter(every).items() if times > 1]:
        raise InputError(
            f"Several features of {label} are named {listed(repeated)}. "
            "Give each its own name, across streams too (such as temp and temp_forecast)."
        )
    return names


def _digest(arrays: Mapping[str, Array | None]) -> str:
    digest = hashlib.sha256()
    for key, values in arrays.items():
        if values is not None and values.size:
            digest.update(f"{key}{values.shape}".encode())
            digest.update(np.ascontiguousarray(values).view(np.uint8).data)
    return digest.hexdigest()


def _without_gaps(windows: Windows, numeric: Mapping[str, Array]) -> Windows:
    # A float64 sum of float32 values cannot overflow, and needs no mask as large as the data.
    with np.errstate(invalid="ignore"):
        finite = {key: np.isfinite(a.sum(axis=tuple(range(1, a.ndim)), dtype="f8")) for key, a in numeric.items()}
    usable = np.logical_and.reduce(list(finite.values()))
    if not usable.any():
        raise InputError(
            f"Every window of {windows.label} holds NaN or infinity, in "
            f"{listed(key for key, good in finite.items() if not good.all())}. Fill the gaps as you did for training."
        )
    if usable.all():
        return windows
    optional = {key: getattr(windows, key) for key in ("target", "time", "series")}
    kept: dict[str, Any] = {key: values[usable] for key, values in optional.items() if values is not None}
    kept["challengers"] = {name: forecasts[usable] for name, forecasts in windows.challengers.items()}
    return replace(windows, numbers=np.flatnonzero(usable), inputs=windows.take(usable), **kept)


def match_training(train: Windows, data: Windows) -> None:
    """Refuse training windows that are not laid out like the audited ones."""
    for key, ours, theirs in [
        *((stream, data.inputs[stream], train.inputs[stream]) for stream in STREAMS),
        ("target", data.target, train.target),
    ]:
        if ours is not None and theirs is not None and ours.shape[1:] != theirs.shape[1:] and ours.size + theirs.size:
            raise InputError(
                f"A window of {key!r} has shape {theirs.shape[1:]} in {train.label}, but {ours.shape[1:]} in "
                f"{data.label}. Make both sets of windows the same way."
            )
    for stream in train.named & data.named:
        if train.names[stream] != data.names[stream]:
            raise InputError(
                f"The {stream} features are {listed(train.names[stream])} in {train.label}, but "
                f"{listed(data.names[stream])} in {data.label}. Save the same features in the same order."
            )
