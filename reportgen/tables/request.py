"""What the user says about a table."""

import re
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from typing import Any, Literal

from reportgen.errors import InputError
from reportgen.inputs import limits
from reportgen.inputs.config import known_zone
from reportgen.inputs.typed import structure
from reportgen.results.common import record

Names = str | Iterable[str]
REPEATABLE = ("time", "past", "future", "static", "series", "category", "missing")
SEPARATOR_WORDS = {"tab": "\t", r"\t": "\t", "space": " "}
TIME_WORDS = ("steps", "excel", "utc")


@record
class Request:
    time: tuple[str, ...]  # empty for a DataFrame's index
    target: str
    lookback: int
    horizon: int
    past: tuple[str, ...] = ()
    future: tuple[str, ...] = ()
    static: tuple[str, ...] = ()
    series: tuple[str, ...] = ()
    category: tuple[str, ...] = ()
    missing: tuple[str, ...] = ()
    unit: str = ""
    test_from: str | None = None
    timezone: str | None = None
    sheet: str | None = None
    separator: str | None = None
    time_format: str | None = None
    decimal: Literal["point", "comma"] | None = None
    date_order: Literal["ymd", "dmy", "mdy"] | None = None
    encoding: str | None = None

    def inputs(self) -> list[str]:
        """Every column that holds values, once."""
        return list(dict.fromkeys((self.target, *self.past, *self.future, *self.static)))


def make_request(**options: Any) -> Request:
    """From the command's options or a function's keywords, where one name may stand for a list of it."""
    for name in options.keys() & REPEATABLE:
        given = () if options[name] is None else options[name]
        several = isinstance(given, Iterable) and not isinstance(given, str)
        options[name] = [str(item) for item in (given if several else [given])]
    for name in ("target", "test_from", "timezone", "sheet"):
        if options.get(name) is not None:
            options[name] = str(options[name])
    request = structure(options, Request)
    for name, steps, limit in (
        ("lookback", request.lookback, limits.LOOKBACK),
        ("horizon", request.horizon, limits.HORIZON),
    ):
        if not 1 <= steps <= limit:
            raise InputError(f"The {name} is {steps:,}. Give from 1 step to the limit of {limit:,}.")
    if request.target in (*request.future, *request.static):
        raise InputError(f"{request.target!r} is the target, so it is not known ahead. Its past is always an input.")
    return replace(
        request,
        timezone=request.timezone and known_zone(request.timezone),
        separator=request.separator and _separator(request.separator),
        time_format=request.time_format and _time_format(request.time_format),
    )


@contextmanager
def options_as_keywords() -> Iterator[None]:
    """Messages name the command's options. A function's caller knows them as keywords."""
    try:
        yield
    except InputError as error:
        error.args = (re.sub(r"(?<= )--([a-z-]+)", lambda found: found[1].replace("-", "_"), str(error)),)
        raise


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
            f"The --time-format {given[:40]!r} has no year. "
            "Give one such as '%d.%m.%Y %H:%M', or one of the words steps, excel and utc."
        )
    return given
