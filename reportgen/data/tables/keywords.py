"""The options of a table, as keywords of a function: how they are taken, described and checked."""

import functools
import inspect
import re
from collections.abc import Callable, Collection
from dataclasses import MISSING, Field, fields, replace
from typing import Any

from reportgen.data import limits
from reportgen.data.frequency import known_zone
from reportgen.data.tables.options import REPEATABLE, ParsingOptions, TableOptions, declared, set_parameters
from reportgen.data.typed import structure
from reportgen.data.values import one_or_several
from reportgen.errors import InputError, suggest

SEPARATOR_WORDS = {"tab": "\t", r"\t": "\t", "space": " "}
TIME_WORDS = ("steps", "excel", "utc")


def table_function[T](
    kind: type[ParsingOptions] = TableOptions, *, without: Collection[str] = ()
) -> Callable[[Callable[..., T]], Callable[..., T]]:
    """Give a function the table's options as keywords, which reach it as its keyword `options`, of that kind.

    Their descriptions replace the line `{options}` of its docstring.
    """
    taken = [option for option in declared(kind) if option.name not in without]

    def decorate(function: Callable[..., T]) -> Callable[..., T]:
        @functools.wraps(function)
        def wrapper(*arguments: Any, **keywords: Any) -> T:
            _check_call(wrapper, arguments, keywords)
            given = {option.name: keywords.pop(option.name) for option in taken if option.name in keywords}
            try:
                return function(*arguments, **keywords, options=read_options(kind, **given))
            except InputError as error:
                # Messages name an option like --test-from, which this caller knows as test_from.
                error.args = (re.sub(r"(?<= )--([a-z-]+)", lambda found: found[1].replace("-", "_"), str(error)),)
                raise

        signature = inspect.signature(function)
        parameters = list(signature.parameters.values())
        place = list(signature.parameters).index("options")
        parameters[place : place + 1] = map(_parameter, taken)
        set_parameters(wrapper, signature, parameters)
        wrapper.__doc__ = (inspect.getdoc(function) or "").replace("{options}", "\n".join(map(_description, taken)))
        return wrapper

    return decorate


def _check_call(function: Callable[..., Any], arguments: tuple[Any, ...], keywords: dict[str, Any]) -> None:
    signature = inspect.signature(function)
    for name in keywords:
        if name not in signature.parameters:
            hint = suggest(name, signature.parameters)
            raise TypeError(f"{function.__name__}() got an unexpected keyword argument {name!r}. {hint}")
    signature.bind(*arguments, **keywords)


def _parameter(option: Field[Any]) -> inspect.Parameter:
    kind = option.metadata.get("accepts", str | list[str] if option.type == REPEATABLE else option.type)
    default = inspect.Parameter.empty if option.default is MISSING else option.default
    return inspect.Parameter(option.name, inspect.Parameter.KEYWORD_ONLY, default=default, annotation=kind)


def _description(option: Field[Any]) -> str:
    kind = inspect.formatannotation(_parameter(option).annotation)
    optional = "" if option.default is MISSING else ", optional"
    return (
        f"{option.name} : {kind}{optional}\n    {option.metadata['text']} {option.metadata.get('python', '')}".strip()
    )


def read_options(kind: type[ParsingOptions] = TableOptions, /, **given: Any) -> Any:
    """Check a command's options or a function's keywords, where one value may stand for a list of it."""
    for option in fields(kind):
        if option.type == REPEATABLE:
            given[option.name] = [str(item) for item in one_or_several(given.get(option.name))]
        elif "accepts" in option.metadata and given.get(option.name) is not None:
            given[option.name] = str(given[option.name])
    options = structure(given, kind)
    if isinstance(options, TableOptions):
        _check_windows(options)
    return replace(
        options,
        timezone=options.timezone and known_zone(options.timezone),
        separator=options.separator and _separator(options.separator),
        time_format=options.time_format and _time_format(options.time_format),
    )


def _check_windows(options: TableOptions) -> None:
    for name, limit in (("lookback", limits.LOOKBACK), ("horizon", limits.HORIZON)):
        if not 1 <= (steps := getattr(options, name)) <= limit:
            raise InputError(f"The {name} is {steps:,}. Give from 1 step to the limit of {limit:,}.")
    if options.target in (*options.future, *options.static):
        raise InputError(f"{options.target!r} is the target, so it is not known ahead. Its past is always an input.")


def _separator(given: str) -> str:
    separator = SEPARATOR_WORDS.get(given.lower(), given)
    if len(separator) != 1 or not separator.isascii() or separator.isalnum() or separator in '"\r\n':
        raise InputError(f"{given[:20]!r} cannot be the --separator. Give one mark, such as ';', or tab or space.")
    return separator


def _time_format(given: str) -> str:
    if given.lower() in TIME_WORDS:
        return given.lower()
    if not any(year in given for year in ("%Y", "%y", "%G")):
        raise InputError(
            f"The --time-format {given[:40]!r} has no year. Give one such as '%d.%m.%Y %H:%M', or one of the words "
            "steps, excel and utc. If the table has no year, add a column for it, and give --time for both."
        )
    return given
