"""How to hand the streams to a Keras model, and whether the data fits it. base-attentive checks neither."""

import inspect
from collections.abc import Container, Mapping
from typing import Any, Literal

from reportgen.config import Config
from reportgen.data.model_source import read_signature
from reportgen.data.streams import Argument, Given, Shape, assign_streams, named_stream, needs_reshaping, window_shapes
from reportgen.data.windows import Windows
from reportgen.errors import InputError
from reportgen.models.keras.runtime import BaseAttentiveV2, keras
from reportgen.models.keras.structure import find_cores, walk
from reportgen.models.parameters import declared_arguments
from reportgen.models.recipe import future_covers_past
from reportgen.records import STREAMS, Stream, record

Form = Literal["single", "list", "dict", "keywords"]
Arguments = tuple[Form, list[Argument]]

UNKNOWN: Shape = (None,)


def read_arguments(model: Any, build_config: Mapping[str, Any]) -> Arguments | None:
    """What the model takes, from its `call` and from `build_config`, which is its record of its first call."""
    recorded = recorded_arguments(model, build_config)
    if isinstance(model, keras.Sequential | keras.Function):
        return recorded
    declared = declared_arguments(read_signature(model.call) or inspect.Signature())
    several_needed = sum(not argument.optional for argument in declared) > 1
    if len(declared) < 2 or (not several_needed and (not recorded or recorded[0] in ("list", "dict"))):
        return recorded
    if recorded and recorded[0] == "keywords":
        known = {argument.name: argument for argument in recorded[1]}
        return "keywords", [known.get(argument.name, argument) for argument in declared]
    # Of a `call` with one argument a stream, Keras records only the first one's shape.
    return "keywords", [Argument(declared[0].name, recorded[1][0].shape if recorded else None), *declared[1:]]


def recorded_arguments(model: Any, build_config: Mapping[str, Any]) -> Arguments | None:
    if isinstance(model, keras.Sequential) and model.built:
        return "single", [_argument("", model.inputs[0])]
    if len(shapes := build_config.get("shapes_dict", {})) > 1:
        return "keywords", [_argument(key.removesuffix("_shape"), shape) for key, shape in shapes.items()]
    inputs = model.input if isinstance(model, keras.Function) else build_config.get("input_shape")
    if inputs is None:
        return None
    entries = [layer for layer in getattr(model, "layers", ()) if isinstance(layer, keras.layers.InputLayer)]
    optional = {layer.output.name for layer in entries if layer.optional}
    if isinstance(inputs, Mapping):
        return "dict", [_argument(key, shape, optional) for key, shape in inputs.items()]
    if isinstance(inputs, keras.KerasTensor) or any(isinstance(size, int) for size in inputs):
        return "single", [_argument("", inputs)]
    return "list", [_argument(getattr(item, "name", ""), item, optional) for item in inputs]


def _argument(name: str, seen: Any, optional: Container[str] = ()) -> Argument:
    shape = None if seen is None else tuple(getattr(seen, "shape", seen))[1:]
    return Argument(name, shape, getattr(seen, "name", None) in optional, empty=shape is None or 0 in shape)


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
    """Decide how the model is called, and refuse data that does not fit. `build_config` records its first call."""
    given = window_shapes(windows.inputs)
    left_out: list[str] = []
    if isinstance(model, BaseAttentiveV2):
        form: Form = "list"
        slots = _core_slots(model, recorded_arguments(model, build_config or {}), windows.lookback)
    elif taken := read_arguments(model, build_config or {}):
        form, arguments = taken
        slots = []
        for argument, stream in zip(arguments, assign_streams(arguments, given, config.arguments), strict=True):
            if stream or not argument.optional:
                reshaped = stream is not None and needs_reshaping(argument.shape, given.get(stream))
                slots.append(Slot(argument.name, stream, argument.shape, reshaped, argument.optional))
                continue
            if form != "keywords":
                slots.append(Slot(argument.name, None, None))
            if named_stream(argument.name) or argument.shape:
                left_out.append(argument.name)
    elif cores := list(find_cores(walk(model)).values()):
        empty = {"static": (0,), "future": (cores[0].spec.forecast_horizon, 0)}
        form = "list"
        slots = [Slot(s, s, None) if s in given else Slot(s, None, empty[s]) for s in STREAMS]
    else:
        form = "list" if len(given) > 1 else "single"
        slots = [Slot(stream, stream, None) for stream in given]

    expected = {s.stream: given[s.stream] if s.reshaped else (s.shape or UNKNOWN) for s in slots if s.stream}
    _check_streams(expected, given, windows.label)
    lookback = expected["dynamic"][0]
    if lookback not in (None, windows.lookback) and config.lookback != windows.lookback:
        raise InputError(
            f"The model was built with a lookback of {lookback} steps, but {windows.label} has {windows.lookback}. "
            f"Make the windows as in training or, if this is intended, put lookback = {windows.lookback} in the config."
        )
    steps_are_fixed = isinstance(model, BaseAttentiveV2) or not config.lookback
    if steps_are_fixed and "future" in expected and expected["future"][0] not in (None, given["future"][0]):
        raise InputError(
            f"The model's horizon needs {expected['future'][0]} steps of 'future', but {windows.label} has "
            f"{given['future'][0]}. Make the windows as in training."
        )
    flat = [slot.stream for slot in slots if slot.stream and slot.reshaped and len(slot.shape or ()) == 1]
    return Signature(form, tuple(slots), lookback, tuple(left_out), tuple(s for s in flat if min(given[s]) > 1))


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
        "dynamic": ((first_call[1] or UNKNOWN)[0], spec.dynamic_input_dim),
        "future": (future_steps, spec.future_input_dim),
    }
    # A stream that the model never had is zero-width. One that it has but was never given must stay None.
    slots = []
    for (stream, shape), seen in zip(shapes_by_stream.items(), first_call, strict=True):
        if not shape[-1]:
            slots.append(Slot(stream, None, shape))
        else:
            slots.append(Slot(stream, None, None) if seen is None else Slot(stream, stream, shape))
    return slots


def _check_streams(expected: Mapping[Stream, Shape], given: Given, label: str) -> None:
    for stream in STREAMS:
        if stream in expected and stream not in given:
            raise InputError(f"The model takes a {stream} stream, but {label} has no {stream!r} array. Add it.")
        if stream in given and stream not in expected:
            raise InputError(f"{label} has a {stream!r} array, but the model takes no {stream} stream. Remove it.")
        if stream in given and expected[stream][-1] not in (None, given[stream][-1]):
            raise InputError(
                f"The model takes {expected[stream][-1]} {stream} features, but {label} has {given[stream][-1]}. "
                "Give the columns it was trained on, in the same order."
            )
