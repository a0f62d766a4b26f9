"""How to hand the three streams to a model, and whether the data fits it. The library itself checks neither."""

import inspect
from collections.abc import Mapping
from typing import Any, Literal

import numpy as np

from reportgen.backends.keras.runtime import BaseAttentiveV2, keras
from reportgen.backends.keras.structure import find_cores, walk
from reportgen.backends.recipe import future_covers_past
from reportgen.errors import InputError, brief, listed
from reportgen.inputs.windows import Windows
from reportgen.results.common import STREAMS, Stream, record
from reportgen.results.config import Config

Shape = tuple[int | None, ...]
Form = Literal["single", "list", "dict", "keywords"]
Recorded = tuple[Form, list[tuple[str, Shape | None]]]  # each argument's name, and its shape without the batch axis

HINTS: dict[Stream, tuple[str, ...]] = {
    "static": ("stat",),
    "future": ("futur", "known"),
    "dynamic": ("dyn", "past", "hist"),
}


@record
class Slot:
    key: str
    stream: Stream | None  # None: an argument that the model takes empty
    shape: Shape | None  # None if unknown or, without a stream, if the argument is None


@record
class Signature:
    form: Form
    slots: tuple[Slot, ...]
    lookback: int | None  # as the model recorded it

    def call(self, model: Any, inputs: Mapping[Stream, Any], training: bool = False) -> Any:
        def argument(slot: Slot) -> Any:
            if slot.stream:
                return keras.ops.convert_to_tensor(inputs[slot.stream])
            if slot.shape is None:
                return None
            return keras.ops.zeros((inputs["dynamic"].shape[0], *(size or 0 for size in slot.shape)))

        values = [argument(slot) for slot in self.slots]
        by_key = dict(zip((slot.key for slot in self.slots), values, strict=True))
        if self.form == "keywords":
            return model(**by_key, training=training)
        return model({"single": values[0], "list": values, "dict": by_key}[self.form], training=training)


def match_signature(model: Any, build_config: Mapping[str, Any] | None, windows: Windows, config: Config) -> Signature:
    """`build_config` is the model's record of its first call."""
    given = {stream: values.shape[1:] for stream, values in windows.inputs.items() if values.shape[-1]}
    recorded = _recorded(model, build_config or {})
    if isinstance(model, BaseAttentiveV2):
        form: Form = "list"
        slots = _core_slots(model, recorded, windows.lookback)
    elif len(names := _required_arguments(model)) > 1 and (not recorded or recorded[0] != "keywords"):
        form, slots = "keywords", _by_name(names, recorded[1][0][1] if recorded else None, given)
    elif recorded:
        form, slots = recorded[0], _assign(recorded[1], given)
    elif cores := list(find_cores(walk(model)).values()):
        empty = {"static": (0,), "future": (cores[0].spec.forecast_horizon, 0)}
        form, slots = "list", [Slot(s, s, None) if s in given else Slot(s, None, empty[s]) for s in STREAMS]
    else:
        form = "list" if len(given) > 1 else "single"
        slots = [Slot(stream, stream, None) for stream in given]

    expected = {slot.stream: slot.shape for slot in slots if slot.stream}
    for stream in STREAMS:
        _check_stream(stream, expected, given, windows.label)
    lookback = (expected["dynamic"] or (None,))[0]
    if lookback not in (None, windows.lookback) and config.lookback != windows.lookback:
        raise InputError(
            f"The model was built with a lookback of {lookback} steps, but {windows.label} has {windows.lookback}. "
            f"Make the windows as in training or, if this is intended, put lookback = {windows.lookback} in the config."
        )
    steps = (expected.get("future") or (None,))[0]
    if (
        steps is not None
        and steps != given["future"][0]
        and (isinstance(model, BaseAttentiveV2) or not config.lookback)
    ):
        raise InputError(
            f"The model's horizon needs {steps} steps of 'future', but {windows.label} has {given['future'][0]}. "
            "Make the windows as in training."
        )
    return Signature(form, tuple(slots), lookback)


def _recorded(model: Any, build_config: Mapping[str, Any]) -> Recorded | None:
    def trimmed(shape: Any) -> Shape | None:
        return None if shape is None else tuple(getattr(shape, "shape", shape))[1:]

    if isinstance(model, keras.Sequential) and model.built:
        return "single", [("", trimmed(model.inputs[0]))]
    if len(arguments := build_config.get("shapes_dict", {})) > 1:
        return "keywords", [(key.removesuffix("_shape"), trimmed(shape)) for key, shape in arguments.items()]
    inputs = model.input if isinstance(model, keras.Function) else build_config.get("input_shape")
    if inputs is None:
        return None
    if isinstance(inputs, Mapping):
        return "dict", [(key, trimmed(shape)) for key, shape in inputs.items()]
    if isinstance(inputs, keras.KerasTensor) or any(isinstance(size, int) for size in inputs):
        return "single", [("", trimmed(inputs))]
    return "list", [(getattr(item, "name", ""), trimmed(item)) for item in inputs]


def _required_arguments(model: Any) -> list[str]:
    parameters = inspect.signature(model.call).parameters.values()
    required = (p for p in parameters if p.default is p.empty and p.kind is p.POSITIONAL_OR_KEYWORD)
    return [parameter.name for parameter in required if parameter.name not in ("training", "mask")]


def _by_name(names: list[str], first_shape: Shape | None, given: Mapping[Stream, Shape]) -> list[Slot]:
    """For a `call` with one argument a stream, of which Keras records only the first one's shape."""
    hinted = {name: stream for name in names for stream in given if any(hint in name.lower() for hint in HINTS[stream])}
    others = (stream for stream in given if stream not in hinted.values())
    streams = [hinted.get(name) or next(others, None) for name in names]
    if None in streams or len(set(streams)) < len(streams):
        raise InputError(
            f"The model's call takes {listed(names)}, and the data has {listed(given)}. Give one stream for each "
            "argument, or wrap it in a Keras model that takes [static, dynamic, future]."
        )
    shapes = [first_shape, *[None] * (len(names) - 1)]
    return list(map(Slot, names, streams, shapes))


def _core_slots(core: Any, recorded: Recorded | None, lookback: int) -> list[Slot]:
    spec = core.spec
    first_call: list[Shape | None] = [(), (), ()]
    if recorded:
        shapes = [shape for _, shape in recorded[1]]
        first_call = shapes if len(shapes) == 3 else [None, *shapes, None][:3]  # as the library reads shorter lists
    elif built := core.dynamic_processor.get_build_config():
        # A loaded model has lost its own record. A length of 1 is the loader's stand-in for "any".
        first_call[1] = () if built["input_shape"][1] == 1 else tuple(built["input_shape"][1:])
    future_steps = spec.forecast_horizon + (lookback if future_covers_past(spec.mode) else 0)
    shapes_by_stream: dict[Stream, Shape] = {
        "static": (spec.static_input_dim,),
        "dynamic": ((first_call[1] or (None,))[0], spec.dynamic_input_dim),
        "future": (future_steps, spec.future_input_dim),
    }
    # A stream that the model never had is zero-width. One that it has but was never given must stay None.
    return [
        Slot(stream, stream, shape)
        if shape[-1] and seen is not None
        else Slot(stream, None, None if shape[-1] else shape)
        for (stream, shape), seen in zip(shapes_by_stream.items(), first_call, strict=True)
    ]


def _assign(arguments: list[tuple[str, Shape | None]], given: Mapping[Stream, Shape]) -> list[Slot]:
    """Tell the streams apart by rank, then by name, then by shape, then by order."""
    used = {
        n: (name.lower(), shape) for n, (name, shape) in enumerate(arguments) if shape is not None and 0 not in shape
    }
    flat = [n for n, (_, shape) in used.items() if len(shape) == 1]
    timed = [n for n, (_, shape) in used.items() if len(shape) == 2]
    if len(flat) > 1 or len(timed) not in (1, 2) or len(flat) + len(timed) < len(used):
        raise InputError(
            f"The model takes inputs shaped {[shape for _, shape in used.values()]} a window, which are not static, "
            "dynamic and future streams. Wrap it in a Keras model that takes those."
        )

    def fit(order: list[int]) -> tuple[int, int]:
        pairs = [(stream, *used[n]) for stream, n in zip(STREAMS[1:], order, strict=False)]
        named = sum(any(hint in name for hint in HINTS[stream]) for stream, name, _ in pairs)
        return named, sum(shape == given.get(stream) for stream, _, shape in pairs)

    streams: dict[int, Stream] = dict.fromkeys(flat, "static")
    streams.update(zip(max(timed, timed[::-1], key=fit), STREAMS[1:], strict=False))
    return [Slot(name, streams.get(n), shape) for n, (name, shape) in enumerate(arguments)]


def _check_stream(
    stream: Stream, expected: Mapping[Stream, Shape | None], given: Mapping[Stream, Shape], label: str
) -> None:
    if stream in expected and stream not in given:
        raise InputError(f"The model takes a {stream} stream, but {label} has no {stream!r} array. Add it.")
    if stream in given and stream not in expected:
        raise InputError(f"{label} has a {stream!r} array, but the model takes no {stream} stream. Remove it.")
    width = (expected.get(stream) or (None,))[-1]
    if width is not None and width != given[stream][-1]:
        raise InputError(
            f"The model takes {width} {stream} features, but {label} has {given[stream][-1]}. "
            "Give the columns it was trained on, in the same order."
        )


def first_call(model: Any, signature: Signature, windows: Windows, count: int) -> Any:
    """The model's own answer for the first windows, with its failures put in the user's terms."""
    try:
        with keras.StatelessScope():
            return signature.call(model, windows.take(np.arange(min(count, len(windows)))))
    except Exception as error:
        raise InputError(
            f"The model fails on the windows of {windows.label}: {brief(error)}. "
            "Check that they are shaped as in training."
        ) from error
