"""Forecast windows: from a file or from memory to validated float32 arrays."""

import hashlib
import os
from collections.abc import Iterable, Mapping
from dataclasses import field, replace
from pathlib import Path
from typing import Any

import numpy as np

from reportgen.errors import InputError, listed
from reportgen.inputs.feature_names import NamesByStream, first_moved, name_features
from reportgen.inputs.forms import read_memory
from reportgen.inputs.keys import CHALLENGER, KEYS, SCALING, choose, is_challenger, three_axes
from reportgen.inputs.npz import read_npz
from reportgen.inputs.values import as_float, as_text, as_time
from reportgen.results.common import STREAMS, Array, Inputs, Stream, record
from reportgen.results.config import Names
from reportgen.results.provenance import Source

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
    def scaled_by_window(self) -> bool:
        return self.target_offset is not None or self.target_scale is not None

    def take(self, rows: Array | slice) -> Inputs:
        return {stream: values[rows] for stream, values in self.inputs.items()}

    def on_the_clock(self, times: Array) -> Array:
        """As the report gives them."""
        if self.zone is None or times.dtype.kind != "M":
            return times
        import pandas as pd  # slow to import

        local = pd.DatetimeIndex(times.ravel(), tz="UTC").tz_convert(self.zone).tz_localize(None)
        return local.to_numpy("M8[s]").reshape(times.shape)

    def when(self, row: int) -> str | None:
        if self.time is None:
            return None
        time = self.on_the_clock(self.time[[row]])[0]
        return str(time).replace("T", " ").removesuffix(":00") if time.dtype.kind == "M" else f"time {time:.15g}"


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
    declared = {s: listing for s in STREAMS if (listing := getattr(names, s, None))}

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
    for key, ours, theirs in [
        *((stream, data.inputs[stream], train.inputs[stream]) for stream in STREAMS),
        ("target", data.target, train.target),
    ]:
        if ours is not None and theirs is not None and ours.shape[1:] != theirs.shape[1:] and ours.size + theirs.size:
            raise InputError(
                f"A window of {key!r} has shape {theirs.shape[1:]} in {train.label}, but {ours.shape[1:]} in "
                f"{data.label}. Make both sets of windows the same way."
            )
    for stream in STREAMS:
        names = train.own_names.get(stream), data.own_names.get(stream)
        if names[0] and names[1] and names[0] != names[1] and not _renamed_alike(train, data, stream):
            raise InputError(
                f"The {stream} features are {listed(names[0])} in {train.label}, but "
                f"{listed(names[1])} in {data.label}. Save the same features in the same order."
            )
    for key in SCALING if train.target is not None else ():
        having = [windows.label for windows in (train, data) if getattr(windows, key) is not None]
        if len(having) == 1:
            raise InputError(
                f"Only {having[0]} has {key!r}, so the two targets would be in different units. "
                "Give it with both the training and the held-out windows."
            )


def _renamed_alike(train: Windows, data: Windows, stream: Stream) -> bool:
    """The config's names may settle two spellings, but not two orders."""
    return train.names[stream] == data.names[stream] and not first_moved(
        train.own_names[stream], data.own_names[stream]
    )
