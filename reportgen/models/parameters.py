"""How to hand the streams to a function or a torch module, going by the names of its parameters."""

import inspect
from collections.abc import Callable, Mapping
from dataclasses import field
from itertools import takewhile
from typing import Any

from reportgen.data.streams import Argument, Given, Stated, assign_parameters, parameter_stream, window_shapes
from reportgen.data.windows import Windows
from reportgen.data.words import has_word
from reportgen.errors import InputError
from reportgen.records import STREAMS, Stream, record

NOT_DATA = ("training", "mask")
NOT_NEEDED = ("return", "target", "label", "state", "cache")  # optional arguments that a forecast does without


@record
class Parameters:
    positional: tuple[Stream, ...]
    keywords: dict[str, Stream]
    left_out: tuple[str, ...] = ()  # optional parameters that are named like a stream, and get none
    by_name: dict[str, Stream] = field(default_factory=dict)

    @property
    def streams(self) -> tuple[Stream, ...]:
        return (*self.positional, *self.keywords.values())

    def call(self, model: Callable[..., Any], inputs: Mapping[Stream, Any]) -> Any:
        keywords = {name: inputs[stream] for name, stream in self.keywords.items()}
        return model(*(inputs[stream] for stream in self.positional), **keywords)

    def shown(self, windows: Windows) -> str:
        """Describe what the model is given, for a message."""
        shapes = {s: ", ".join(map(str, ("windows", *windows.inputs[s].shape[1:]))) for s in self.streams}
        return ", ".join(f"{stream} ({shape})" for stream, shape in shapes.items())


def declared_arguments(signature: inspect.Signature) -> list[Argument]:
    """The parameters that may be meant for a stream."""
    return [
        Argument(name, None, optional=parameter.default is not parameter.empty)
        for name, parameter in signature.parameters.items()
        if parameter.kind not in (parameter.VAR_POSITIONAL, parameter.VAR_KEYWORD)
        and (parameter.default is None or parameter.default is parameter.empty or name in STREAMS)
        and not has_word(name, NOT_DATA + NOT_NEEDED if parameter.default is None else NOT_DATA)
    ]


def match_parameters(signature: inspect.Signature | None, windows: Windows, stated: Stated) -> Parameters:
    """Decide how each stream is passed. One that no parameter takes goes to `*args` or `**kwargs`, or is not passed."""
    given = window_shapes(windows.inputs)
    if signature is None:
        return Parameters(tuple(given), {})
    kinds = {parameter.kind for parameter in signature.parameters.values()}
    arguments = declared_arguments(signature)
    needed = [argument.name for argument in arguments if not argument.optional]
    for name in needed:
        if (stream := stated.get(name) or parameter_stream(name)) and stream not in given:
            raise InputError(f"The model takes {name!r}, but {windows.label} has no {stream!r} array. Add it.")

    takes_any = inspect.Parameter.VAR_POSITIONAL in kinds
    if (
        takes_any
        and not stated
        and not any(parameter_stream(argument.name) for argument in arguments)
        and len(needed) <= len(given)
    ):
        return Parameters(tuple(given), {})
    chosen = assign_parameters(arguments, given, stated)
    if chosen is None:
        raise _mismatch(signature, given, windows.label)

    names = [name for name, parameter in signature.parameters.items() if parameter.kind < parameter.VAR_POSITIONAL]
    leading = list(takewhile(chosen.__contains__, names))
    positional = [chosen[name] for name in leading]
    keywords = {name: stream for name, stream in chosen.items() if name not in leading}
    if unplaced := [stream for stream in given if stream not in chosen.values()]:
        if takes_any and leading == names:
            positional += unplaced
        elif inspect.Parameter.VAR_KEYWORD in kinds and (not chosen or chosen.keys() & set(STREAMS)):
            keywords |= {stream: stream for stream in unplaced}
        elif not chosen:
            raise _mismatch(signature, given, windows.label)
    left_out = (
        argument.name for argument in arguments if argument.name not in chosen and parameter_stream(argument.name)
    )
    return Parameters(tuple(positional), keywords, tuple(left_out), chosen)


def _mismatch(signature: inspect.Signature, given: Given, label: str) -> InputError:
    return InputError(
        f"The model takes ({', '.join(list(signature.parameters)[:8])}), but {label} has {' and '.join(given)}. "
        f"Wrap it in one that takes ({', '.join(given)}), or say in the config which takes which, as in "
        'arguments = {x = "dynamic"}.'
    )
