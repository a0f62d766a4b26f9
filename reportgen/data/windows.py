"""Read forecast windows from a file or from memory, as validated arrays of floats."""

import hashlib
import os
from collections.abc import Iterable, Mapping
from dataclasses import field, replace
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np

from reportgen.config import Config
from reportgen.data.feature_names import NamesByStream, first_moved, name_features
from reportgen.data.filling import filled
from reportgen.data.forms import read_memory
from reportgen.data.frequency import known_zone, local_times
from reportgen.data.keys import CHALLENGER, KEYS, SCALING, choose, is_challenger, three_axes
from reportgen.data.npz import read_npz
from reportgen.data.values import as_float, as_text, as_time, format_time, own_clock
from reportgen.errors import InputError, listed
from reportgen.provenance import Source
from reportgen.records import STREAMS, Array, Inputs, LeftOut, Rows, Stream, record

WindowsSource = str | os.PathLike[str] | Mapping[str, Any] | Iterable[Any]


@record
class Windows:
    """The usable windows of one source. An absent stream has zero width.

    `inputs` and `take` never hold NaN: they have stand-ins for it. A model gets `as_given`, which has the NaN.
    """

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
    missing: Inputs = field(default_factory=dict)  # masks of the inputs that are NaN, for the streams that have any
    left_out: dict[LeftOut, int] = field(default_factory=dict)  # how many of the given windows, by the reason
    absent_series: tuple[str, ...] = ()  # that have no usable window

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

    @cached_property
    def complete(self) -> Array:
        """(windows,) whether no input is missing."""
        gapped = [own.reshape(len(self), -1).any(axis=1) for own in self.missing.values()]
        return ~np.any([np.zeros(len(self), bool), *gapped], axis=0)

    def take(self, rows: Rows) -> Inputs:
        return {stream: values[rows] for stream, values in self.inputs.items()}

    def as_given(self, rows: Rows) -> Inputs:
        return {stream: self.stream_as_given(stream, rows) for stream in self.inputs}

    def stream_as_given(self, stream: Stream, rows: Rows) -> Array:
        values = self.inputs[stream][rows]
        return np.where(self.missing[stream][rows], np.nan, values) if stream in self.missing else values

    def only(self, kept: Array, reason: LeftOut) -> Windows:
        """The windows of that mask. The others are counted under the reason."""
        if kept.all():
            return self
        optional = {key: getattr(self, key) for key in ("target", "time", "series", *SCALING)}
        arrays: dict[str, Any] = {key: values[kept] for key, values in optional.items() if values is not None}
        return replace(
            self,
            numbers=self.numbers[kept],
            inputs=self.take(kept),
            challengers={name: forecasts[kept] for name, forecasts in self.challengers.items()},
            missing={stream: own[kept] for stream, own in self.missing.items() if own[kept].any()},
            absent_series=(
                *self.absent_series,
                *(() if self.series is None else np.setdiff1d(self.series[~kept], self.series[kept]).tolist()),
            ),
            left_out=self.left_out | {reason: int(np.sum(~kept))},
            **arrays,
        )

    def when(self, row: int) -> str | None:
        """Write the time of that window's first forecast step, as the report does."""
        return None if self.time is None else format_time(local_times(self.time[[row]], self.zone)[0])


def read_windows(data: WindowsSource | Windows, config: Config | None = None, label: str = "the data") -> Windows:
    if isinstance(data, Windows):
        return data
    config, file = config or Config(), None
    if isinstance(data, str | os.PathLike):
        label, file = str(data), Path(data).name
        found, unused = read_npz(Path(data), lambda shapes: choose(shapes, label))
    else:
        found, unused = read_memory(data, label, config.parts)
    arrays = {KEYS[key.lower()]: values for key, values in found.items() if key.lower() in KEYS}

    def numbers(key: str, values: Array) -> Array:
        return as_float(values.reshape(values.shape if key == "static" else three_axes(values.shape)), key, label)

    numeric = {key: numbers(key, arrays.pop(key)) for key in (*STREAMS, "target") if key in arrays}
    scaling = {key: as_float(arrays[key], key, label, "f8").ravel() for key in SCALING if key in arrays}
    count = len(numeric["dynamic"])
    inputs = {s: numeric.get(s, np.zeros((count, 0) if s == "static" else (count, 0, 0), "f4")) for s in STREAMS}
    time = as_time(arrays["time"], label) if "time" in arrays else None
    series = as_text(arrays["series"]) if "series" in arrays else None
    own = {s: tuple(as_text(arrays[f"{s}_names"]).tolist()) for s in STREAMS if f"{s}_names" in arrays}
    declared = {s: names for s in STREAMS if (names := getattr(config.names, s))}
    # Hashed as float32 and in UTC, however they are audited.
    hashed = {key: values.astype("f4", copy=False) for key, values in numeric.items()}
    source, zone = Source(file, _digest({**hashed, "time": time, "series": series, **scaling})), config.timezone
    if "time_zone" in arrays and zone is None:
        zone = known_zone(as_text(arrays["time_zone"][:1])[0])
    if time is not None and zone is None:
        time, zone = own_clock(arrays["time"], time, label)

    windows = Windows(
        label=label,
        source=source,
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
        absent_series=tuple(as_text(arrays.get("left_out_names", ())).tolist()),
    )
    windows = _usable(windows, numeric | scaling)
    for name, forecasts in windows.challengers.items():
        # Like the model, a challenger may have no forecast where inputs are missing.
        finite = (np.isfinite(forecasts) | np.isnan(forecasts) & ~windows.complete[:, None, None]).all(axis=(1, 2))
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


def _usable(windows: Windows, numeric: Mapping[str, Array]) -> Windows:
    """Leave out the windows that lack a target or hold infinity. Whether NaN inputs are usable is up to the model."""
    # A float64 sum of float32 values cannot overflow, and needs no mask as large as the data.
    with np.errstate(invalid="ignore"):
        finite = {key: np.isfinite(a.sum(axis=tuple(range(1, a.ndim)), dtype="f8")) for key, a in numeric.items()}
    scored, bounded = np.ones((2, len(windows)), bool)
    for key, good in finite.items():
        if key not in STREAMS:
            scored &= good
        elif not good.all():
            bounded &= ~np.isinf(numeric[key]).reshape(len(windows), -1).any(axis=1)
    gapped = [stream for stream in STREAMS if stream in finite and not finite[stream].all()]
    windows = replace(windows, missing={stream: np.isnan(numeric[stream]) for stream in gapped})
    if windows.target_scale is not None:  # a past that is all gaps has no scale
        scored &= windows.complete | (windows.target_scale > 0)
    if not (scored & bounded).any():
        raise InputError(
            f"Every window of {windows.label} holds NaN or infinity, in "
            f"{listed(key for key, good in finite.items() if not good.all())}. Fill the gaps as you did for training."
        )
    windows = windows.only(scored, "no-target").only(bounded[scored], "infinite")
    stand_ins = {s: filled(windows.inputs[s], missing, windows.series) for s, missing in windows.missing.items()}
    return replace(windows, inputs=windows.inputs | stand_ins)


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
