"""How to hand the streams to a function or a torch module, going by the names of its parameters."""

import inspect
from collections.abc import Callable, Mapping
from itertools import takewhile
from typing import Any

from reportgen.backends.arguments import declared_arguments
from reportgen.backends.streams import assign_streams
from reportgen.errors import InputError
from reportgen.inputs.windows import Windows
from reportgen.inputs.words import meant
from reportgen.results.common import STREAMS, Stream, record


@record
class Parameters:
    positional: tuple[Stream, ...]
    keywords: dict[str, Stream]
    left_out: tuple[str, ...] = ()  # optional parameters that are named like a stream, and get none

    @property
    def streams(self) -> tuple[Stream, ...]:
        return (*self.positional, *self.keywords.values())

    def call(self, model: Callable[..., Any], inputs: Mapping[Stream, Any]) -> Any:
        keywords = {name: inputs[stream] for name, stream in self.keywords.items()}
        return model(*(inputs[stream] for stream in self.positional), **keywords)

    def shown(self, windows: Windows) -> str:
        """What the model is given, for a message."""
        shapes = {s: ", ".join(map(str, ("windows", *windows.inputs[s].shape[1:]))) for s in self.streams}
        return ", ".join(f"{stream} ({shape})" for stream, shape in shapes.items())


def read_signature(function: Any) -> inspect.Signature | None:
    try:
        return inspect.signature(function)
    except (TypeError, ValueError):  # compiled code may declare none
        return None


def match_parameters(signature: inspect.Signature | None, windows: Windows) -> Parameters:
    """By name where the names tell, and otherwise in the order static, dynamic, future."""
    given = [stream for stream in STREAMS if windows.inputs[stream].shape[-1]]
    if signature is None:
        return Parameters(tuple(given), {})
    kinds = {parameter.kind for parameter in signature.parameters.values()}
    arguments = declared_arguments(signature)
    needed = [argument.name for argument in arguments if not argument.optional]
    for name in needed:
        if (stream := _named(name)) and stream not in given:
            raise InputError(f"The model takes {name!r}, but {windows.label} has no {stream!r} array. Add it.")

    takes_any = inspect.Parameter.VAR_POSITIONAL in kinds
    if takes_any and not any(_named(argument.name) for argument in arguments) and len(needed) <= len(given):
        return Parameters(tuple(given), {})
    chosen: dict[str, Stream] = {s: s for s in given if any(argument.name == s for argument in arguments)}
    others = [argument for argument in arguments if argument.name not in STREAMS]
    spare = {stream: windows.inputs[stream].shape[1:] for stream in given if stream not in chosen}
    if sum(not argument.optional for argument in others) > len(spare):
        raise _mismatch(signature, given, windows.label)
    if others and spare:
        assigned = zip(others, assign_streams(others, spare), strict=True)
        chosen |= {argument.name: stream for argument, stream in assigned if stream}

    names = [name for name, parameter in signature.parameters.items() if parameter.kind < parameter.VAR_POSITIONAL]
    leading = list(takewhile(chosen.__contains__, names))
    positional = [chosen[name] for name in leading]
    keywords = {name: stream for name, stream in chosen.items() if name not in leading}
    if unplaced := [stream for stream in given if stream not in chosen.values()]:
        if takes_any and leading == names:
            positional += unplaced
        elif inspect.Parameter.VAR_KEYWORD in kinds and (not chosen or chosen.keys() & set(STREAMS)):
            keywords |= {stream: stream for stream in unplaced}
        else:
            raise _mismatch(signature, given, windows.label)
    left_out = (argument.name for argument in arguments if argument.name not in chosen and _named(argument.name))
    return Parameters(tuple(positional), keywords, tuple(left_out))


def _named(name: str) -> Stream | None:
    return "dynamic" if name == "dynamic" else meant(name)


def _mismatch(signature: inspect.Signature, given: list[Stream], label: str) -> InputError:
    return InputError(
        f"The model takes ({', '.join(list(signature.parameters)[:8])}), but {label} has {' and '.join(given)}. "
        f"Wrap it in one that takes ({', '.join(given)}), or give only the streams that it was trained on."
    )
