"""How to hand the three streams to a model, and whether the data fits it. The library itself checks neither."""

from collections.abc import Mapping
from typing import Any

from reportgen.backends.arguments import Shape
from reportgen.backends.keras.arguments import Arguments, Form, read_arguments, recorded_arguments
from reportgen.backends.keras.runtime import BaseAttentiveV2, keras
from reportgen.backends.keras.structure import find_cores, walk
from reportgen.backends.recipe import future_covers_past
from reportgen.backends.streams import assign_streams, needs_reshaping
from reportgen.errors import InputError
from reportgen.inputs.windows import Windows
from reportgen.inputs.words import meant
from reportgen.results.common import STREAMS, Stream, record
from reportgen.results.config import Config


@record
class Slot:
    key: str
    stream: Stream | None  # None: an argument that the model takes empty
    shape: Shape | None  # None if unknown or, without a stream, if the argument is None
    reshaped: bool = False  # the model takes the stream's values in this other shape
    optional: bool = False


@record
class Signature:
    form: Form
    slots: tuple[Slot, ...]
    lookback: int | None  # as the model recorded it
    left_out: tuple[str, ...]  # optional arguments that are named or shaped like a stream, and get none
    flattened: tuple[Stream, ...]  # streams whose steps and features the model takes as one vector

    def call(self, model: Any, inputs: Mapping[Stream, Any], training: bool = False) -> Any:
        def argument(slot: Slot) -> Any:
            if slot.stream:
                values = keras.ops.convert_to_tensor(inputs[slot.stream])
                return keras.ops.reshape(values, (-1, *(slot.shape or ()))) if slot.reshaped else values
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
    left_out: tuple[str, ...] = ()
    if isinstance(model, BaseAttentiveV2):
        form: Form = "list"
        slots = _core_slots(model, recorded_arguments(model, build_config or {}), windows.lookback)
    elif taken := read_arguments(model, build_config or {}):
        form, slots = taken[0], []
        for argument, stream in zip(taken[1], assign_streams(taken[1], given), strict=True):
            if stream or not argument.optional:
                reshaped = stream is not None and needs_reshaping(argument.shape, given.get(stream))
                slots.append(Slot(argument.name, stream, argument.shape, reshaped, argument.optional))
                continue
            if form != "keywords":
                slots.append(Slot(argument.name, None, None))
            if meant(argument.name) or argument.shape:
                left_out += (argument.name,)
    elif cores := list(find_cores(walk(model)).values()):
        empty = {"static": (0,), "future": (cores[0].spec.forecast_horizon, 0)}
        form, slots = "list", [Slot(s, s, None) if s in given else Slot(s, None, empty[s]) for s in STREAMS]
    else:
        form = "list" if len(given) > 1 else "single"
        slots = [Slot(stream, stream, None) for stream in given]

    expected = {slot.stream: given[slot.stream] if slot.reshaped else slot.shape for slot in slots if slot.stream}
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
    flat = [slot.stream for slot in slots if slot.stream and slot.reshaped and len(slot.shape or ()) == 1]
    return Signature(form, tuple(slots), lookback, left_out, tuple(s for s in flat if min(given[s]) > 1))


def _core_slots(core: Any, recorded: Arguments | None, lookback: int) -> list[Slot]:
    spec = core.spec
    first_call: list[Shape | None] = [(), (), ()]
    if recorded:
        shapes = [argument.shape for argument in recorded[1]]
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
