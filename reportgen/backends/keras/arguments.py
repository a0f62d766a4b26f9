"""What a model takes, as far as it has recorded or declared it."""

import inspect
from collections.abc import Container, Mapping
from typing import Any, Literal

from reportgen.backends.keras.runtime import keras
from reportgen.inputs.words import has_word
from reportgen.results.common import record

Shape = tuple[int | None, ...]  # without the batch axis
Form = Literal["single", "list", "dict", "keywords"]

NOT_DATA = ("training", "mask", "return")
FOR_TRAINING = ("target", "label", "state", "cache")  # optional arguments that a forecast does without


@record
class Argument:
    name: str
    shape: Shape | None  # None if it is not known
    optional: bool = False
    empty: bool = False  # it was None, or had no width, when the model was built


Arguments = tuple[Form, list[Argument]]


def read_arguments(model: Any, build_config: Mapping[str, Any]) -> Arguments | None:
    """`build_config` is the model's record of its first call."""
    recorded = recorded_arguments(model, build_config)
    if isinstance(model, keras.Sequential | keras.Function):
        return recorded
    declared = _declared(model)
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


def _declared(model: Any) -> list[Argument]:
    return [
        Argument(name, None, optional=parameter.default is None)
        for name, parameter in inspect.signature(model.call).parameters.items()
        if parameter.kind in (parameter.POSITIONAL_OR_KEYWORD, parameter.KEYWORD_ONLY)
        and (parameter.default is None or parameter.default is parameter.empty)
        and not has_word(name, NOT_DATA + FOR_TRAINING if parameter.default is None else NOT_DATA)
    ]
