"""The options of a table, as options of a command."""

import functools
import inspect
from collections.abc import Callable, Collection
from dataclasses import MISSING, Field
from enum import StrEnum
from typing import Annotated, Any, Literal, get_args, get_origin

from typer import Option

from reportgen.data.tables.options import REPEATABLE, ParsingOptions, TableOptions, declared, set_parameters

Command = Callable[..., None]


def table_command(
    kind: type[ParsingOptions] = TableOptions, *, required: Collection[str] = (), parsing_before: str = "options"
) -> Callable[[Command], Command]:
    """Give a command the table's options, which reach it as its keyword `options`, of that kind.

    --help lists the required options first, and the others where `options` stands. Those about parsing the file
    can be moved to before another parameter.
    """

    def decorate(command: Command) -> Command:
        @functools.wraps(command)
        def wrapper(**arguments: Any) -> None:
            from reportgen.data.tables.keywords import read_options

            given = {option.name: arguments.pop(option.name) for option in declared(kind)}
            command(**arguments, options=read_options(kind, **given))

        signature = inspect.signature(command)
        parameters = []
        for name, own in signature.parameters.items():
            for option in declared(kind):
                if name == (parsing_before if option.metadata.get("parsing") else "options"):
                    parameters.append(_parameter(option, required=option.name in required))
            if name != "options":
                parameters.append(own)
        set_parameters(wrapper, signature, sorted(parameters, key=lambda p: p.default is not p.empty))
        return wrapper

    return decorate


def _parameter(option: Field[Any], *, required: bool) -> inspect.Parameter:
    kind: Any = option.type
    default, ending = option.default, ""
    if kind == REPEATABLE:
        kind, default, ending = list[str] | None, None, "Repeatable."
    elif literals := [part for part in get_args(kind) if get_origin(part) is Literal]:
        kind = StrEnum(option.name, get_args(literals[0])) | None  # type: ignore[operator]
    if required or default is MISSING:
        default = inspect.Parameter.empty
    text = f"{option.metadata['text']} {option.metadata.get('command', ending)}".strip()
    described = Annotated[kind, Option(metavar=option.metadata["metavar"], help=text, min=1 if kind is int else None)]
    return inspect.Parameter(option.name, inspect.Parameter.KEYWORD_ONLY, default=default, annotation=described)
