"""The options that describe a table. Every function and command that reads one takes them from here.

The command line imports this module to print its help, so it must not import NumPy or pandas.
"""

from collections.abc import Callable, Iterable
from dataclasses import MISSING, Field, dataclass, field, fields
from datetime import date, tzinfo
from functools import partial
from inspect import Parameter, Signature
from typing import Any, Literal

REPEATABLE = tuple[str, ...]  # an option of this type takes one value or several


def option(metavar: str | None, text: str, default: Any = MISSING, **more: Any) -> Any:
    """Declare an option. `metavar` stands for its value in --help, and `text` describes it there and in docstrings.

    `command` and `python` are further sentences for only one of the two. `accepts` is the type that Python callers
    may pass, which is then converted to text.
    """
    return field(default=default, metadata={"metavar": metavar, "text": text, **more})


parsing_option = partial(option, default=None, parsing=True)  # says how a file is written, where that is left open


@dataclass(frozen=True, kw_only=True)
class ParsingOptions:
    """How any table is read."""

    missing: tuple[str, ...] = option(
        "VALUE", "A value that means missing.", default=(), accepts=str | float | list[str | float]
    )
    timezone: str | None = option(
        "ZONE",
        "The clock of the report and of calendar inputs, such as Europe/Paris.",
        default=None,
        accepts=str | tzinfo | None,
    )
    sheet: str | None = parsing_option("NAME", "Of a workbook, if several hold the target.", accepts=str | int | None)
    separator: str | None = parsing_option(
        "C", "Between cells: one character, tab or space.", command="[default: , ; | or tab]"
    )
    time_format: str | None = parsing_option("F", "Such as '%d.%m.%Y %H:%M', or steps, excel or utc.")
    decimal: Literal["point", "comma"] | None = parsing_option(None, "The decimal mark, if the table leaves it open.")
    date_order: Literal["ymd", "dmy", "mdy"] | None = parsing_option(
        None, "The order in dates, if the table leaves it open."
    )
    encoding: str | None = parsing_option("NAME", "Unless UTF-8, UTF-16 or Windows-1252.")


@dataclass(frozen=True, kw_only=True)
class TableOptions(ParsingOptions):
    time: tuple[str, ...] = option(
        "COL",
        "The time.",
        default=(),
        command="Repeat it for date + hour, or year + month + day.",
        python="It may be several columns, such as date and hour. By default it is the DataFrame's index.",
    )
    target: str = option("COL", "What to forecast. Its past is always an input.", accepts=str | int)
    lookback: int = option("N", "Past steps that the model sees.")
    horizon: int = option("N", "Steps to forecast.")
    past: tuple[str, ...] = option("COL", "An input known up to now.", default=())
    future: tuple[str, ...] = option("COL", "An input known ahead.", default=())
    static: tuple[str, ...] = option("COL", "An input fixed for a series.", default=())
    series: tuple[str, ...] = option("COL", "What tells series apart.", default=())
    category: tuple[str, ...] = option("COL", "An input whose numbers are codes.", default=())
    unit: str = option("TEXT", "The target's unit, for the report.", default="")
    test_from: str | None = option(
        "TIME",
        "Where the test period begins.",
        default=None,
        command="[default: the last 15%]",
        python="By default it is the last 15% of the times.",
        accepts=str | date | float | None,
    )

    def inputs(self) -> list[str]:
        """List each column that holds values once, starting with the target."""
        return list(dict.fromkeys((self.target, *self.past, *self.future, *self.static)))


def set_parameters(function: Callable[..., Any], signature: Signature, parameters: Iterable[Parameter]) -> None:
    """Make `help`, `inspect.signature` and Typer see these parameters in place of those of `signature`."""
    signature = signature.replace(parameters=list(parameters))
    function.__signature__ = signature  # type: ignore[attr-defined]
    function.__annotations__ = {name: parameter.annotation for name, parameter in signature.parameters.items()}
    function.__annotations__["return"] = signature.return_annotation


def declared(kind: type[ParsingOptions]) -> list[Field[Any]]:
    """A class's options, its own before those that every table has."""
    return sorted(fields(kind), key=lambda option: option in fields(ParsingOptions))
