"""Read forecast windows from a file or from memory, as validated float32 arrays."""

import hashlib
import os
from collections.abc import Iterable, Mapping
from dataclasses import field, replace
from pathlib import Path
from typing import Any

import numpy as np

from reportgen.config import Names
from reportgen.data.feature_names import NamesByStream, first_moved, name_features
from reportgen.data.forms import read_memory
from reportgen.data.frequency import local_times
from reportgen.data.keys import CHALLENGER, KEYS, SCALING, choose, is_challenger, three_axes
from reportgen.data.npz import read_npz
from reportgen.data.values import as_float, as_text, as_time, format_time
from reportgen.errors import InputError, listed
from reportgen.provenance import Source
from reportgen.records import STREAMS, Array, Inputs, Stream, record

WindowsSource = str | os.PathLike[str] | Mapping[str, Any] | Iterable[Any]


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
    target_offset: Array | None = None  # (windows,) float64: each window's own way back to real units
    target_scale: Array | None = None
    own_names: NamesByStream = field(default_factory=dict)  # as the data gives them, before the config's replace them
    unused: tuple[str, ...] = ()  # keys of the source that the audit does not read
    zone: str | None = None  # that the report speaks in; `time` is then UTC

    def __len__(self) -> int:
        return len(self.numbers)

    @property
    def lookback(self) -> int:
        return int(self.inputs["dynamic"].shape[1])

    @property
    def cells(self) -> int:
        """The number of input values in one window."""
        return sum(values[0].size for values in self.inputs.values())

    @property
    def scaled_by_window(self) -> bool:
        return self.target_offset is not None or self.target_scale is not None

    def take(self, rows: Array | slice) -> Inputs:
        return {stream: values[rows] for stream, values in self.inputs.items()}

    def when(self, row: int) -> str | None:
        """Write the time of that window's first forecast step, as the report does."""
        return None if self.time is None else format_time(local_times(self.time[[row]], self.zone)[0])


def read_windows(
    data: WindowsSource, names: Names | None = None, label: str = "the data", zone: str | None = None
) -> Windows:
    file = None
    if isinstance(data, str | os.PathLike):
        label, file = str(data), Path(data).name
        found, unused = read_npz(Path(data), lambda shapes: choose(shapes, label))
    else:
        found, unused = read_memory(data, label)
    arrays = {KEYS[key.lower()]: values for key, values in found.items() if key.lower() in KEYS}

    def numbers(key: str, values: Array) -> Array:
        return as_float(values, key, label).reshape(values.shape if key == "static" else three_axes(values.shape))

    numeric = {key: numbers(key, arrays.pop(key)) for key in (*STREAMS, "target") if key in arrays}
    scaling = {key: as_float(arrays[key], key, label, "f8").ravel() for key in SCALING if key in arrays}
    count = len(numeric["dynamic"])
    inputs = {s: numeric.get(s, np.zeros((count, 0) if s == "static" else (count, 0, 0), "f4")) for s in STREAMS}
    time = as_time(arrays["time"], label) if "time" in arrays else None
    series = as_text(arrays["series"]) if "series" in arrays else None
    own = {s: tuple(as_text(arrays[f"{s}_names"]).tolist()) for s in STREAMS if f"{s}_names" in arrays}
    declared = {s: getattr(names, s) for s in STREAMS if getattr(names, s, None)}

    windows = Windows(
        label=label,
        source=Source(file, _digest({**numeric, "time": time, "series": series, **scaling})),
        given=count,
        numbers=np.arange(count),
        inputs=inputs,
        names=name_features(own, declared, inputs, label),
        named=frozenset(own | declared),
        target=numeric.get("target"),
        time=time,
        series=series,
        challengers={key[len(CHALLENGER) :]: numbers(key, a) for key, a in found.items() if is_challenger(key)},
        target_offset=scaling.get("target_offset"),
        target_scale=scaling.get("target_scale"),
        own_names=own,
        unused=tuple(unused),
        zone=zone,
    )
    windows = _without_gaps(windows, numeric | scaling)
    for name, forecasts in windows.challengers.items():
        finite = np.isfinite(forecasts).all(axis=(1, 2))
        _require(finite, windows, f"'{CHALLENGER}{name}' in {label} holds NaN or infinity", "Fill it in")
    if windows.target_scale is not None:
        _require(windows.target_scale > 0, windows, f"'target_scale' in {label} is not above 0", "Correct it")
    return windows


def _require(holds: Array, windows: Windows, problem: str, remedy: str) -> None:
    if not holds.all():
        number = windows.numbers[holds.argmin()] + 1
        raise InputError(f"{problem} for window {number}. {remedy}, or leave that window out of every array.")


def _digest(arrays: Mapping[str, Array | None]) -> str:
    digest = hashlib.sha256()
    for key, values in arrays.items():
        if values is not None and values.size:
            digest.update(f"{key}{values.shape}".encode())
            digest.update(np.ascontiguousarray(values).view(np.uint8).data)
    return digest.hexdigest()


def _without_gaps(windows: Windows, numeric: Mapping[str, Array]) -> Windows:
    """Leave out the windows that hold NaN or infinity."""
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
    optional = {key: getattr(windows, key) for key in ("target", "time", "series", *SCALING)}
    kept: dict[str, Any] = {key: values[usable] for key, values in optional.items() if values is not None}
    kept["challengers"] = {name: forecasts[usable] for name, forecasts in windows.challengers.items()}
    return replace(windows, numbers=np.flatnonzero(usable), inputs=windows.take(usable), **kept)


def match_training(train: Windows, data: Windows) -> None:
    """Refuse training windows that are not laid out like the audited ones."""
    pairs = [(stream, data.inputs[stream], train.inputs[stream]) for stream in STREAMS]
    for key, ours, theirs in [*pairs, ("target", data.target, train.target)]:
        if ours is None or theirs is None or ours.size == theirs.size == 0:
            continue
        if ours.shape[1:] != theirs.shape[1:]:
            raise InputError(
                f"A window of {key!r} has shape {theirs.shape[1:]} in {train.label}, but {ours.shape[1:]} in "
                f"{data.label}. Make both sets of windows the same way."
            )
    for stream in STREAMS:
        trained, audited = train.own_names.get(stream), data.own_names.get(stream)
        if not trained or not audited or trained == audited:
            continue
        # The config's names may settle two spellings, but not two orders.
        if train.names[stream] != data.names[stream] or first_moved(trained, audited):
            raise InputError(
                f"The {stream} features are {listed(trained)} in {train.label}, but "
                f"{listed(audited)} in {data.label}. Save the same features in the same order."
            )
    for key in SCALING:
        having = [windows.label for windows in (train, data) if getattr(windows, key) is not None]
        if len(having) == 1 and train.target is not None:
            raise InputError(
                f"Only {having[0]} has {key!r}, so the two targets would be in different units. "
                "Give it with both the training and the held-out windows."
            )
