"""What a model takes, as far as it has recorded or declared it."""

import inspect
from collections.abc import Container, Mapping
from typing import Any, Literal

from reportgen.backends.arguments import Argument, declared_arguments
from reportgen.backends.keras.runtime import keras

Form = Literal["single", "list", "dict", "keywords"]

Arguments = tuple[Form, list[Argument]]


def read_arguments(model: Any, build_config: Mapping[str, Any]) -> Arguments | None:
    """`build_config` is the model's record of its first call."""
    recorded = recorded_arguments(model, build_config)
    if isinstance(model, keras.Sequential | keras.Function):
        return recorded
    declared = declared_arguments(inspect.signature(model.call))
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
